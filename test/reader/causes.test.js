// Verdicts and problems on applications that are packages, and on incidents with one cause and many victims.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { explain } = require('../..');
const { cli, collapsed, parseLines, record, unlabelled, write } = require('./helpers');

const at = (ms) => new Date(Date.parse('2026-12-25T10:00:00Z') + ms).toISOString();
const summary = (records, ...flags) =>
  parseLines(cli(['summary', write(collapsed(...records)), '--json', ...flags]).stdout);
const CMS = 'listItems (node_modules/@cms/api/items.js:4:1)';
const CLONE = 'clone (node_modules/lodash/clone.js:1:1)';
const PARSE = 'parseDate (node_modules/postgres-date/index.js:8:1)';
const QUERY = 'postgres db:5432 SELECT orders';

function waiting(label, what, ms, more) {
  const awaits = [{ what, site: 'load (app.js:3:1)', count: 1, ms }];
  return record({
    label,
    awaits,
    folded: [],
    stacks: { [`[waiting];load (app.js:2:1);[${what}];(idle)`]: ms },
    ...more,
  });
}

test("a package is the application's by the header's own, or by --own", () => {
  const stacks = { [`[own];${CMS};${CLONE}`]: 600 };
  assert.match(explain(record({ stacks })).text, /^100% in clone, node_modules\/lodash/);
  assert.match(
    explain(record({ stacks, own: ['@cms/*'] })).text,
    /in listItems, .*calling clone of lodash/,
  );
  assert.match(summary([record({ stacks })], '--own', '@cms/*')[0].culprit, /^listItems/);
});

test("only a driver's work belongs with a loop's wait", () => {
  const awaits = [{ what: QUERY, count: 30, ms: 200 }];
  const busyIn = (frame) =>
    explain(
      record({
        awaits,
        stacks: { [`[waiting];[${QUERY}];(idle)`]: 200, [`[own];${frame}`]: 1200 },
      }),
    );
  assert.deepEqual([busyIn(CMS).cause, busyIn(PARSE).cause], ['code', 'wait']);
});

test("a large result names its query and its function, and Node's work what it went into", () => {
  const large = waiting('GET /export', QUERY, 50, {
    http: { method: 'GET', bytes: 30 * 2 ** 20 },
    stacks: { [`[own];${PARSE}`]: 900, '[waiting];(idle)': 50 },
  });
  assert.match(
    explain(large).text,
    /data of postgres db:5432 \(SELECT orders\) for load, app.js:3.*the response was 30 MB/,
  );
  const stacks = {
    '[own];sync (app.js:1:1);(anonymous) (app.js:2:1);connect (node:internal/tls/wrap:9:1)': 600,
  };
  assert.match(
    explain(record({ stacks })).text,
    /\(anonymous\), app.js:2, inside sync, calling connect \(TLS set-up\)/,
  );
});

test('equal requests with a flat profile are one problem, under the function that holds them', () => {
  const flat = (top) =>
    record({
      stacks: Object.fromEntries(
        Array.from({ length: 10 }, (_, i) => [
          `[own];handle (app.js:1:1);page (app.js:5:1);step${i} (app.js:${10 + i}:1)`,
          i === top ? 70 : 60,
        ]),
      ),
    });
  assert.deepEqual(
    summary([0, 1, 2].map(flat)).map(({ culprit, requests }) => [culprit, requests]),
    [['page, app.js:5', 3]],
  );
});

test('a burst is not routine, and an uneven long poll is', () => {
  const idle = (label, start, ms, route) =>
    record({ label, start: at(start), route: { slowMs: 0, ...route }, stacks: { '(idle)': ms } });
  const burst = [1, 2, 3, 4].map(() =>
    idle('GET /login', 0, 2000, { requests: 28, slow: 25, typicalMs: 2000 }),
  );
  const polls = [2000, 3500, 900, 2000].map((ms, i) =>
    idle('GET /poll', i * 4000, ms, { requests: 6 * i + 6, slow: 3 * i + 3, typicalMs: 300 }),
  );
  assert.deepEqual(
    summary([...burst, ...polls]).map(({ kind, labels }) => `${kind} ${labels}`),
    ['slow GET /login', 'routine GET /poll'],
  );
});

test('a long boot is start-up, unless it never ends', () => {
  const part = (trigger, turnMs, more) =>
    unlabelled(trigger, {
      id: `boot-${turnMs}`,
      turn: 1,
      turnMs,
      stacks: { 'load (app.js:1:1)': trigger === 'hang' ? 5000 : 1000 },
      ...more,
    });
  assert.deepEqual(summary([part('hang', 5000), part('stall', 6000, { startup: true })]), []);
  assert.equal(summary([part('hang', 5000)])[0].kind, 'hang');
});

