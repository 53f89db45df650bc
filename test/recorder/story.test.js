// Which waits held a request, the limit on their memory, and routes' totals, on made-up times.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Family, nearestOpen, runnersOf } = require('../../lib/recorder/requests/family');
const { Routes } = require('../../lib/recorder/requests/routes');
const { Thresholds } = require('../../lib/recorder/requests/thresholds');
const { Budget } = require('../../lib/recorder/requests/budget');
const { Patience } = require('../../lib/recorder/requests/patience');
const { Notebook } = require('../../lib/recorder/requests/waits/notebook');
const { storyOf } = require('../../lib/recorder/requests/waits/story');
const { Wait } = require('../../lib/recorder/requests/waits/wait');
const { Work } = require('../../lib/recorder/requests/work');
const { sum } = require('../support/log');

const at = (name) => ({ frames: name, site: name, near: false });

function wait(what, from, until, { kind = 'seen', socket, ...found } = {}) {
  return Object.assign(Wait.seen(null, what, from, until, found), { kind, socket });
}

/** Each wait of the story as `from-until what site`, with `ready` where that is earlier. */
function told(...waits) {
  const story = storyOf(
    waits.sort((a, b) => a.until - b.until),
    0,
  );
  return Array.from({ length: story.waits.length / 4 }, (_, i) => {
    const [from, ready, until, position] = story.waits.slice(i * 4);
    const { what, site } = story.places[position] ?? {};
    return [`${from}-${ready < until ? `${ready}-` : ''}${until}`, what, site]
      .filter(Boolean)
      .join(' ');
  });
}

test('of parallel branches, the one that finished last held the request', () => {
  assert.deepEqual(
    told(wait('a1', 0, 300), wait('b', 0, 500), wait('a2', 300, 800), wait('timer', 280, 301)),
    ['0-300 a1', '300-800 a2'],
  );
});

test('a stray timer after the last await is not what it waited for', () => {
  assert.deepEqual(told(wait('db', 0, 800, { stack: at('list') }), wait('timer', 300, 801)), [
    '0-800 db list',
  ]);
  assert.deepEqual(told(wait('db', 0, 100, { stack: at('list') }), wait('timer', 100, 800)), [
    '0-100 db list',
    '100-800 timer',
  ]);
});

test('an await covers the steps that a library took for it, and no earlier ones', () => {
  const query = wait('db', 790, 800, { stack: at('list'), awaitedAt: 100 });
  assert.deepEqual(told(wait('timer', 0, 100), wait('pool', 100, 790), query), [
    '0-100 timer',
    '100-790 pool list',
    '790-800 db list',
  ]);
});

test('an await that lasted while nothing woke the request still has its function', () => {
  const query = wait('db', 700, 800, { stack: at('list'), awaitedAt: 30, unseenAwait: true });
  assert.deepEqual(told(query), ['0-30', '30-700 list', '700-800 db list']);
});

test("a call's own connecting is taken out of it, and another call's is not", () => {
  const [mine, other] = [{}, {}];
  const call = () => wait('http', 5, 800, { kind: 'http', socket: mine });
  assert.deepEqual(
    told(wait('dns', 0, 700, { kind: 'connecting', socket: mine }), call()).filter(
      (one) => one !== '0-0 http',
    ),
    ['0-700 dns', '700-800 http'],
  );
  assert.deepEqual(told(wait('dns', 6, 700, { kind: 'connecting', socket: other }), call()), [
    '5-800 http',
  ]);
});

test('what came before anybody looked stays unknown', () => {
  assert.deepEqual(told(wait(undefined, 30, 800, { unseenStart: true, stack: at('lock') })), [
    '0-30',
    '30-800 lock',
  ]);
});

test('a request is held by the loop only for a delay that matters', () => {
  assert.deepEqual(told(wait('db', 0, 800, { ready: 795 })), ['0-800 db']);
  assert.deepEqual(told(wait('db', 0, 800, { ready: 500 })), ['0-500-800 db']);
  assert.deepEqual(told(wait('db', 0, 20, { ready: 2 })), ['0-2-20 db']);
});

test('a full notebook joins the rounds of a loop, and else keeps the longest and says so', () => {
  const notebook = new Notebook(100 * 400);
  const [loop, mixed] = [new Family(), new Family()];
  const stack = at('loop');
  for (let i = 0; i < 5000; i++) notebook.add(loop, wait('db', i * 3, i * 3 + 2, { stack }));
  assert.deepEqual([sum(loop.waits.map(({ found }) => found.count)), loop.coarse], [5000, false]);
  notebook.close(loop);
  notebook.add(mixed, wait('slow', -900, 0));
  for (let i = 0; i < 5000; i++) notebook.add(mixed, wait(`db ${i}`, i * 3, i * 3 + 2));
  assert.deepEqual([mixed.waits[0].what, mixed.coarse], ['slow', true]);
  assert.ok(loop.waits.length <= 100 && mixed.waits.length <= 100);
});

test('a budget is earned back at its share, and a debt is cut short', () => {
  const budget = new Budget(0.02, 20);
  budget.spend(1e6);
  assert.deepEqual(
    [0, 1000, 1500, 9000].map((time) => budget.level(time)),
    [-1, 0, 0.5, 1],
  );
});

test('a rationed budget earns its reserve back in full, the rest slowly, and all after a minute', () => {
  const budget = new Budget(0.001, 100);
  budget.spend(100);
  budget.ration(0.28, 0);
  assert.deepEqual(
    [14_000, 28_000, 60_000, 70_000].map((time) => budget.level(time).toFixed(3)),
    ['0.140', '0.280', '0.300', '0.400'],
  );
});

test('where requests take 100 to 300 ms, a quiet server watches all and a busy one next to none', () => {
  /** In the second of two minutes. */
  function watchedPerSecond(perSecond) {
    const patience = new Patience(true);
    patience.expect(500);
    let watched = 0;
    for (let i = 1; i <= 120 * perSecond; i++) {
      patience.fall((i * 1000) / perSecond, 1);
      if (100 + ((i * 37) % 201) < patience.oldMs) continue;
      patience.rise();
      if (i > 60 * perSecond) watched++;
    }
    assert.ok(patience.oldMs < 350);
    return watched / 60;
  }
  assert.equal(watchedPerSecond(30), 30);
  const busy = watchedPerSecond(500);
  assert.ok(busy > 0 && busy < 2, String(busy));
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
