// The sums of lib/analysis/, on made-up headers.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { rates, Side } = require('../../lib/analysis/compare');
const { LabelSummaries } = require('../../lib/analysis/label-summary');
const { Problems } = require('../../lib/analysis/problems');
const { describeMatch, findId, idIn } = require('../../lib/analysis/requests');
const { TimeChart } = require('../../lib/analysis/time-chart');
const { describeOnly, describeRoute } = require('../../lib/analysis/wording');

const START = Date.parse('2026-12-25T10:00:00Z');

/** A record with its verdict. Its id's number is its minute. */
function judged(id, culprit, fields) {
  const start = new Date(START + 60_000 * id.split('-')[1]).toISOString();
  const label = fields?.trigger ? undefined : 'GET /a';
  const header = { id, start, ms: 1000, trigger: 'slow', label, host: 'web-1', ...fields };
  return { header, cause: 'code', culprit };
}

const route = (slow, requests = slow * 10) => ({
  requests,
  slow,
  slowMs: slow * 1000,
  typicalMs: 9,
});
const fold = (label, requests, relation, like) => ({
  label,
  requests,
  ms: requests * 1000,
  relation,
  like,
});

function run(Sum, records, options) {
  const sum = new Sum(options);
  for (const record of records) sum.add(record);
  return sum.finish();
}

const ranked = (records, options) =>
  run(Problems, records, options).problems.map((one) => [one.culprit, one.requests, one.waitedMs]);
const byLabel = (records, options) =>
  Object.fromEntries(run(LabelSummaries, records, options).map((one) => [one.label, one.requests]));

function* orders(items) {
  if (items.length === 0) yield [];
  for (const [i, item] of items.entries()) {
    for (const rest of orders(items.toSpliced(i, 1))) yield [item, ...rest];
  }
}

test('folded and rate-limited requests count once, for their cause, in any order', () => {
  const records = [
    judged('r-1', 'query', { folded: [fold('GET /a', 9, 'wait')] }),
    judged('r-2', 'render', { label: 'GET /b', folded: [fold('GET /a', 20, 'limit', 'r-1')] }),
    judged('r-3', '', {
      trigger: 'counts',
      ms: 0,
      folded: [
        fold('GET /b', 4, 'limit', 'r-2'),
        fold('GET /c', 2, 'limit'),
        fold('GET /c', 1, 'limit', 'gone-2'),
      ],
    }),
    judged('s-1', 'render', { label: 'GET /b', folded: [] }),
  ];
  for (const order of orders(records)) {
    assert.deepEqual(ranked(order), [
      ['query', 30, 30_000],
      ['render', 6, 6000],
      ['rate-limited, cause not known', 3, 3000],
    ]);
    assert.deepEqual(byLabel(order), { 'GET /a': 30, 'GET /b': 6, 'GET /c': 3 });
  }
  assert.deepEqual(byLabel(records.slice(1, 3), { gaps: true }), { 'GET /b': 5 });
});

test('a log that begins in the middle of a run counts nothing from before it', () => {
  const records = [
    judged('r-70', 'query', { route: route(900, 9000), folded: [fold('GET /a', 4, 'alike')] }),
    judged('r-71', 'query', { route: route(910, 10_000), folded: [fold('GET /a', 9, 'alike')] }),
  ];
  const [problem] = run(Problems, records).problems;
  // The first record's five requests stand for their share of the 9,000.
  assert.deepEqual(problem.routes, [
    { label: 'GET /a', requests: 15, waitedMs: 15_000, traffic: 1050 },
  ]);
  assert.equal(describeRoute(problem.routes[0]), 'GET /a: 15 of 1,050 (1.4%)');
});

test('traffic is not shown for requests that came after the last totals', () => {
  const { problems } = run(Problems, [
    judged('r-1', 'query', { route: route(1), folded: [] }),
    judged('r-2', 'reindex', { trigger: 'stall', folded: [fold('GET /a', 500, 'turn')] }),
  ]);
  assert.equal(describeRoute(problems[0].routes[0]), 'GET /a: 500');
});

