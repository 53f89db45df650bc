// What counts as one problem, how problems rank, and what sums and comparisons may say.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const zlib = require('node:zlib');
const { Profile } = require('pprof-format');
const { explain } = require('../..');
const { cli, record, write } = require('./helpers');

const MB = 2 ** 20;
const START = Date.parse('2026-12-25T10:00:00Z');
const at = (ms) => new Date(START + ms).toISOString();
const logOf = (...records) => write(records.map((one) => `${JSON.stringify(one)}\n`).join(''));
const rows = (command, log, ...args) =>
  cli([command, log, ...args, '--json'])
    .stdout.split('\n')
    .filter(Boolean)
    .map(JSON.parse);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function unlabelled(trigger, fields) {
  const { label, ...rest } = record({ trigger, label: trigger, ...fields });
  return rest;
}

function waiting(what, ms, { name = 'listOrders', ...fields } = {}, more = {}) {
  const frames = ['[waiting]', `${name} (db.js:3:1)`, what && `[${what}]`, '(idle)'].filter(
    Boolean,
  );
  const awaits = [{ what, site: `${name} (db.js:4:9)`, count: 1, ms, ...more }];
  return record({ stacks: { [frames.join(';')]: ms }, awaits, folded: [], ...fields });
}

test('deaths come first, at the time of the death and with no length', () => {
  const memory = {
    heapUsed: 235 * MB,
    heapLimit: 392 * MB,
    rss: 0,
    oldUsed: 235 * MB,
    oldLimit: 200 * MB,
  };
  const log = logOf(
    ...times(3, () => record()),
    unlabelled('hang', {
      start: at(10_000),
      turn: 1,
      turnMs: 500,
      stacks: { 'loop (a.js:1:1)': 500 },
    }),
    record({
      trigger: 'crash',
      start: at(20_000),
      stacks: { '(idle)': 5000 },
      error: { name: 'TypeError' },
    }),
    unlabelled('memory', { start: at(40_000), stacks: { '(idle)': 5000 }, fatal: true, memory }),
  );
  assert.deepEqual(
    rows('summary', log).map(({ kind, cause, first }) => [kind, cause, first]),
    [
      ['death', 'memory', at(45_000)],
      ['death', 'crash', at(25_000)],
      ['hang', 'code', at(10_000)],
      ['slow', 'code', at(0)],
    ],
  );
  assert.match(cli(['summary', log]).stdout, /1\. DIED {2}memory/);
  const cards = cli(['tail', log, '--no-follow']).stdout;
  assert.doesNotMatch(cards, /5000 ms {2}crash|392/);
  assert.equal(cards.match(/200 of 200 MB/g).length, 2);
  assert.equal(rows('list', log, '--by', 'label')[0].worstMs, 500);
});

test('a function is only in one release if its own time changed', () => {
  const release = (name, stacks) => times(3, () => record({ tags: { release: name }, stacks }));
  const [price, tax] = ['[own];price (a.js:1:1)', '[own];tax (a.js:9:1)'];
  const onlyOf = (later) => {
    const log = logOf(
      ...release('1.0', { [price]: 90 }),
      ...release('1.1', { [price]: later, [tax]: 200 }),
    );
    return Object.fromEntries(
      rows('summary', log).map(({ culprit, only }) => [
        culprit.split(',')[0],
        only.flatMap(({ values }) => values),
      ]),
    );
  };
  assert.deepEqual(onlyOf(90), { tax: ['1.1'], price: [] });
  assert.deepEqual(onlyOf(20), { tax: ['1.1'], price: ['1.0'] });
});

test("a helper's problem names each of its callers", () => {
  const through = (caller, ms) =>
    record({ stacks: { [`[own];${caller} (a.js:1:1);format (b.js:1:1)`]: ms } });
  const { stdout } = cli([
    'summary',
    logOf(through('rankResults', 120), through('drawInvoice', 200)),
  ]);
  assert.match(stdout, /called from drawInvoice, a.js \(200 ms\) and rankResults, a.js \(120 ms\)/);
});

test('an upstream whose port changes is one problem, and two on one host are two', () => {
  const log = logOf(
    waiting('http://10.0.0.7:4001', 900),
    waiting('http://10.0.0.7:4002', 800, { start: at(60_000) }),
    waiting('http://10.0.0.7:5000', 700, { name: 'fetchTax' }),
  );
  assert.deepEqual(
    rows('summary', log).map(({ culprit, requests }) => [culprit, requests]),
    [
      ['http://10.0.0.7:4002', 2],
      ['http://10.0.0.7:5000', 1],
    ],
  );
});

