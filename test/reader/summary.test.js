// The commands on a night's log, with folded requests, waiting stacks and two releases.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { test } = require('node:test');
const { isHeader } = require('../../lib/format/header');
const {
  cli,
  collapsed,
  HANDLE,
  MAIN,
  parseLines,
  RENDER,
  record,
  unlabelled,
  write,
} = require('./helpers');

const QUERY = 'postgres db:5432 SELECT orders';
const LIST_ORDERS = 'listOrders (db.js:4:20)';
const TRACE = 'ab'.repeat(16);

const at = (clock) => `2026-12-25T${clock}:00.000Z`;
const totals = (requests, slow) => ({ requests, slow, slowMs: slow * 500, typicalMs: 20 });
const OLD = { tags: { release: '1.0' }, folded: [] };
const NEW = { tags: { release: '1.1' }, pid: 43, folded: [] };

const LOG = write(
  collapsed(
    unlabelled('stall', {
      ...OLD,
      id: 'old-1',
      startup: true,
      stacks: { 'load (app.js:1:1)': 300 },
    }),
    record({
      ...OLD,
      id: 'old-2',
      start: at('10:10'),
      route: totals(1000, 1),
      http: { status: 200 },
    }),
    record({
      ...NEW,
      id: 'new-1',
      start: at('11:00'),
      label: 'GET /orders',
      http: { status: 503 },
      route: totals(400, 20),
      stacks: { [`[waiting];${HANDLE};${LIST_ORDERS};[${QUERY}];(idle)`]: 800 },
      awaits: [{ what: QUERY, site: 'listOrders (db.js:7:9)', count: 2, ms: 800 }],
      folded: [
        { label: 'GET /orders', requests: 9, ms: 6300, relation: 'wait', ids: [[750, TRACE]] },
      ],
    }),
    record({
      ...NEW,
      id: 'new-2',
      start: at('12:00'),
      route: totals(1000, 5),
      stacks: { [`${HANDLE};render (lib/view.js:44:3)`]: 430, '(idle)': 70 },
      folded: [
        { label: 'GET /users/:id', requests: 4, ms: 2000, relation: 'alike' },
        { label: 'GET /orders', requests: 10, ms: 7000, relation: 'limit', like: 'new-1' },
      ],
    }),
  ),
  "it's a night.log",
);

const rows = (command, ...flags) => parseLines(cli([command, LOG, '--json', ...flags]).stdout);

test('summary ranks problems, and its command opens the example', () => {
  const [waits, code, ...rest] = rows('summary');
  assert.deepEqual(
    [waits.labels, waits.requests, waits.waitedMs, waits.exampleId],
    [['GET /orders'], 20, 14_100, 'new-1'],
  );
  assert.deepEqual(code, {
    cause: 'code',
    culprit: 'render, lib/view.js:44',
    labels: ['GET /users/:id'],
    requests: 6,
    waitedMs: 3000,
    first: at('10:10'),
    last: at('12:00'),
    exampleId: 'old-2',
    records: 2,
    routes: [{ label: 'GET /users/:id', requests: 6, waitedMs: 3000, traffic: 2000 }],
    only: [],
    kind: 'slow',
    verdict: code.verdict,
    callers: [{ caller: 'handle, lib/app.js', ms: 1000 }],
    estimated: 0,
    open: 0,
  });
  assert.match(code.verdict, /^\d+% in render, lib\/view.js:4\d/);
  assert.deepEqual(rest, []);

  const cwd = path.dirname(LOG);
  const lines = cli(['summary', path.basename(LOG)], { cwd }).stdout.split('\n');
  assert.deepEqual(lines, [
    '2 problems, 26 slow requests, 17.1 s waited, 2026-12-25 10:00:00 to 12:00:00',
    '',
    `1. 14.1 s (82%)  wait  ${QUERY} in listOrders, db.js`,
    `   ${waits.verdict}`,
    '   20 requests  GET /orders: 20 of 400 (5%)',
    '   for 10 that were rate-limited, the cause is an estimate',
    '   ···········█···········█  11:00:00 to 12:00:00  only in release=1.1',
    "   windowprof tail 'it'\\''s a night.log' --no-follow --id new-1",
    '2. 3.0 s (18%)  code  render, lib/view.js:44',
    `   ${code.verdict}`,
    '   6 requests  GET /users/:id: 6 of 2,000 (0.3%)',
    '   ·▂·····················█  10:10:00 to 12:00:00',
    "   windowprof tail 'it'\\''s a night.log' --no-follow --id old-2",
    'Not ranked: 1 start-up stall.',
    '',
  ]);
  if (process.platform === 'win32') return;
  const command = lines[7].replace('windowprof', '"$0" "$1"');
  assert.match(
    String(execFileSync('sh', ['-c', command, process.execPath, MAIN], { cwd })),
    /800 ms {2}slow {2}GET \/orders/,
  );
});

test('summary fits a screen, and has a hang first', () => {
  const slow = Array.from({ length: 30 }, (_, i) =>
    record({ stacks: { [`f${i} (a.js:1:1)`]: 600 } }),
  );
  const blocked = unlabelled('hang', { stacks: {}, blocked: true });
  const { stdout } = cli([
    'summary',
    write(collapsed(...slow, blocked, record({ trigger: 'manual' }))),
  ]);
  assert.equal(stdout.trimEnd().split('\n').length, 24);
  assert.match(stdout, /\n1\. HUNG {2}blocked .*and 27 more, 16.2 s in all/s);
});