const outline = ({ cause, requests, routes }) => [
  cause,
  requests,
  ...routes.map(({ label, heldUp }) => `${label}${heldUp ? ' held up' : ''}`),
];

test('a locked table has the requests beneath it that waited for the pool that it drained', () => {
  const holders = [{ label: 'GET /orders', waiting: QUERY, count: 10, oldestMs: 900 }];
  const victims = ['GET /a', 'GET /b'].map((label) =>
    waiting(label, 'pool postgres db:5432', 3000, { holders }),
  );
  const problems = summary([...victims, waiting('GET /orders', QUERY, 1000)]);
  assert.deepEqual(problems.map(outline), [
    ['wait', 3, 'GET /orders', 'GET /a held up', 'GET /b held up'],
  ]);
  assert.match(problems[0].verdict, /^waited 1000 ms for postgres db:5432 \(SELECT orders\)/);
});

test('a greedy request is told from its victims, and a blocker is listed once', () => {
  const holders = [{ label: 'GET /report', count: 10, oldestMs: 9 }];
  const pool = (label, ms) => waiting(label, 'pool postgres db:5432', ms, { holders });
  assert.deepEqual(summary([pool('GET /a', 900), pool('GET /report', 800)]).map(outline), [
    ['wait', 2, 'GET /report', 'GET /a held up'],
  ]);

  const blocker = record({ label: 'GET /pdf', stacks: { '[own];draw (app.js:7:1)': 600 } });
  const victim = record({
    label: 'GET /a',
    awaits: [],
    stacks: { '[other GET /pdf];draw (app.js:7:1)': 600 },
  });
  assert.deepEqual(summary([victim, blocker]).map(outline), [
    ['code', 2, 'GET /pdf', 'GET /a held up'],
  ]);
  assert.equal(summary([victim, blocker], '--cause', 'neighbour').length, 1);
});

test('a function counts the time that it ran once, and the delay that it caused for each request', () => {
  const victim = (label) =>
    record({ label, stacks: { '[other GET /pdf];draw (app.js:7:1)': 600 } });
  const blocker = record({ label: 'GET /pdf', stacks: { '[own];draw (app.js:7:1)': 600 } });
  for (const records of [
    [victim('a'), blocker, victim('b')],
    [victim('a'), victim('b')],
  ]) {
    const [{ self, delay }] = parseLines(
      cli(['top', write(collapsed(...records)), '--json']).stdout,
    );
    assert.deepEqual([self, delay], [600, 1200]);
  }
});

test('the parts of a hang or of a stuck request are one record of their label, with the whole length', () => {
  const blame = (ms) => ({ own: 0, others: [{ label: 'GET /hang', ms }] });
  const hang = (since, ms) =>
    unlabelled('hang', {
      since,
      turn: 1,
      turnMs: since + ms,
      blame: blame(ms),
      stacks: { 'spin (app.js:1:1)': ms },
    });
  const first = record({
    label: 'GET /stuck',
    since: 0,
    http: { method: 'GET', open: true },
    stacks: { '(idle)': 5000 },
  });
  const rest = waiting('GET /stuck', QUERY, 7000, { since: 5000, afterMs: 5000 });
  const records = [hang(0, 5000), hang(5000, 5000), hang(10_000, 10_000), first, rest];
  const rows = parseLines(
    cli(['list', write(collapsed(...records)), '--by', 'label', '--json']).stdout,
  );
  assert.deepEqual(
    rows.map(({ label, count, worstMs }) => [label, count, worstMs]),
    [
      ['GET /hang', 1, 20_000],
      ['GET /stuck', 1, 12_000],
    ],
  );
  const [hung, stuck, ...more] = summary(records);
  assert.match(hung.verdict, /^blocked 20000 ms by GET \/hang/);
  assert.deepEqual([stuck.requests, stuck.waitedMs, more], [1, 12_000, []]);
});

test("a problem's example is the part that ends a request, though an earlier part is longer", () => {
  const http = { method: 'GET', open: true };
  const [{ verdict }] = summary([
    waiting('GET /stuck', QUERY, 5000, { since: 0, http }),
    waiting('GET /stuck', QUERY, 4000, { since: 5000, afterMs: 5000 }),
  ]);
  assert.match(verdict, /\(the last 4.0 s of 9.0 s\)$/);
});
