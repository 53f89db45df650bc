// Holding, folding, limits and counts, on a made-up clock.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { detailsOf } = require('../../lib/recorder/engine/details');
const { Incidents } = require('../../lib/recorder/triggers/incidents');
const { madeUpClock } = require('../support/clock');
const { sum } = require('../support/log');

function incidents(maxRecordsPerMinute = 60) {
  const clock = madeUpClock();
  const logged = [];
  const turns = [];
  const around = {
    beforeRelease: () => turns,
    log({ trigger, since, until, details }, onId) {
      const { json } = detailsOf(details, {}, 512 * 1024);
      assert.ok(json.replace(/[ ;]/g, '\\uXXXX').length < 60_000);
      logged.push({ trigger, ms: until - since, ...JSON.parse(json) });
      onId?.(`r-${logged.length}`);
    },
    hold() {},
    count() {},
    routeOf() {},
    isStartUp: () => false,
  };
  const subject = new Incidents({ maxRecordsPerMinute, stallMs: 200 }, around, clock);
  /** A request that has just ended. `ran` and `waited` are its own time and its time at `site`. */
  function slow(ms, label, { ran, waited, site = 'a', http, ago = 0, parent = null } = {}) {
    const work = {};
    const until = clock.time - ago;
    subject.add({
      ...{ label, since: until - ms, until, work, parent, http },
      ran:
        ran === undefined && waited === undefined ? undefined : () => ({ own: [], ms: ran ?? 0 }),
      story:
        waited === undefined
          ? undefined
          : () => ({ waitedMs: waited, places: [{ what: 'db', site, wait: {} }] }),
    });
    return work;
  }
  /** A long turn that has just ended. Returns a function that reports it as a stall. */
  function turn(ms, more) {
    const long = { turn: turns.length + 1, since: clock.time - ms, until: clock.time };
    turns.push({ ...long, requests: 1, longestGapMs: ms, ...more });
    return () => subject.add({ ...long, turnMs: ms });
  }
  const outline = () => {
    subject.flush();
    return logged.map(({ trigger, label, ms, folded }) =>
      [
        label ?? trigger,
        ms,
        ...folded.map((one) => `${one.requests} ${one.label} ${one.relation}`),
      ].join(', '),
    );
  };
  return { slow, turn, outline, clock, logged, subject };
}

const counted = (logged, key) =>
  sum(
    logged.flatMap((record) => [
      record.trigger === 'slow' ? { requests: 1, ms: record.ms }[key] : 0,
      ...record.folded.map((entry) => entry[key]),
    ]),
  );

test('a trigger is held for 100 ms, and while more arrive for at most 1 s', () => {
  const { slow, clock, logged } = incidents();
  slow(500, 'a');
  clock.pass(99);
  assert.equal(logged.length, 0);
  clock.pass(1);
  assert.equal(logged.length, 1);
  for (let i = 0; i < 20; i++) {
    assert.equal(logged.length, 1);
    slow(2000, 'a');
    clock.pass(50);
  }
  assert.deepEqual([logged.length, logged[1].suppressed], [2, 19]);
});

test('one label that waits at one site folds, and overlap alone does not', () => {
  const { slow, outline } = incidents();
  slow(3000, 'poll', { waited: 2990 });
  slow(900, 'orders', { waited: 890 });
  slow(800, 'orders', { waited: 790 });
  slow(700, 'orders', { waited: 690, site: 'b' });
  slow(650, 'orders', { ran: 640 });
  slow(600, 'report', { ran: 590 });
  assert.deepEqual(outline(), [
    'poll, 3000',
    'orders, 900, 1 orders wait',
    'orders, 700',
    'orders, 650',
    'report, 600',
  ]);
});

test('all whom a turn blocked share a record, and also has room for a rare label', () => {
  const { slow, turn, outline, logged } = incidents();
  turn(600)();
  for (let i = 0; i < 80; i++) slow(620 + i, 'noisy', { waited: 20 });
  slow(610, 'rare', { waited: 5 });
  slow(5000, 'poll', { waited: 5000 });
  assert.deepEqual(outline(), ['poll, 5000', 'noisy, 699, 79 noisy turn, 1 rare turn']);
  const { also, suppressed } = logged[1];
  assert.deepEqual([also.length, also[0].ms, suppressed], [20, 698, 81]);
  assert.ok(also.some(({ label }) => label === 'rare'));
});

test('whoever held the turn has a record, beside one for those it kept waiting', () => {
  const { slow, turn, outline } = incidents();
  turn(605)();
  slow(600, 'report', { ran: 600 });
  slow(900, 'cart', { waited: 300 });
  slow(700, 'home', { waited: 100 });
  assert.deepEqual(outline(), ['cart, 900, 1 home turn', 'report, 600']);
});

