// What a fast request may cost, in counts: time cannot be tested on a shared machine.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { sum, weight } = require('../support/log');
const { recordFor, scenario } = require('../support/scenario');

const skip = Number.parseInt(process.versions.node, 10) < 24;

const MOST_BYTES = 850;

/** Announces requests as Node does, so that nothing but the recorder runs for them. */
async function fastRequests({ wp }, count) {
  const { channel } = require('node:diagnostics_channel');
  const { addon } = require('../../lib/recorder/engine/binary');
  let nativeCalls = 0;
  for (const [name, fn] of Object.entries(addon)) {
    if (typeof fn === 'function') addon[name] = (...args) => ++nativeCalls && fn(...args);
  }
  wp.start({ file: false, stallMs: false });
  const [start, finish] = ['request.start', 'response.finish'].map((name) =>
    channel(`http.server.${name}`),
  );
  const exchange = {
    request: { method: 'GET', url: '/users/42', headers: {} },
    response: { getHeader() {} },
    socket: {},
  };
  function serve(count) {
    for (let i = 0; i < count; i++) {
      start.publish(exchange);
      finish.publish(exchange);
    }
  }
  serve(300_000);
  global.gc();
  const before = { nativeCalls, bytes: process.memoryUsage().heapUsed };
  serve(count);
  return {
    nativeCalls: nativeCalls - before.nativeCalls,
    bytes: process.memoryUsage().heapUsed - before.bytes,
  };
}

test(`a fast request makes no native call, and allocates at most ${MOST_BYTES} bytes`, {
  skip,
}, async () => {
  const count = 20_000;
  const flags = ['--expose-gc', '--min-semi-space-size=64', '--max-semi-space-size=64'];
  const { result } = await scenario(fastRequests, { data: count, flags });
  // A few stand for the rest in their route's totals, and those are given a label.
  assert.ok(result.nativeCalls < count / 100, `${result.nativeCalls} calls`);
  assert.ok(
    result.bytes > 0 && result.bytes / count <= MOST_BYTES,
    `${result.bytes / count} bytes`,
  );
});

test('slow requests that calls, timers and the thread pool explain never turn a promise hook on', {
  skip,
}, async () => {
  const { result, records } = await scenario(async ({ wp, serve, request, sleep }) => {
    const { promiseHooks } = require('node:v8');
    const { createHook } = promiseHooks;
    let hooked = 0;
    promiseHooks.createHook = (hooks) => ++hooked && createHook(hooks);
    const world = require('./outside').outside();
    const upstream = `http://127.0.0.1:${(await world.services()).http}`;
    await (await fetch(`${upstream}/0`)).text();
    wp.start({ slowMs: 200, stallMs: false });
    const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
    const handlers = {
      call: async () => void (await (await fetch(`${upstream}/400`)).text()),
      timer: async () => void (await sleep(400)),
      async pool() {
        for (const end = Date.now() + 400; Date.now() < end; )
          await pbkdf2('a', 'b', 2e5, 8, 'sha512');
      },
    };
    const port = await serve((req, res) => handlers[req.url.slice(1)]().then(() => res.end()));
    for (let i = 0; i < 3; i++)
      await Promise.all(Object.keys(handlers).map((name) => request(port, `GET /${name}`)));
    world.close();
    const early = hooked;
    const lock = sleep(400);
    await wp.track('lock', () => lock);
    return [early, hooked > 0];
  });
  assert.deepEqual(result, [0, true]);
  for (const name of ['call', 'timer', 'pool'])
    assert.ok(weight(recordFor(records, `GET /${name}`), name) > 0, name);
});

test('in an outage few stacks are taken, all are counted, and another label still gets its function', {
  skip,
}, async () => {
  const { result, records } = await scenario(async ({ wp, sleep }) => {
    const stacks = require('../../lib/recorder/host/stacks');
    const { callSites } = stacks;
    let taken = 0;
    stacks.callSites = () => ++taken && callSites();
    wp.start({ slowMs: 100, stallMs: false });
    async function listOrders() {
      await sleep(200);
    }
    async function readCart() {
      await sleep(300);
    }
    const wave = (count) =>
      Promise.all(Array.from({ length: count }, () => wp.track('orders', listOrders)));
    await wave(300);
    await sleep(200);
    await Promise.all([wave(1000), wp.track('cart', readCart)]);
    await wp.stop();
    return taken;
  });
  assert.ok(result > 0 && result < 100, `${result} were taken`);
  const orders = records.flatMap((record) => [
    ...(record.label === 'orders' ? [1] : []),
    ...(record.folded ?? []).filter(({ label }) => label === 'orders').map((one) => one.requests),
  ]);
  assert.equal(sum(orders), 1300);
  assert.ok(weight(recordFor(records, 'orders'), 'listOrders') > 0);
  assert.ok(weight(recordFor(records, 'cart'), 'readCart') > 0);
});

test("one track()'s low threshold makes no later request old", { skip }, async () => {
  const { result } = await scenario(async ({ wp, sleep }) => {
    const stacks = require('../../lib/recorder/host/stacks');
    const { sitesAwaiting } = stacks;
    let read = 0;
    stacks.sitesAwaiting = (...args) => ++read && sitesAwaiting(...args);
    wp.start({ file: false, slowMs: 60_000 });
    await wp.track('picky', () => sleep(150), { slowMs: 5 });
    const during = read;
    await wp.track('usual', () => sleep(150));
    return [during > 0, read - during];
  });
  assert.deepEqual(result, [true, 0]);
});