test('a long poll goes below real problems, and a lock that most requests pass does not', () => {
  const route = (slow, requests) => ({ requests, slow, slowMs: 0, typicalMs: 1 });
  const polls = times(5, (i) =>
    waiting(undefined, 25_000 + i, {
      label: 'GET /poll',
      name: 'poll',
      route: route(i + 1, i + 1),
    }),
  );
  const locks = times(5, (i) =>
    waiting(undefined, 900, { label: 'GET /cart', name: 'lock', route: route(i + 1, 500) }),
  );
  const log = logOf(...polls, ...locks, record());
  assert.deepEqual(
    rows('summary', log).map(({ kind, labels }) => `${kind} ${labels}`),
    ['slow GET /cart', 'slow GET /users/:id', 'routine GET /poll'],
  );
  assert.match(cli(['summary', log]).stdout, /\(90%\).*slowMsByLabel: \{ "GET \/poll": false \}/s);
});

test('rate-limited requests get the likely cause of their label, as an estimate', () => {
  const limited = (label, requests) => ({ label, requests, ms: requests * 700, relation: 'limit' });
  const counts = unlabelled('counts', {
    stacks: {},
    folded: [limited('GET /users/:id', 400), limited('GET /new', 2)],
  });
  const log = logOf(waiting('postgres db:5432 SELECT orders', 700), counts);
  assert.deepEqual(
    rows('summary', log).map(({ cause, requests, estimated }) => [cause, requests, estimated]),
    [
      ['wait', 401, 400],
      ['limit', 2, 0],
    ],
  );
});

test("a route's change from its own normal is in the summary", () => {
  const route = { requests: 900, slow: 1, slowMs: 300, typicalMs: 5, normalMs: 5.2 };
  assert.match(
    cli(['summary', logOf(waiting('timer', 300, { route }))]).stdout,
    /from 5.2 ms to 300 ms.*at 10:00:00/s,
  );
});

test('a hang is summed once, from its parts, its request and the window before a death', () => {
  const stacks = (ms) => ({ 'spin (a.js:1:1)': ms });
  const log = logOf(
    unlabelled('hang', { start: at(1000), turn: 1, turnMs: 1000, stacks: stacks(1000) }),
    unlabelled('hang', { start: at(2000), turn: 1, turnMs: 2000, stacks: stacks(1000) }),
    record({ start: at(1000), stacks: { '[own];spin (a.js:1:1)': 2500 } }),
    record({
      trigger: 'crash',
      start: at(0),
      stacks: { '(idle)': 1000, ...stacks(2500), 'after (a.js:9:1)': 100 },
    }),
    waiting('timer', 3000, { start: at(0) }),
  );
  assert.deepEqual(
    rows('top', log)
      .filter(({ self }) => self > 0)
      .map(({ name, self }) => [name, self]),
    [
      ['(idle)', 4000],
      ['spin', 2500],
      ['after', 100],
    ],
  );
});

test('a comparison per record does not mistake another mix of labels for a change', () => {
  const side = (carts, homes) =>
    logOf(
      ...times(carts, () => record({ label: 'GET /cart', stacks: { 'price (a.js:1:1)': 90 } })),
      ...times(homes, () => record({ label: 'GET /home', stacks: { 'draw (a.js:9:1)': 300 } })),
    );
  assert.deepEqual(rows('top', side(4, 1), '--baseline', side(1, 6)), []);
});

test('making a loop of calls belongs with its wait, and the recorder is never a culprit', () => {
  const loop = waiting('postgres db:5432 SELECT orders', 300, {}, { count: 2000 });
  const add = (frames, ms) => {
    loop.stacks.push({ frames: ['[x]', '[own]', ...frames], ms });
    loop.ms += ms;
  };
  loop.spent.idle = 300;
  add(['listOrders (db.js:3:1)', 'query (node_modules/pg/lib/client.js:1:1)'], 200);
  add(['parse (node_modules/pg-protocol/dist/parser.js:1:1)', 'writeBuffer'], 400);
  assert.match(
    explain(loop).text,
    /^waited 300 ms .* 2,000 times, in listOrders, db.js:4, and ran 600 ms to make/,
  );

  const ours = 'callSites (../windowprof/lib/recorder/host/stacks.js:23:19)';
  const stacks = { [`[own];${ours};captureStackTrace`]: 90, [`[own];list (a.js:1:1);${ours}`]: 60 };
  assert.equal(explain(record({ stacks })).text, '40% in list, a.js:1');
});

test('an unfinished wait says how it came out, and who holds a pool', () => {
  const text = (fields, more) => explain(waiting('pool postgres db:5432', 800, fields, more)).text;
  const place = '800 ms for a connection from the pool for postgres db:5432 in listOrders, db.js:4';
  assert.equal(text({}, { pending: true, timedOut: true }), `timed out after waiting ${place}`);
  assert.equal(
    text({ http: { aborted: true } }, { pending: true }),
    `aborted after waiting ${place}`,
  );
  const holders = [
    {
      label: 'POST /refund',
      site: 'refund (r.js:22:3)',
      ended: true,
      count: 10,
      oldestMs: 360_000,
    },
  ];
  assert.equal(
    text({ http: { open: true }, holders }, { pending: true }),
    `still waiting after ${place}; the pool's 10 connections were taken by POST /refund in refund, r.js:22, and not given back (oldest 6.0 min)`,
  );
});

