// Each driver as an application would open it: `open(url, size)` gives `{ ask, close }`, where `ask`
// takes a statement, or a Redis command as an array.

const pool = (url, max) => new (require('pg').Pool)({ connectionString: url, max, min: max });

const CLIENTS = {
  pg: {
    service: 'postgres',
    open(url, size) {
      const db = pool(url, size);
      return { ask: (sql) => db.query(sql), close: () => db.end() };
    },
  },
  'postgres.js': {
    service: 'postgres',
    async open(url, max) {
      const db = (await import('postgres')).default(url, { max });
      // A pool of one is taken by a transaction, since plain queries would be pipelined.
      const ask = (sql) => (max > 1 ? db.unsafe(sql) : db.begin((inside) => inside.unsafe(sql)));
      return { ask, close: () => db.end() };
    },
  },
  mysql2: {
    service: 'mysql',
    open(uri, connectionLimit) {
      const db = require('mysql2/promise').createPool({ uri, connectionLimit });
      return { ask: (sql) => db.query(sql), close: () => db.end() };
    },
  },
  knex: {
    service: 'postgres',
    open(connection, max) {
      const db = require('knex')({ client: 'pg', connection, pool: { min: max, max } });
      return { ask: (sql) => db.raw(sql), close: () => db.destroy() };
    },
  },
  drizzle: {
    service: 'postgres',
    async open(url, size) {
      const db = (await import('drizzle-orm/node-postgres')).drizzle(pool(url, size));
      return { ask: (sql) => db.execute(sql), close: () => db.$client.end() };
    },
  },
  typeorm: {
    service: 'mysql',
    async open(url, poolSize) {
      const { DataSource } = require('typeorm');
      const db = await new DataSource({ type: 'mariadb', url, poolSize }).initialize();
      return { ask: (sql) => db.query(sql), close: () => db.destroy() };
    },
  },
  ioredis: {
    service: 'redis',
    open(url) {
      const db = new (require('ioredis'))(url);
      return { ask: (command) => db.call(...command), close: () => db.disconnect() };
    },
  },
  'node-redis': {
    service: 'redis',
    async open(url, size) {
      const { createClient, createClientPool } = require('redis');
      const db =
        size > 1 ? createClient({ url }) : createClientPool({ url }, { minimum: 1, maximum: 1 });
      await db.on('error', () => {}).connect();
      return { ask: (command) => db.sendCommand(command), close: () => db.destroy() };
    },
  },
};

const sqlQuestions = (sleep, numbers) => ({
  quick: () => 'select 1',
  slow: (ms) => `select 'secret from', ${sleep}(${ms / 1000}) from orders where id = 1`,
  other: (ms) => `select ${sleep}(${ms / 1000}) from users`,
  short: () => `select ${sleep}(0.003) from orders`,
  locked: () => "update orders set note = 'secret' where id = 1",
  large: () => `select a.id, n, n + 1 b, n + 2 c, concat('row', n) d from orders a, ${numbers}`,
});

const THREE_MS_OF_LUA = `local function now() local t = redis.call('time') return t[1] * 1e6 + t[2] end
local start = now() while now() - start < 3000 do end`;

/** What to ask each service. A large result takes so long that one sample is well under a tenth of it. */
const QUESTIONS = {
  postgres: sqlQuestions('pg_sleep', 'generate_series(1, 600000) n'),
  mysql: sqlQuestions('sleep', '(select seq n from seq_1_to_1200000) s'),
  redis: {
    quick: () => ['GET', 'secret'],
    slow: (ms) => ['BLPOP', 'secret', String(ms / 1000)],
    other: (ms) => ['BRPOP', 'secret', String(ms / 1000)],
    short: () => ['EVAL', THREE_MS_OF_LUA, '0'],
    large: () => ['LRANGE', 'numbers', '0', '-1'],
  },
};

module.exports = { CLIENTS, QUESTIONS };
