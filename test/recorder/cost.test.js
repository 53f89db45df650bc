// What a fast request may cost, in counts: time cannot be tested on a shared machine.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Spells } = require('../../lib/recorder/requests/waits/spells');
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

test('requests that wait for a call, for less than the threshold, never turn a hook on', {
  skip,
}, async () => {
  const { result } = await scenario(async ({ wp, serve, request, sleep }) => {
    const { promiseHooks } = require('node:v8');
    const { createHook } = promiseHooks;
    let hooked = 0;
    promiseHooks.createHook = (hooks) => ++hooked && createHook(hooks);
    wp.start({ file: false, slowMs: 5000 });
    const upstream = await serve((req, res) => {
      wp.annotate(req, { slowMs: false });
      setTimeout(() => res.end(), Number(req.url.slice(1)));
    });
    const port = await serve((req, res) =>
      require('node:http').get(`http://127.0.0.1:${upstream}${req.url}`, (reply) =>
        reply.pipe(res),
      ),
    );
    await Promise.all([100, 200, 400].map((ms) => request(port, `GET /${ms}`)));
    const early = hooked;
    await wp.track('slow', () => sleep(300), { slowMs: 100 });
    return [early, hooked > 0];
  });
  assert.deepEqual(result, [0, true]);
});

test('in an outage few are watched, all are counted, and another label still gets its function', {
  skip,
}, async () => {
  const { result, records } = await scenario(async ({ wp, sleep }) => {
    const { Waits } = require('../../lib/recorder/requests/waits');
    const { watch } = Waits.prototype;
    let watched = 0;
    Waits.prototype.watch = function (...args) {
      watched++;
      return watch.apply(this, args);
    };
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
    watched = 0;
    await Promise.all([wave(1000), wp.track('cart', readCart)]);
    await wp.stop();
    return watched;
  });
  assert.ok(result > 0 && result < 100, `${result} were watched`);
  const orders = records.flatMap((record) => [
    ...(record.label === 'orders' ? [1] : []),
    ...(record.folded ?? []).filter(({ label }) => label === 'orders').map((one) => one.requests),
  ]);
  assert.equal(sum(orders), 1300);
  assert.ok(weight(recordFor(records, 'cart'), 'readCart') > 0);
});

test('an outage that goes on has a few watched in each round, and keeps its function', {
  skip,
}, async () => {
  const { result, records } = await scenario(async ({ wp, sleep }) => {
    const { Waits } = require('../../lib/recorder/requests/waits');
    const { watch } = Waits.prototype;
    const watchedAt = [];
    Waits.prototype.watch = function (work, time, round) {
      if (round) watchedAt.push(time);
      return watch.call(this, work, time, round);
    };
    wp.start({ slowMs: 100, stallMs: false, maxRecordsPerMinute: 1000 });
    async function listOrders() {
      await sleep(200);
    }
    const asked = [];
    // Into the second round.
    while (!(performance.now() > watchedAt[0] + 5500)) {
      for (let i = 0; i < 5; i++) asked.push(wp.track('orders', listOrders));
      await sleep(10);
    }
    await Promise.all(asked);
    await wp.stop();
    return { asked: asked.length, watchedAt };
  });
  const { asked, watchedAt } = result;
  assert.ok(watchedAt.length <= 24, `${watchedAt.length} were watched`);
  const slow = records.filter(({ label }) => label === 'orders');
  const late = slow.filter(({ since }) => since > watchedAt[0] + 3500);
  assert.ok(late.some((record) => weight(record, 'listOrders') > record.ms / 2));
  const folded = records.flatMap((record) => record.folded ?? []);
  assert.equal(slow.length + sum(folded.map(({ requests }) => requests)), asked);
});

test('hooks that listen on the off chance take their share, but far less where that would hear little', () => {
  /** In the last ten of twelve minutes. */
  function heardPerMs(eventsPerMs, vigilFloor) {
    const spells = new Spells({ active: true, guard: (fn) => fn, add() {} }, {});
    const { events } = spells;
    events.listen = () => Object.assign(events, { on: true });
    events.ignore = () => Object.assign(events, { on: false });
    spells.vigilFloor = vigilFloor;
    let heard = 0;
    for (let time = 2; time <= 720_000; time += 2) {
      for (let i = 0; events.on && i < 2 * eventsPerMs; i++) {
        spells.count();
        if (time > 120_000) heard++;
      }
      spells.tune(time);
    }
    return heard / 600_000;
  }
  const [modest, busy, urgent] = [heardPerMs(10, 0.4), heardPerMs(200, 0.4), heardPerMs(200, 0)];
  assert.ok(modest > 6 && urgent > 6 && busy > 0 && busy < 1.5, String([modest, busy, urgent]));
});