test('a released header counts as far as `also` and `suppressed` go', () => {
  const events = (count, label = 'GET /a') =>
    Array(count).fill({ trigger: 'slow', label, ms: 600 });
  const counts = (also, suppressed) => byLabel([judged('r-1', 'f', { also, suppressed })]);
  assert.deepEqual(counts([...events(1, 'GET /b'), { trigger: 'stall', ms: 300 }], 2), {
    'GET /a': 1,
    'GET /b': 1,
  });
  assert.deepEqual(counts(events(20), 99), { 'GET /a': 100 });
  assert.deepEqual(counts(events(2), 9), { 'GET /a': 3, '(not recorded)': 7 });
  assert.deepEqual(counts([...events(19), ...events(1, 'GET /b')], 25), {
    'GET /a': 20,
    'GET /b': 1,
    '(not recorded)': 5,
  });
});

test('a blocked loop and the requests that it held are not added together', () => {
  const stall = (id, fields) => judged(id, 'f', { trigger: 'stall', folded: [], ...fields });
  assert.deepEqual(ranked([stall('r-1')]), [['f', 0, 1000]]);
  assert.deepEqual(ranked([stall('r-1', { folded: [fold('GET /a', 3, 'turn')] })]), [
    ['f', 3, 3000],
  ]);

  const inFlight = [{ label: 'GET /a', ms: 5000 }];
  const hang = judged('r-1', 'f', { trigger: 'hang', ms: 5000, turnMs: 5000, inFlight });
  const rest = stall('r-2', { turnMs: 6000, inFlight });
  assert.deepEqual(ranked([hang]), [['f', 0, 5000]]);
  assert.deepEqual(ranked([hang, rest, judged('r-3', 'f', { ms: 6000, folded: [] })]), [
    ['f', 1, 6000],
  ]);
});

test('a call tracked inside a request counts for its label, and not again for the problem', () => {
  const records = [judged('r-1', 'f', { folded: [fold('load', 1, 'inside')] })];
  assert.deepEqual(byLabel(records), { 'GET /a': 1, load: 1 });
  assert.deepEqual(ranked(records), [['f', 1, 1000]]);
  assert.deepEqual(ranked(records, { wantsLabel: (label) => label === 'load' }), [['f', 1, 1000]]);
});

test('a native call is a problem of its own only if it never returned', () => {
  const hang = (id, culprit, fields) =>
    judged(id, culprit, { trigger: 'hang', turn: 7, ...fields });
  const blocked = hang('r-1', 'a native call', { blocked: true, ms: 0, turnMs: 5000 });
  const returned = hang('r-2', 'readSync', { ms: 8000, turnMs: 8000 });
  assert.deepEqual(ranked([blocked]), [['a native call', 0, 5000]]);
  for (const order of orders([blocked, returned])) {
    assert.deepEqual(ranked(order), [['readSync', 0, 8000]]);
  }
});

test('start-up stalls and records that were asked for are not ranked', () => {
  const { problems, startups, requested } = run(Problems, [
    judged('r-1', 'load', { trigger: 'stall', startup: true }),
    judged('r-2', 'f', { trigger: 'manual' }),
  ]);
  assert.deepEqual([problems, startups, requested], [[], 1, 1]);
});

test('a problem survives a moved line, and says what it is peculiar to', () => {
  const seen = (minute, culprit, release, host, user = minute) =>
    judged(`r-${minute}`, culprit, { host, tags: { service: 'shop', release, user } });
  const { problems } = run(Problems, [
    seen(1, 'old, a.js:10', '1.0', 'a'),
    seen(9, 'old, a.js:12', '1.1', 'b'),
    seen(2, 'old, a.js:10', '1.0', 'b'),
    seen(7, 'new, a.js:50', '1.1', 'a'),
    seen(8, 'new, a.js:50', '1.1', 'b'),
    seen(6, '(anonymous), a.js:60', '1.1', 'b'),
    seen(5, '(anonymous), a.js:70', '1.1', 'b'),
  ]);
  assert.deepEqual(
    problems.map(({ culprit, only }) => [culprit, describeOnly(only)]),
    [
      ['old, a.js:12', ''],
      ['new, a.js:50', 'only in release=1.1'],
      ['(anonymous), a.js:60', ''],
      ['(anonymous), a.js:70', ''],
    ],
  );
});

