const assert = require('node:assert/strict');
const { test } = require('node:test');
const { describeSql } = require('../../lib/recorder/requests/waits/sql');
const { redisCall, sqlCall } = require('../../lib/recorder/requests/waits/words');

const BOTH = [
  ['select * from orders where id = 7', 'SELECT orders'],
  ['\n  SELECT a,\n b\nFROM\n\tshop.orders o JOIN users u ON true', 'SELECT shop.orders'],
  ['insert into orders(id) values (1)', 'INSERT orders'],
  ['INSERT INTO archive SELECT * FROM orders', 'INSERT archive'],
  ["update orders set note = 'secret'", 'UPDATE orders'],
  ['delete from orders', 'DELETE orders'],
  ['truncate table orders', 'TRUNCATE orders'],
  ['select * from bestellungen_für_köln', 'SELECT bestellungen_für_köln'],
  ['select 1', 'SELECT'],
  ['select 1; select * from secret', 'SELECT'],
  ['select 1 union select id from secret', 'SELECT'],
  ['(select id from orders) union (select id from users)', 'SELECT orders'],
  ["select ' from secret ' from orders", 'SELECT orders'],
  ["select 'it''s from secret' from orders", 'SELECT orders'],
  ["select 'it\\'s from secret' from orders", 'SELECT'],
  ["select 'a\\', ' from secret ' from orders", 'SELECT'],
  ["select 'never closed from secret", 'SELECT'],
  ["select ''' from secret", 'SELECT'],
  ["select * from 'secret'", 'SELECT'],
  ["select * from x'5ec2e7'", 'SELECT'],
  ['select * from 4111111111111111', 'SELECT'],
  ['/* from secret */ select /* from secret */ 1 from /* secret */ orders', 'SELECT orders'],
  ['-- from secret\nselect 1 -- from secret\nfrom orders', 'SELECT orders'],
  ['select 1 /* from secret', 'SELECT'],
  ['select (select max(id) from users), extract(day from at) from orders', 'SELECT orders'],
  ["select (')') from orders", 'SELECT orders'],
  ['select * from (select * from orders) o', 'SELECT orders'],
  ["select * from (select * from (select 'secret') a) b", 'SELECT'],
  ['select a is distinct from b, o.from, 1 as from from orders', 'SELECT orders'],
  ["select * from unnest('secret')", 'SELECT'],
  ['with recent as (select * from orders) select * from recent', 'SELECT'],
  ['with recursive a(n) as (select 1), b as (select 2) delete from orders', 'DELETE orders'],
  ['with a as (select 1', 'WITH'],
  ['WITH moved AS (DELETE FROM orders RETURNING *) SELECT * FROM moved', 'SELECT'],
  ['with a as (select 1), "B" as (select 2) select * from "B"', 'SELECT'],
  ["create user secret password 'secret'", 'CREATE'],
  ["set password = 'secret'", 'SET'],
  ['call secret()', 'CALL'],
  ['BEGIN;', 'BEGIN'],
  ['secret from secret', ''],
  ["'select'", ''],
  ['', ''],
  [undefined, ''],
  [{ toString: () => 'select 1' }, ''],
];

const CASES = {
  postgres: [
    ['select "from" from "shop"."Orders"', 'SELECT shop.Orders'],
    ['select * from "a name; with secret"', 'SELECT'],
    ['select * from U&"secret"', 'SELECT'],
    ['update only orders set a = $1', 'UPDATE orders'],
    ['select $1::int[] from orders', 'SELECT orders'],
    ['select $$ from secret $$, $a$ $$ from secret $a$ from orders', 'SELECT orders'],
    ['select $a$ from secret $b$', 'SELECT'],
    ['select $é$ from secret $é$', 'SELECT'],
    ['select 1$$ from secret $$', 'SELECT'],
    ['select /* /* */ from secret */ 1 from orders', 'SELECT'],
    ['select 1 --from secret', 'SELECT'],
    ['DO $$ BEGIN delete from secret; END $$', 'DO'],
    ["copy orders from '/secret'", 'COPY orders'],
    ["notify secret, 'secret'", 'NOTIFY'],
  ],
  mysql: [
    ['select `from` from `shop`.`orders`', 'SELECT shop.orders'],
    ['select " from secret " from orders', 'SELECT orders'],
    ['select * from "secret"', 'SELECT'],
    ['select "a\\" from secret " from orders', 'SELECT'],
    ['select 1 # from secret\nfrom orders', 'SELECT orders'],
    ["select 1--'\n from secret' from orders", 'SELECT orders'],
    ["select /*! ' */ from secret ' */ 1", 'SELECT'],
    ['select @from from orders', 'SELECT orders'],
    ['insert ignore into orders set a = 1', 'INSERT orders'],
    ['insert orders select 1 into secret', 'INSERT'],
    ['update low_priority orders set a = 1', 'UPDATE orders'],
  ],
};

for (const [dialect, cases] of Object.entries(CASES)) {
  test(`${dialect}: a statement gives its verb and table, or less`, () => {
    for (const [sql, expected] of [...BOTH, ...cases]) {
      assert.equal(describeSql(sql, dialect), expected, String(sql));
    }
  });

  test(`${dialect}: only the start of a huge statement is read, and a cut reveals nothing`, () => {
    const huge = 8 * 2 ** 20;
    const insert = `insert into orders values ${"('secret'),".repeat(huge / 8)}(1)`;
    assert.equal(describeSql(insert, dialect), 'INSERT orders');
    for (const filler of ['(', "'", '/*', '$a', ' ', '"', '1,']) {
      assert.equal(describeSql(`select ${filler.repeat(huge)} from secret`, dialect), 'SELECT');
    }
    for (let pad = 16_340; pad < 16_400; pad++) {
      const sql = `select ${' '.repeat(pad)}'a'' from secret' from orders`;
      assert.match(describeSql(sql, dialect), /^SELECT(?: orders)?$/);
    }
  });

  test(`${dialect}: no mix of literals and comments lets their text out`, () => {
    const hiding = ["'%'", "'a''%'", "'\\\\%'", '/*%*/', '-- %\n', "('%')"];
    hiding.push(
      ...(dialect === 'mysql' ? ['"%"', "'\\'%'", '#%\n'] : ['$$%$$', '$a$$$%$a$', "E'\\'%'"]),
    );
    const bait = ' from secret into secret ) ; select secret ';
    const pieces = [
      ...hiding.map((form) => form.replace('%', () => bait)),
      'from',
      'into',
      '(',
      ')',
      '.',
    ];
    for (const verb of ['select', 'insert', 'update', 'with', '']) {
      for (const a of pieces) {
        for (const b of pieces) {
          const sql = `${verb} ${a} ${b} ${a} from orders`;
          assert.doesNotMatch(describeSql(sql, dialect), /secret/i, sql);
        }
      }
    }
  });
}

test('only an address and a name get into the words for a call', () => {
  assert.equal(redisCall('cache', 6379, 'blpop'), 'redis cache:6379 BLPOP');
  assert.equal(redisCall('::1', '6379', 'JSON.GET'), 'redis [::1]:6379 JSON.GET');
  assert.equal(redisCall('/run/redis.sock', undefined, 'get secret'), 'redis /run/redis.sock');
  assert.equal(sqlCall('mysql', 'root:secret@db', 3306, 'select 1'), 'mysql');
});
