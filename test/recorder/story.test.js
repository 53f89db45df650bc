// Which waits held a request, the limit on their memory, and routes' totals, on made-up times.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Family, nearestOpen, runnersOf } = require('../../lib/recorder/requests/family');
const { Routes } = require('../../lib/recorder/requests/routes');
const { Thresholds } = require('../../lib/recorder/requests/thresholds');
const { Budget } = require('../../lib/recorder/requests/waits/budget');
const { Call, Wait } = require('../../lib/recorder/requests/waits/call');
const { compact, sample } = require('../../lib/recorder/requests/waits/sample');
const { storyOf } = require('../../lib/recorder/requests/waits/story');
const { Work } = require('../../lib/recorder/requests/work');
const { sum } = require('../support/log');

const at = (name) => ({ frames: name, site: name, place: name, steps: [{ frame: name }] });

function call(what, start, role = 'call') {
  return Object.assign(new Call({ role, describe: () => what }, null), { start });
}

function wait(what, from, until, { role, ...more } = {}) {
  return Object.assign(new Wait(call(what, from, role)), { until, ...more });
}

/** Each wait of the story as `from-until what site`, with `ready` where that is earlier. */
function told(ended, open = [], outcome = {}) {
  const until = Math.max(...ended.map(({ until }) => until));
  const story = storyOf(ended, open, { since: 0, until, ranMs: 0, ...outcome }, () => {});
  return Array.from({ length: story.waits.length / 4 }, (_, i) => {
    const [from, ready, until, position] = story.waits.slice(i * 4);
    const { what, site, timedOut } = story.places[position] ?? {};
    return [
      `${from}-${ready < until ? `${ready}-` : ''}${until}`,
      what,
      site,
      timedOut && 'timed out',
    ]
      .filter(Boolean)
      .join(' ');
  });
}

test('of parallel branches, the one that finished last held the request', () => {
  assert.deepEqual(told([wait('a1', 0, 300), wait('b', 0, 500), wait('a2', 300, 800)]), [
    '0-300 a1',
    '300-800 a2',
  ]);
});

test('a call that nobody awaits is no wait and no time-out, whatever the status', () => {
  const real = () => [wait('db', 0, 700, { chain: at('list') })];
  for (const saysTimeOut of [false, true])
    assert.deepEqual(told(real(), [wait('audit', 1, 700)], { saysTimeOut }), ['0-700 db list']);
});

test('a time limit gives way to the call that it gave up on', () => {
  const limit = () => wait('timer', 0, 400, { role: 'timer', purpose: 'raises', ready: 400 });
  assert.deepEqual(told([limit()], [wait('db', 0, 400)]), ['0-400 db timed out']);
  assert.deepEqual(told([limit()]), ['0-400 timed out']);
});

test("a library's own timer is no wait, and an awaited one is", () => {
  const query = wait('db', 0, 100, { chain: at('list') });
  const timer = (more) => wait('timer', 100, 800, { role: 'timer', ready: 800, ...more });
  assert.deepEqual(told([query, timer({ purpose: 'background' })]), ['0-100 db list']);
  assert.deepEqual(told([query, timer({ chain: at('nap') })]), [
    '0-100 db list',
    '100-800 timer nap',
  ]);
});

test("connecting is taken out of a pool's wait", () => {
  const waits = [wait('pool', 0, 800, { role: 'pool' }), wait('dns', 0, 700, { role: 'connect' })];
  assert.deepEqual(told(waits), ['0-700 dns', '700-800 pool']);
});

test('a request is held by the loop only for a delay that matters', () => {
  assert.deepEqual(told([wait('db', 0, 800, { ready: 795 })]), ['0-800 db']);
  assert.deepEqual(told([wait('db', 0, 800, { ready: 500 })]), ['0-500-800 db']);
  assert.deepEqual(told([wait('db', 0, 20, { ready: 2 })]), ['0-2-20 db']);
});

test('sweeps 20 ms apart count every round of a loop, and find its time', () => {
  const family = new Family();
  for (let time = 1; time <= 3000; time++) {
    if (time % 3 === 1) {
      if (family.calls.length > 0) family.calls.at(-1).ended = true;
      family.calls.push(call('db', time));
    }
    if (time % 20 === 0) sample(family, time, time, 20, false);
    if (family.waits.length > 100) compact(family, 100);
  }
  family.calls[0].ended = true;
  sample(family, 3001, 3001, 20, true);
  assert.deepEqual([sum(family.waits.map(({ count }) => count)), family.coarse], [1000, false]);
  assert.equal(Math.round(sum(family.waits.map(({ from, until }) => until - from))), 3000);
});