const RENDER = 'render (view.js:1:16)';
const LINED = {
  stacks: { [`[own];${RENDER}`]: 300, [`[own];${RENDER};escape (node_modules/ejs/e.js:1:1)`]: 200 },
  lines: [[0, 2, 60], [0, 3, 100], [1, 3, 200], [9, 3, 1], 'nonsense'],
  tiers: [
    [0, 'interpreted', 100],
    [0, 'optimized', 150],
  ],
};

test('a verdict has the hot line, its culprit the definition, and top ranks the lines', () => {
  const log = logOf(record(LINED));
  fs.writeFileSync(
    path.join(path.dirname(log), 'view.js'),
    'function render() {\n  first();\n  second();\n}\n',
  );
  const [{ verdict, culprit }] = rows('list', log);
  assert.deepEqual([verdict, culprit], ['100% in render, view.js:3', 'render, view.js:1']);
  const top = (...args) =>
    cli(['top', log, '--lines', 'render', ...args], { cwd: path.dirname(log) }).stdout;
  assert.match(top(), /300 +83.3% +3 +second\(\);\n +60 +16.7% +2 +first\(\);/);
  assert.match(top('--exclude', 'escape'), /100 +62.5% +3/);
  fs.writeFileSync(path.join(path.dirname(log), 'view.js'), 'function other() {\n  first();\n}\n');
  assert.doesNotMatch(top(), /first/);
});

test('export marks tiers, and a verdict mentions one only where it explains the time', () => {
  const lines = cli(['export', logOf(record(LINED)), '--tiers'])
    .stdout.trim()
    .split('\n');
  assert.deepEqual(
    lines.map((line) => line.split(')').at(-1)),
    ['_[0] 100', '_[j] 150', ' 50', ' 200'],
  );
  const deopts = [{ frame: RENDER, reason: 'wrong map', count: 14 }];
  const text = (tier) =>
    explain(record({ stacks: { [RENDER]: 500 }, deopts, tiers: [[0, tier, 450]] })).text;
  assert.match(text('baseline'), /ran unoptimized, after 14 deoptimizations \(wrong map\)/);
  assert.doesNotMatch(text('optimized'), /unoptimized/);
});

test('allocations name the leak, and export in bytes from the last record of a run', () => {
  const memory = {
    heapUsed: 199 * MB,
    heapLimit: 392 * MB,
    rss: 0,
    oldUsed: 199 * MB,
    oldLimit: 200 * MB,
  };
  const kept = (ms, bytes) =>
    unlabelled('memory', {
      start: at(ms),
      fatal: true,
      memory,
      allocations: {
        sinceMs: 60_000,
        bytes,
        stacks: [{ frames: ['remember (cache.js:14:1)', 'push'], bytes: bytes * 0.8 }],
      },
    });
  const log = logOf(kept(0, 10 * MB), kept(120_000, 100 * MB));
  assert.match(
    rows('list', log)[1].verdict,
    /\(199 of 200 MB\); 80% of what it kept since 10:01:00 was allocated in remember, cache.js:14$/,
  );
  assert.equal(
    cli(['export', log, '--allocations']).stdout,
    `remember (cache.js:14:1);push ${80 * MB}\n(truncated) ${20 * MB}\n`,
  );
  const output = path.join(path.dirname(log), 'heap.pb.gz');
  cli(['export', log, '--allocations', '-o', output]);
  const { sample, sampleType, stringTable } = Profile.decode(
    zlib.gunzipSync(fs.readFileSync(output)),
  );
  assert.deepEqual(
    [stringTable.strings[sampleType[0].unit], sample.map(({ value }) => value[0])],
    ['bytes', [80 * MB, 20 * MB]],
  );
  assert.equal(cli(['export', logOf(record()), '--allocations']).status, 1);
});

test('a heap that filled fast names only code that ran while it grew', () => {
  const memory = { heapUsed: MB, heapLimit: MB, rss: 0, growingMs: 1000 };
  const stacks = { 'earlier (a.js:1:1)': 2000, '(idle)': 2200, 'fill (a.js:9:1)': 800 };
  const said = (more) => explain(unlabelled('memory', { stacks, memory, ...more })).text;
  assert.match(said({ fatal: true }), /the busiest code was fill/);
  assert.doesNotMatch(said({}), /fill|earlier/);
});

test('an old .cpuprofile may end with the time at which its last sample does', () => {
  const node = (id, functionName, children = []) => ({ id, functionName, url: '', children });
  const profile = {
    head: node(1, '(root)', [node(2, 'work')]),
    startTime: 5,
    endTime: 5,
    samples: [2, 2],
  };
  const file = write(
    JSON.stringify({ ...profile, timestamps: [5_000_000, 5_001_000, 5_004_000] }),
    'old.cpuprofile',
  );
  assert.deepEqual(
    rows('top', file).map(({ name, self }) => [name, self]),
    [['work', 4]],
  );
});