test('a filter keeps the rate-limited requests that another record counts', () => {
  const counts = (...args) => rows(...args).map(({ requests, waitedMs }) => [requests, waitedMs]);
  assert.deepEqual(counts('summary', '--label', 'orders'), [[20, 14_100]]);
  assert.deepEqual(counts('summary', '--cause', 'wait'), [[20, 14_100]]);
  assert.deepEqual(counts('list', '--by', 'label', '--cause', 'wait'), [[20, 14_100]]);
  assert.deepEqual(counts('list', '--by', 'label', '--label', 'orders'), [[20, 14_100]]);
  assert.deepEqual(counts('list', '--by', 'label', '--status', '5xx'), [[20, 14_100]]);
  assert.equal(cli(['summary', LOG, '--cause', 'gc']).status, 1);
});

test('list marks start-up and folded requests, and says how an id relates', () => {
  assert.match(
    cli(['list', LOG]).stdout,
    /old-1 +\(start-up\) .*new-1 +GET \/orders \(\+9\) .*:id \(\+4\) /s,
  );
  const text = `${TRACE} is GET /orders (750 ms): waited at the same place as this record's request`;
  const [found] = rows('list', '--id', `00-${TRACE}-${'cd'.repeat(8)}-01`);
  assert.deepEqual(found.matches, [
    { id: TRACE, relation: 'wait', label: 'GET /orders', ms: 750, text },
  ]);
  assert.equal(cli(['list', LOG, '--id', TRACE]).stdout.split('\n')[2], `  ${text}`);
  assert.equal(cli(['tail', LOG, '--no-follow', '--id', TRACE]).stdout.split('\n')[1], `  ${text}`);
});

test('tail shows waits, and the process when the log has several', () => {
  const { stdout } = cli(['tail', LOG, '--no-follow', '--status', '503']);
  const [headline, , , ...rest] = stdout.trimEnd().split('\n');
  assert.match(headline, /503 {2}web-1 pid 43 {2}new-1$/);
  assert.deepEqual(rest, [
    `  ${HANDLE} > ${LIST_ORDERS} > [${QUERY}]`,
    `  awaited: 800 ms for ${QUERY}, 2 times at listOrders (db.js:7:9)`,
    '  waited there too: 9 × GET /orders (700 ms on average)',
    '  release=1.1',
  ]);
  assert.deepEqual(rows('tail', '--no-follow', '--cause', 'code'), rows('list', '--cause', 'code'));
});

test('tail shows open requests, the error, and memory when it is short', () => {
  const memory = (used) => ({ heapUsed: used * 2 ** 20, heapLimit: 2 ** 30, rss: 2 ** 31 });
  const crash = unlabelled('crash', {
    memory: memory(1000),
    error: { name: 'TypeError', code: 'E_BAD', frame: RENDER },
    inFlight: [
      { label: 'GET /a', ms: 900, waiting: 'timer' },
      { label: 'GET /b', ms: 5 },
    ],
  });
  const { stdout } = cli([
    'tail',
    write(collapsed(crash, record({ memory: memory(50) }))),
    '--no-follow',
  ]);
  const expected = `  error: TypeError E_BAD at ${RENDER}
  memory: heap 1000 of 1024 MB, 2048 MB resident
  in flight: GET /a (900 ms, waiting for timer)
             GET /b (5 ms)
`;
  assert.ok(stdout.includes(expected), stdout);
  assert.doesNotMatch(stdout, /heap 50|pid/);
});

test('top ranks where requests wait', () => {
  assert.deepEqual(
    rows('top', '--by', 'wait').map(({ name, what, site, total }) => [name, what, site, total]),
    [
      [`${QUERY} in ${LIST_ORDERS}`, QUERY, LIST_ORDERS, 800],
      ['(unknown)', undefined, undefined, 140],
    ],
  );
  assert.match(cli(['top', LOG]).stdout, /\nWAITED .*\n +800 .*postgres .* in listOrders/);
});

test('top compares two releases of one log per request', () => {
  const flags = ['--baseline-tag', 'release=1.0', '--label', 'users'];
  const [{ name, line, before, after, change, unit }] = rows('top', ...flags);
  assert.deepEqual(
    [name, line, before, after, change, unit],
    ['render', 44, 0.43, 2.15, 1.72, 'ms per request'],
  );
  const { stdout } = cli(['top', LOG, '--baseline', LOG, '--tag', 'release=1.1', ...flags]);
  assert.match(
    stdout,
    /out of 1,000 requests\n.* in ms per request\n.*\n +\+1.7 +\+400.0% .* render/,
  );
  assert.equal(
    rows('top', '--baseline-tag', 'release=1.0', '--id', 'new-1')[0].unit,
    'ms per record',
  );
  assert.match(
    cli(['top', LOG, '--baseline-tag', 'release=9']).stderr,
    /no record has .* release=9/,
  );
});

test('a header with an odd value in a key that the commands read is refused', () => {
  const { stacks, timeline, ...header } = record();
  const unprintable = { toString: 1 };
  const batch = { label: 'a', requests: 1, ms: 1, relation: 'a later one' };
  assert.ok(isHeader({ ...header, folded: [{ ...batch, ids: [[1, 'x']] }] }));
  const odd = [
    { folded: {} },
    { folded: [null] },
    { folded: [{ ...batch, requests: '2' }] },
    { folded: [{ ...batch, like: 7 }] },
    { folded: [{ ...batch, ids: ['x'] }] },
    { route: { ...totals(1, 1), slow: -1 } },
    { awaits: [{ site: 3, count: 1, ms: 1 }] },
    { inFlight: [{ label: 'a', ms: 1, waiting: unprintable }] },
    { http: { status: unprintable } },
    { spent: { js: unprintable } },
    { pid: unprintable },
    { suppressed: 'many' },
    { load: null },
    { memory: { heapUsed: 1 } },
    { error: { name: 'E', frame: [] } },
  ];
  assert.deepEqual(
    odd.filter((fields) => isHeader({ ...header, ...fields })),
    [],
  );
});