/** Sweeps every 20 ms over calls of known starts and ends. Returns the story's `[ms, count]` by what. */
function swept(spans) {
  const family = new Family();
  const until = Math.max(...spans.map(([, end]) => end));
  const waiting = spans.toSorted(([a], [b]) => a.start - b.start);
  for (let time = 20; time < until + 20; time += 20) {
    while (waiting[0]?.[0].start <= time) family.calls.push(waiting.shift()[0]);
    for (const [call, end] of spans) call.ended = end <= time;
    sample(family, Math.min(time, until), time, 20, time >= until);
    if (family.waits.length > 128) compact(family, 128);
  }
  const { places } = storyOf(family.waits, [], { since: 0, until, ranMs: 0 }, () => {});
  return Object.fromEntries(places.map(({ what, ms, count }) => [what, [Math.round(ms), count]]));
}

test("a long loop of slower calls keeps all its time, beside a library's timers", () => {
  const rounds = Array.from({ length: 400 }, (_, i) => [call('db', 1 + i * 70), 71 + i * 70]);
  const timers = Array.from({ length: 20 }, (_, i) => {
    const subject = { _idleTimeout: 1000, hasRef: () => false };
    const timer = Object.assign(call('timer', 2 + i * 1000, 'timer'), { subject, detail() {} });
    return [timer, 1002 + i * 1000];
  });
  assert.deepEqual(swept([...rounds, ...timers]), { db: [28_000, 400] });
});

test('a loop that polls spends its time in the pauses, and not in the calls before them', () => {
  const spans = Array.from({ length: 150 }, (_, i) => {
    const subject = { _idleTimeout: 10, hasRef: () => true };
    const timer = Object.assign(call('timer', 2 + i * 11, 'timer'), { subject, detail() {} });
    return [
      [call('db', 1 + i * 11), 2 + i * 11],
      [timer, 12 + i * 11],
    ];
  });
  const { db, timer } = swept(spans.flat());
  assert.deepEqual([db[1], timer[1]], [150, 150]);
  assert.ok(Math.abs(timer[0] - 1500) <= 40 && Math.abs(db[0] - 150) <= 40, `${timer} and ${db}`);
});

test('a fan-out through a pool keeps its time and its counts', () => {
  // 300 branches each make three calls of 50 ms, through a pool of 10.
  const spans = Array.from({ length: 900 }, (_, i) => {
    const served = 1 + Math.floor(i / 10) * 50;
    return [
      [call('pool', i < 300 ? 1 : served - 1450, 'pool'), served],
      [call('db', served), served + 50],
    ];
  });
  const { pool, db } = swept(spans.flat());
  assert.equal(db[1], 900);
  assert.ok(pool[1] >= 890 && pool[0] > db[0], `${pool}`);
  assert.ok(Math.abs(pool[0] + db[0] - 4500) <= 20, `${pool} and ${db}`);
});

test("calls made at once count together, whether their own line or their await's is known", () => {
  const [called, awaited] = [3, 2].map((line) => ({ ...at('list'), place: `list ${line}` }));
  const calls = Array.from({ length: 30 }, (_, i) =>
    wait('db', 0, 10 * (i + 1), { chain: i < 10 ? called : awaited }),
  );
  calls.push(wait('db', -2, 0, { caller: called, count: 20 }));
  const { places } = storyOf(calls, [], { since: -2, until: 300, ranMs: 0 }, () => {});
  assert.deepEqual(
    places.map(({ count }) => count),
    [50],
  );
});

test('a request with too many different waits keeps the longest, and says so', () => {
  const family = new Family();
  family.addWait(wait('slow', -900, 0));
  for (let i = 0; i < 500; i++) family.addWait(wait(`db ${i}`, i * 3, i * 3 + 2));
  compact(family, 100);
  assert.deepEqual([family.waits[0].what, family.coarse], ['slow', true]);
  assert.ok(family.waits.length <= 100);
});

test('the budget keeps a reserve for old requests, and is earned back', () => {
  const budget = new Budget();
  const allowed = (time) => [budget.allows(time, false), budget.allows(time, true)];
  budget.spend(150);
  assert.deepEqual(allowed(0), [false, true]);
  budget.spend(51);
  assert.deepEqual(
    [allowed(0), allowed(1000), allowed(60_000)],
    [
      [false, false],
      [false, true],
      [true, true],
    ],
  );
});

