const assert = require('node:assert/strict');
const { test } = require('node:test');
const { explain } = require('../..');
const { formatFrame, parseFrame } = require('../../lib/format/frames');
const { exactTimeline } = require('../../lib/analysis/timeline');
const { GROUPINGS, profileOf, totals } = require('../../lib/analysis/totals');
const { verdict } = require('../../lib/analysis/verdict');
const { collapsed, entriesOf, HANDLE, RENDER, record } = require('./helpers');

test('frames are taken apart, and put together again', () => {
  const cases = [
    [RENDER, 'render', 'lib/view.js', 40, 'own', ''],
    [
      '(anonymous) (C:\\Files (x86)\\a.js:1:2)',
      '(anonymous)',
      'C:\\Files (x86)\\a.js',
      1,
      'own',
      '',
    ],
    [
      'f (../node_modules/.pnpm/x/node_modules/@a/b/i.js:3:4)',
      'f',
      '../node_modules/.pnpm/x/node_modules/@a/b/i.js',
      3,
      'dependency',
      '@a/b',
    ],
    ['read (node:fs:1:2)', 'read', 'node:fs', 1, 'node', ''],
    ['add (wasm://wasm/0a1b)', 'add', 'wasm://wasm/0a1b', 0, 'native', ''],
    ['RegExp: a (b:1:2)', 'RegExp: a (b:1:2)', '', 0, 'native', ''],
    ['operator() (int)', 'operator() (int)', '', 0, 'native', ''],
    ['[Symbol.split]', '[Symbol.split]', '', 0, 'native', ''],
    ['[other GET /a]', '[other GET /a]', '', 0, 'label', ''],
    ['(garbage collector)', '(garbage collector)', '', 0, 'gc', ''],
  ];
  for (const [text, ...expected] of cases) {
    const frame = parseFrame(text);
    assert.deepEqual([frame.name, frame.file, frame.line, frame.kind, frame.package], expected);
    assert.equal(formatFrame(frame), text);
  }
});

test('a coarse timeline is made to agree with the weights, in place', () => {
  assert.deepEqual(
    exactTimeline({ weights: [50, 30, 20], timeline: [1, 20, 0, 80] }),
    [1, 20, 0, 50, 1, 10, 2, 20],
  );
  assert.deepEqual(exactTimeline({ weights: [5], timeline: [-1, 9, 0, 5] }), [-1, 9, 0, 5]);
  assert.deepEqual(exactTimeline({ weights: [2, 1], timeline: [] }), [0, 2, 1, 1]);
});

test('a function is one row, whether it waits or runs', async () => {
  const stacks = {
    '[waiting];list (a.js:4:1);(idle)': 80,
    '[own];list (a.js:4:20)': 15,
    '[own];list (a.js:4:900)': 5,
  };
  const [entry] = await entriesOf(collapsed(record({ stacks })));
  const rows = totals(profileOf(entry.tree, [entry]), GROUPINGS.function);
  const lists = rows.filter(({ frame }) => frame.name === 'list').map(({ total }) => total);
  assert.deepEqual(lists.sort(), [5, 95]);
});

