// Which waits held a request, the limit on their memory, and routes' totals, on made-up times.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Family, nearestOpen, runnersOf } = require('../../lib/recorder/requests/family');
const { Request } = require('../../lib/recorder/requests/request');
const { Routes } = require('../../lib/recorder/requests/routes');
const { Budget } = require('../../lib/recorder/requests/waits/budget');
const { Notebook } = require('../../lib/recorder/requests/waits/notebook');
const { storyOf, Wait } = require('../../lib/recorder/requests/waits/story');
const { Work } = require('../../lib/recorder/requests/work');
const { sum } = require('../support/log');

const at = (name) => ({ frames: name, site: name, near: false });

function wait(what, from, until, more) {
  return Object.assign(new Wait(null, what, from, until, until), more);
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
  const call = () => wait('http', 5, 800, { kind: 'connection', socket: mine });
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
  const notebook = new Notebook(100 * 256);
  const [loop, mixed] = [new Family(), new Family()];
  const stack = at('loop');
  for (let i = 0; i < 5000; i++) notebook.add(loop, wait('db', i * 3, i * 3 + 2, { stack }));
  assert.deepEqual([sum(loop.waits.map(({ count }) => count)), loop.coarse], [5000, false]);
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

test("what ran inside a tracked call is its own and its request's, and not its sibling's", () => {
  const [request, first, inner, second] = Array.from({ length: 4 }, (_, start) =>
    Object.assign(new Work(), { start }),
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
  inner.state = first.state = 'ended';
  assert.equal(nearestOpen(inner), request);
});

test("a route's totals are within 10% from 1,000 requests up, beside a far busier one", () => {
  const routes = new Routes(1 << 20);
  let labelled = 0;
  function serve(target, label, ms) {
    const weight = routes.weigh(new Request('GET', target));
    labelled += weight > 0;
    if (weight > 0) routes.add(label, ms, weight, false);
  }
  for (let i = 0; i < 300_000; i++) {
    serve(`/users/${i}?page=${i}`, 'users', i % 5 === 0 ? 90 : 2);
    if (i % 300 === 0) serve(`/orders/${i}`, 'orders', 10 + ((i / 300) % 27));
    if (i % 100 === 0)
      serve(`/blog/${i.toString(2).replaceAll('0', 'a').replaceAll('1', 'b')}`, 'blog', 5);
  }
  routes.add('orders', 812.4, 1, true);
  for (const [label, requests, typicalMs] of [
    ['users', 300_000, 2],
    ['orders', 1001, 23],
    ['blog', 3000, 5],
  ]) {
    const route = routes.of(label);
    assert.ok(Math.abs(route.requests / requests - 1) < 0.1, JSON.stringify(route));
    assert.ok(Math.abs(route.typicalMs / typicalMs - 1) < 0.1, JSON.stringify(route));
  }
  assert.deepEqual([routes.of('orders').slow, routes.of('orders').slowMs], [1, 812]);
  assert.ok(labelled < 15_000);
});