for (const ran of [600, undefined]) {
  test(`no time is in two records, however late the stall comes (attribution: ${Boolean(ran)})`, () => {
    const { slow, turn, outline, clock, subject } = incidents();
    const late = turn(605);
    slow(600, 'a', { ran });
    clock.pass(1000);
    late();
    turn(700)();
    slow(600, 'b', { ran });
    clock.pass(2000);
    turn(1500)();
    slow(600, 'c', { ran, ago: 600 });
    slow(600, 'd', { ran });
    assert.deepEqual(outline(), ['a, 600', 'b, 600', 'stall, 300', 'c, 600', 'd, 600']);
    assert.equal(subject.suppressed, 2);
  });
}

test("a request's record covers its own stall, and not a neighbour's during its wait", () => {
  const { slow, turn, outline, clock } = incidents();
  turn(300)();
  clock.time += 900;
  turn(400)();
  slow(1300, 'orders', { ran: 400, waited: 900 });
  assert.deepEqual(outline(), ['orders, 1300', 'stall, 300']);
});

test('a stall that is much longer than its victims leads them, and tells of a crowd', () => {
  const { slow, turn, outline, logged } = incidents();
  turn(750, { requests: 150, longestGapMs: 6 })();
  slow(500, 'cart', { waited: 0 });
  assert.deepEqual(outline(), ['stall, 750, 1 cart turn']);
  assert.deepEqual(logged[0].load, { requests: 150, typicalMs: 5, longestMs: 6 });
});

test('a tracked call folds into the request that it took most of', () => {
  const { slow, outline } = incidents();
  const parent = slow(2000, 'request', { waited: 2000 });
  slow(1400, 'most', { waited: 1400, parent, ago: 600 });
  slow(600, 'part', { waited: 600, parent });
  assert.deepEqual(outline(), ['request, 2000, 1 most inside', 'part, 600']);
});

test('a noisy route hides neither a rare one nor a stall, and the limit renews', () => {
  const { slow, turn, clock, logged } = incidents(10);
  for (let i = 0; i < 40; i++) {
    slow(100, 'noisy');
    clock.pass(200);
  }
  slow(900, 'noisy');
  slow(100, 'rare');
  clock.pass(1000);
  turn(300)();
  clock.pass(60_000);
  slow(100, 'noisy');
  clock.pass(100);
  const records = logged.filter(({ trigger }) => trigger !== 'counts');
  assert.deepEqual(
    records.map(({ label }) => label),
    [...Array(8).fill('noisy'), 'rare', undefined, 'noisy'],
  );
  const refused = logged.flatMap(({ folded = [] }) => folded);
  const total = (list, key) => list.reduce((sum, one) => sum + (one[key] ?? 0), 0);
  assert.deepEqual(
    [total(logged, 'suppressed'), total(refused, 'requests'), total(refused, 'ms')],
    [33, 33, 4100],
  );
  for (const { label, relation, like } of refused)
    assert.deepEqual([label, relation, like], ['noisy', 'limit', 'r-8']);
});

test('refused requests that no record comes to count get a counts record', () => {
  const { slow, clock, logged } = incidents(1);
  for (let i = 0; i < 3; i++) {
    slow(100, 'a');
    clock.pass(200);
  }
  clock.pass(60_000);
  assert.deepEqual(
    logged.map(({ trigger, folded }) => [trigger, folded[0]?.requests]),
    [
      ['slow', undefined],
      ['counts', 2],
    ],
  );
});

test('the ids of 500 requests fit in one record', () => {
  const { slow, subject, logged } = incidents();
  const http = (i) => ({
    traceId: String(i).padStart(32, 'a'),
    requestId: String(i).padStart(36, 'b'),
  });
  for (let i = 0; i < 1500; i++) slow(700, 'a', { waited: 700, http: http(i) });
  subject.flush();
  assert.deepEqual([logged.length, logged[0].folded[0].requests], [1, 1499]);
  assert.ok(logged[0].folded[0].ids.length >= 500);
});

test('under any storm the output is bounded, and every request is counted once', () => {
  const { slow, turn, clock, logged, subject } = incidents(30);
  let seed = 7;
  const draw = (below) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % below;
  };
  let requests = 0;
  let waited = 0;
  for (let i = 0; i < 30_000; i++) {
    const ms = draw(500);
    if (draw(1000) === 0) {
      turn(200 + ms)();
    } else {
      slow(ms, `route ${draw(500)}`, [{ ran: ms }, { waited: ms }, { waited: 0 }][draw(3)]);
      requests++;
      waited += ms;
    }
    if (i > 10_000) clock.pass(draw(2));
  }
  subject.flush();
  const records = logged.filter(({ trigger }) => trigger !== 'counts').length;
  assert.ok(records <= 60 && logged.length <= 70);
  assert.equal(records + subject.suppressed, 30_000);
  assert.equal(sum(logged.map(({ suppressed = 0 }) => suppressed)), subject.suppressed);
  assert.deepEqual([counted(logged, 'requests'), counted(logged, 'ms')], [requests, waited]);
});