const PDF = 'renderPdf (lib/pdf.js:3:1)';
const API = 'http://127.0.0.1:9000';
const WAITING = { [HANDLE]: 20, '(idle)': 680 };
const waited = (entry) => ({
  stacks: { '[waiting];listOrders (src/orders.js:39:1);(idle)': 790, [`[own];${RENDER}`]: 22 },
  awaits: [{ site: 'listOrders (src/orders.js:41:16)', count: 1, ms: 790, ...entry }],
  spent: { js: 22, idle: 790 },
});
const VERDICTS = [
  ['code', '86% in render, lib/view.js:40', {}],
  [
    'code',
    '100% in handle, lib/app.js:12, calling parse of yaml',
    { stacks: { [`${HANDLE};parse (node_modules/yaml/i.js:1:1);RegExp: x`]: 90, [HANDLE]: 10 } },
  ],
  ['code', '100% in read, node:fs:1', { stacks: { 'read (node:fs:1:2);(truncated)': 9 } }],
  [
    'code',
    'mostly busy (100%) in many functions, at most 20% in a',
    { stacks: { a: 2, b: 2, c: 2, d: 2, e: 2 } },
  ],
  [
    'code',
    '86% in render, lib/view.js:40, deoptimized 9 times (wrong map)',
    { deopts: [{ frame: RENDER, reason: 'wrong map', count: 9 }] },
  ],
  [
    'compile',
    'mostly compiling (80%), led by render, lib/view.js:40',
    { spent: { js: 30, compile: 400, idle: 70 } },
  ],
  [
    'gc',
    'mostly garbage collection (70%); 30% in render, lib/view.js:40',
    { stacks: { '(garbage collector)': 70, [RENDER]: 30 } },
  ],
  [
    'unsampled',
    'mostly unsampled (100%): paused, suspended or short of CPU',
    { stacks: { '(unsampled)': 9 } },
  ],
  ['idle', 'mostly waiting (97%)', { stacks: WAITING }],
  [
    'idle',
    'mostly waiting (97%)',
    { stacks: WAITING, waits: [{ target: API, at: 0, ms: 9, own: true }] },
  ],
  [
    'idle',
    'mostly waiting (97%)',
    { stacks: WAITING, waits: [{ target: API, at: 0, ms: 680, own: false }] },
  ],
  [
    'upstream',
    `waited 680 ms for ${API}`,
    {
      stacks: WAITING,
      waits: [
        { target: API, at: 100, ms: 590, own: true },
        { target: API, at: 10, ms: 400, own: true },
      ],
    },
  ],
  [
    'upstream',
    `waited 700 ms for ${API} (the whole thread's calls, not only this request's)`,
    { stacks: WAITING, waits: [{ target: API, at: -50, ms: 900 }] },
  ],
  [
    'neighbour',
    'blocked 310 ms by POST /report in renderPdf, lib/pdf.js:3',
    { stacks: { [`[other POST /report];${PDF}`]: 310, [`[own];${PDF}`]: 60 } },
  ],
  [
    'neighbour',
    'blocked 90 ms by work outside any request in renderPdf, lib/pdf.js:3',
    { stacks: { [`[no request];${PDF}`]: 90 } },
  ],
  [
    'code',
    'blocked 310 ms by POST /report in renderPdf, lib/pdf.js:3',
    {
      trigger: 'stall',
      stacks: { [PDF]: 310 },
      blame: { own: 0, others: [{ label: 'POST /report', ms: 310 }] },
    },
  ],
  [
    'blocked',
    'blocked in a native call for 5000 ms so far: its stacks follow when it returns',
    { trigger: 'hang', stacks: {}, blocked: true, turnMs: 5000 },
  ],
  ['empty', 'an empty window', { stacks: {} }],
  [
    'wait',
    'waited 790 ms for postgres db:5432 (SELECT orders) in listOrders, src/orders.js:41 (812 ms, usually 23)',
    {
      ...waited({ what: 'postgres db:5432 SELECT orders' }),
      route: { requests: 900, slow: 1, slowMs: 812, typicalMs: 23.2 },
    },
  ],
  [
    'upstream',
    `waited 790 ms for ${API}, 300 times, in listOrders, src/orders.js:41`,
    waited({ what: API, count: 300 }),
  ],
  [
    'wait',
    'waited 790 ms for a connection from the pool for postgres db:5432 in listOrders, src/orders.js:41',
    waited({ what: 'pool postgres db:5432' }),
  ],
  ['wait', 'waited 790 ms in listOrders, src/orders.js:41 or just before', waited({ near: true })],
  [
    'client',
    'waited 790 ms for the client to read the response',
    waited({ what: 'client download', site: undefined }),
  ],
  [
    'wait',
    'waited 790 ms for a timer, 300 times, at least 100 of them in listOrders, src/orders.js:41',
    {
      ...waited(),
      coarse: true,
      awaits: [
        { what: 'timer', count: 200, ms: 500 },
        ...waited({ what: 'timer', count: 100, ms: 290 }).awaits,
      ],
    },
  ],
  ['idle', 'mostly waiting (97%)', waited({ what: 'timer', ms: 30 })],
  [
    'code',
    "the thread's work, perhaps not this request's, was 86% in render, lib/view.js:40 (`attribute: true` tells whose)",
    { turnMs: 430 },
  ],
  [
    'idle',
    "the thread was 86% busy in short turns, with work that may be any request's (`attribute: true` tells whose)",
    { turnMs: 0 },
  ],
  [
    'idle',
    'mostly waiting (100%)',
    { stacks: { [`[other GET /home];${PDF}`]: 500, '(idle)': 300 }, turnMs: 0 },
  ],
  [
    'code',
    'blocked 180 ms by GET /a, among others; of all their work, 40% in renderPdf, lib/pdf.js:3',
    {
      trigger: 'stall',
      stacks: { [PDF]: 120, [RENDER]: 90, [HANDLE]: 90 },
      blame: { own: 0, others: [{ label: 'GET /a', ms: 180 }] },
    },
  ],
  [
    'overload',
    'overload: 150 requests of about 5 ms each were served in one turn; most of the time in renderPdf, lib/pdf.js:3',
    {
      trigger: 'stall',
      stacks: { [PDF]: 750 },
      turnMs: 750,
      load: { requests: 150, typicalMs: 5, longestMs: 9 },
    },
  ],
  [
    'code',
    '100% in renderPdf, lib/pdf.js:3',
    {
      trigger: 'stall',
      stacks: { [PDF]: 750 },
      turnMs: 750,
      load: { requests: 150, typicalMs: 5, longestMs: 700 },
    },
  ],
];
for (const [cause, text, fields] of VERDICTS) {
  test(`verdict: ${text}`, async () => {
    for (const filters of [{}, { exclude: ['.'] }]) {
      const [entry] = await entriesOf(collapsed(record(fields)), filters);
      const found = verdict(entry);
      assert.deepEqual([found.cause, found.text], [cause, text]);
      assert.deepEqual(explain(record(fields)), { cause, culprit: found.culprit, text });
    }
  });
}