test('past the limit on problems, the rest are one, and still add up', () => {
  const found = ranked(Array.from({ length: 5010 }, (_, i) => judged(`r-${i}`, `f${i}`)));
  assert.equal(found.length, 5001);
  assert.deepEqual(found[0], ['(others, past the limit of 5000 problems)', 10, 10_000]);
});

test('a chart of many events keeps a steady rate steady', () => {
  const chart = new TimeChart();
  for (let second = 0; second < 24_000; second++)
    chart.add(START + second * 1000, second < 12_000 ? 0 : 1);
  const columns = chart.columns(START, START + 24_000_000, 24);
  assert.deepEqual(columns.slice(0, 11), Array(11).fill(0));
  for (const sum of columns.slice(13)) assert.ok(Math.abs(sum - 1000) < 5, String(columns));
});

test('an id is found in what was pasted, with its relation to the record', () => {
  const trace = 'ab'.repeat(16);
  assert.equal(idIn(` "00-${trace.toUpperCase()}-${'cd'.repeat(8)}-01" `), trace);
  const { header } = judged('r-2', 'f', {
    http: { requestId: 'mine' },
    folded: [{ ...fold('GET /b', 2, 'limit', 'r-1'), ids: [[700, trace, 'theirs']] }],
    also: [{ trigger: 'slow', label: 'GET /c', ms: 600, requestId: 'old' }],
  });
  const relations = ['r-2', 'mine', trace, 'old', '700'].map((id) => findId(header, id)?.relation);
  assert.deepEqual(relations, ['own', 'own', 'limit', 'overlap', undefined]);
  assert.match(
    describeMatch(findId(header, 'theirs')),
    /^theirs is GET \/b \(700 ms\): rate-limited.*r-1/,
  );
});

/** Each side's weights by node, where a record's node is its culprit. */
function compared(...logs) {
  const sides = logs.map((records) => {
    const side = new Side();
    for (const { header, culprit } of records)
      side.add({ header, nodes: [culprit], weights: [header.ms] });
    return side;
  });
  const { per, before, after } = rates(...sides);
  const byNode = ({ nodes, weights }) =>
    Object.fromEntries(nodes.map((node, i) => [node, Number(weights[i].toFixed(6))]));
  return [per, byNode(before), byNode(after)];
}

test('rates count how often a route was slow, with its folded and rate-limited requests', () => {
  const before = [judged('r-1', 1, { route: route(1, 1000), folded: [] })];
  const after = [
    judged('s-1', 1, { route: route(6, 1200), folded: [fold('GET /a', 5, 'wait')] }),
    judged('s-2', 2, { trigger: 'counts', ms: 0, folded: [fold('GET /a', 4, 'limit', 's-1')] }),
  ];
  assert.deepEqual(compared(before, after), ['request', { 1: 1 }, { 1: 5, 2: 0 }]);
  assert.deepEqual(compared([judged('r-1', 1)], after), ['record', { 1: 1000 }, { 1: 1000, 2: 0 }]);
});

test("a route's rate does not change with another route's traffic", () => {
  const log = (run, traffic) =>
    Object.entries(traffic).map(([label, requests], i) =>
      judged(`${run}-${i + 1}`, label, {
        label,
        ms: requests,
        route: route(1, requests),
        folded: [],
      }),
    );
  const [, before, after] = compared(
    log('r', { 1: 1000, 2: 100 }),
    log('s', { 1: 500, 2: 300, 3: 200 }),
  );
  assert.deepEqual(before, { 1: 0.5, 2: 0.3 });
  assert.deepEqual(after, { 1: 0.5, 2: 0.3, 3: 0.2 });
});