test("what ran inside a tracked call is its own and its request's, and not its sibling's", () => {
  const [request, first, inner, second] = Array.from({ length: 4 }, (_, start) =>
    Object.assign(new Work(), { start, index: start }),
  );
  for (const [work, parent] of [
    [first, request],
    [inner, first],
    [second, request],
  ]) {
    Family.nest(work, parent);
    work.family.addRunner(work);
  }
  const starts = (work) => [...new Set(runnersOf(work).map(({ start }) => start))];
  assert.deepEqual([request, first, second].map(starts), [[0, 1, 2, 3], [1, 2], [3]]);
  inner.index = first.index = -1;
  assert.equal(nearestOpen(inner), request);
});

/** Serves requests as the workload does, with a label that takes 5 µs to work out. */
function routesServing(requests, gapMs) {
  const routes = new Routes(1 << 20);
  let labelled = 0;
  for (const [i, [label, ms]] of requests.entries()) {
    if (--routes.countdown > 0) continue;
    labelled++;
    routes.add(label, ms, routes.takeSample(), false);
    routes.pay(0.005, i * gapMs);
  }
  return { routes, labelled };
}

test("a busy server's totals are within 10% for labels that cost a fraction of its time", () => {
  const requests = Array.from({ length: 600_000 }, (_, i) =>
    i % 10 === 0 ? ['orders', 10 + ((i / 10) % 27)] : ['users', i % 7 === 0 ? 90 : 2],
  );
  const { routes, labelled } = routesServing(requests, 0.2);
  routes.add('orders', 812.4, 1, true);
  for (const [label, count, typicalMs] of [
    ['users', 540_000, 2],
    ['orders', 60_001, 23],
  ]) {
    const route = routes.of(label);
    assert.ok(Math.abs(route.requests / count - 1) < 0.1, JSON.stringify(route));
    assert.ok(Math.abs(route.typicalMs / typicalMs - 1) < 0.1, JSON.stringify(route));
  }
  assert.deepEqual([routes.of('orders').slow, routes.of('orders').slowMs], [1, 812]);
  assert.ok(labelled < 30_000, `${labelled} labels`);
});

test("a quiet server's totals are exact", () => {
  const requests = Array.from({ length: 5000 }, (_, i) => [i % 1000 === 0 ? 'rare' : 'usual', 3]);
  const { routes } = routesServing(requests, 20);
  assert.deepEqual([routes.of('rare').requests, routes.of('usual').requests], [5, 4995]);
});

/** Returns a function that serves one request, and says whether it was slow. */
function judging(settings) {
  const routes = new Routes(1 << 20);
  const thresholds = new Thresholds(settings, routes);
  return (label, ms, annotated) => {
    const work = Object.assign(new Work(label), { slowMs: annotated });
    const slowMs = thresholds.of(work);
    const slow = slowMs !== false && ms >= slowMs;
    thresholds.learn(work, routes.add(label, ms, 1, slow), ms, slow);
    return slow;
  };
}

const repeat = (count, fn) => Array.from({ length: count }, (_, i) => fn(i));

test("'auto' judges a route by its own times, and a lasting change stays slow", () => {
  const isSlow = judging({ slowMs: 'auto' });
  assert.ok(!repeat(100, (i) => isSlow('quick', 4 + (i % 3))).includes(true));
  assert.deepEqual([isSlow('quick', 90), isSlow('quick', 110)], [false, true]);
  assert.ok(!repeat(5000, () => isSlow('quick', 300)).includes(false));

  assert.ok(
    !repeat(100, (i) => isSlow('export', 1900 + i))
      .slice(5)
      .includes(true),
  );
  assert.deepEqual([isSlow('export', 3000), isSlow('export', 9000)], [false, true]);

  repeat(100, () => isSlow('middling', 300));
  assert.deepEqual([isSlow('middling', 450), isSlow('middling', 500)], [false, true]);
  assert.ok(repeat(3000, (i) => isSlow('creeping', 20 + i / 10)).at(-1));
});

test("a label's threshold wins over slowMs, and the application's over both", () => {
  const isSlow = judging({ slowMs: 500, slowMsByLabel: { export: 5000, health: false, cart: 50 } });
  assert.deepEqual(
    [isSlow('export', 4000), isSlow('health', 1e6), isSlow('cart', 60), isSlow('other', 600)],
    [false, false, true, true],
  );
  assert.deepEqual([isSlow('export', 200, 100), isSlow('cart', 60, false)], [true, false]);
});
