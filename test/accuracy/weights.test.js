// Weights against time that the scenario itself measured.

const assert = require('node:assert/strict');
const { gauges, hasGauges } = require('../support/gauges');
const { checkRecord, weight } = require('../support/log');
const { assertNear, assertWeighs, recordFor, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

test('the middle of three phases of one turn holds itself, and reads the same later', async () => {
  const { result } = await scenario(async ({ wp, spin, sleep }) => {
    wp.start({ file: false });
    const first = () => spin(300);
    const middle = () => spin(300);
    const last = () => spin(300);
    first();
    const measured = middle();
    const window = { since: measured.since, until: measured.until };
    const early = wp.capture(window);
    last();
    await sleep(1200);
    return { measured, early: await early, late: await wp.capture(window) };
  });
  const { measured, early, late } = result;
  assertWeighs(checkRecord(early), ['middle'], measured);
  onWeight(() => assert.ok(weight(early, 'first') + weight(early, 'last') <= 30));
  assert.deepEqual(
    [late.stacks, late.timeline, late.spent],
    [early.stacks, early.timeline, early.spent],
  );
});

async function bursts({ wp, spin, sleep }) {
  wp.start({ file: false });
  const burst = () => spin(1.5);
  await sleep(50);
  const since = performance.now();
  const busyBefore = performance.eventLoopUtilization().active;
  let total = 0;
  for (let i = 0; i < 250; i++) {
    await sleep(10 + ((i * 7) % 21));
    total += burst().ms;
  }
  const busy = performance.eventLoopUtilization().active - busyBefore;
  return { total, busy, record: await wp.capture({ since }) };
}

for (const [where, command] of [
  ['', [process.execPath]],
  [' on one core', ['taskset', '-c', '0', process.execPath]],
]) {
  const skip = command.length > 1 && process.platform !== 'linux';
  test(`short bursts weigh their true total${where}`, { skip }, async () => {
    const { total, busy, record } = (await scenario(bursts, { command })).result;
    assertNear(weight(record, 'burst'), total, total * 0.2);
    assertNear(record.ms - record.spent.idle, busy, busy * 0.05, 'the busy time');
  });
}

test('work that repeats every 10 ms is not always caught at the same point', async () => {
  const { result } = await scenario(
    async ({ wp }) => {
      wp.start({ file: false, stallMs: false, hangMs: false });
      const runUntil = (end) => {
        const start = performance.now();
        while (performance.now() < end);
        return performance.now() - start;
      };
      const head = (period) => runUntil(period + 4);
      const tail = (period) => runUntil(period + 10);
      const windows = Array.from({ length: 11 }, () => {
        const since = performance.now();
        let headMs = 0;
        for (let period = since; period < since + 200; period += 10) {
          headMs += head(period);
          tail(period);
        }
        return { headMs, record: wp.capture({ since, until: performance.now() }) };
      });
      for (const window of windows) window.record = await window.record;
      return windows;
    },
    { flags: ['--no-opt', '--no-maglev'] },
  );
  const missed = result.map(({ headMs, record }) => Math.abs(weight(record, 'head') - headMs));
  const median = missed.sort((a, b) => a - b)[5];
  onWeight(() => assert.ok(median < 40, `off by ${missed} ms in 200`));
});

test('a deoptimization storm does not inflate a weight, and is listed', async () => {
  const { result } = await scenario(
    async ({ wp, spin }) => {
      wp.start({ file: false });
      const storm = new Function(`
        const until = performance.now() + 20;
        let deopts = 0;
        while (performance.now() < until) {
          const victim = new Function('x', 'return function victim(x) { return x + ' + Math.random() + '; }')();
          %PrepareFunctionForOptimization(victim);
          victim(1); victim(2);
          %OptimizeFunctionOnNextCall(victim);
          victim(3); victim('now a string');
          deopts++;
        }
        return deopts;`);
      const calm = () => spin(20);
      const since = performance.now();
      const measured = { ms: 0, stolen: 0, deopts: 0 };
      for (let i = 0; i < 40; i++) {
        measured.deopts += storm();
        const { ms, stolen } = calm();
        measured.ms += ms;
        measured.stolen += stolen;
      }
      return { measured, record: await wp.capture({ since }) };
    },
    { flags: ['--allow-natives-syntax'] },
  );
  const { measured, record } = result;
  onWeight(() => assert.ok(measured.deopts > 200, 'more deoptimizations than ticks'));
  assertWeighs(record, ['calm'], measured, measured.ms * 0.15);
  assert.ok(
    record.deopts.some(({ frame, reason }) => frame.startsWith('victim') && reason.length > 0),
  );
  onWeight(() => assert.ok(record.spent.compile > 0));
});

test('a request that waits and then computes shows both, and a fast one shows nothing', async () => {
  const { result, records } = await scenario(async ({ wp, spin, sleep, serve, request }) => {
    const measured = {};
    const render = () => spin(300);
    const port = await serve(async (req, res) => {
      if (req.url === '/slow') {
        const before = performance.eventLoopUtilization().idle;
        await sleep(100);
        measured.waited = performance.eventLoopUtilization().idle - before;
        measured.work = render();
      }
      res.end();
    });
    wp.start({ slowMs: 390, stallMs: false });
    await request(port, 'GET /fast');
    await request(port, 'GET /slow');
    await wp.stop();
    return measured;
  });
  assert.deepEqual(
    records.map(({ label }) => label),
    ['GET /slow'],
  );
  assertWeighs(records[0], ['render'], result.work);
  assertNear(weight(records[0], '(idle)'), result.waited, 15);
});

test('no tick is lost across many rotations', { skip: !hasGauges }, async () => {
  const { result } = await scenario(
    async ({ wp, spin }) => {
      const { ticksTaken } = require(process.env.GAUGES);
      wp.start({ file: false, stallMs: false });
      const even = () => spin(50);
      const odd = () => spin(50);
      const since = performance.now();
      const measured = { ms: 0, stolen: 0 };
      for (let i = 0; i < 20 || ticksTaken() < 100; i++) {
        wp.dump({ lastMs: 1 });
        const { ms, stolen } = i % 2 ? odd() : even();
        measured.ms += i % 2 ? ms : 0;
        measured.stolen += stolen;
      }
      wp.pause();
      const record = await wp.capture({ since });
      return { measured, record, samples: wp.stats().samples, taken: ticksTaken() };
    },
    // Without optimized code there are no deoptimizations, whose samples are not ticks.
    { env: gauges(), flags: ['--no-opt', '--no-maglev'] },
  );
  const { measured, record, samples, taken } = result;
  // The ticks at the very start and end may not count, nor one where V8 cannot walk the stack.
  assertNear(samples, taken, 4, 'the number of samples');
  assertWeighs(record, ['odd'], measured, 60);
});

test('an idle process logs nothing and stays idle', async () => {
  const { result, records } = await scenario(async ({ wp, sleep }) => {
    wp.start();
    await sleep(100);
    const before = performance.eventLoopUtilization();
    await sleep(2500);
    return performance.eventLoopUtilization(before).utilization;
  });
  onWeight(() => assert.ok(result < 0.02, `utilization ${result}`));
  assert.deepEqual(records, []);
});

test('paused time is unsampled, and triggers nothing', async () => {
  const { result, records } = await scenario(async ({ wp, spin, sleep }) => {
    wp.start({ slowMs: 50 });
    await sleep(10);
    const since = performance.now();
    wp.pause();
    wp.pause();
    const hidden = () => spin(250);
    const paused = wp.track('paused', hidden);
    const meanwhile = await wp.capture({ since: paused.since, until: paused.until });
    wp.resume();
    wp.resume();
    const shown = () => spin(100);
    const measured = shown();
    return { paused, meanwhile, measured, record: await wp.capture({ since }) };
  });
  assert.equal(result.meanwhile.spent.unsampled, result.meanwhile.ms);
  assert.equal(weight(result.record, 'hidden'), 0);
  assert.ok(weight(result.record, '(unsampled)') >= Math.floor(result.paused.ms));
  assertWeighs(result.record, ['shown'], result.measured);
  assert.deepEqual(
    records.filter(({ trigger, ms }) => trigger === 'slow' || ms > result.paused.ms),
    [],
  );
});

test('a worker has a profiler of its own, from before its loop starts', async () => {
  const { result, records } = await scenario(async ({ wp, worker, once }) => {
    wp.start({ stallMs: false });
    const thread = worker(async ({ wp: own, spin }) => {
      own.start({ stallMs: false });
      const inWorker = () => spin(200);
      const measured = inWorker();
      await own.dump({ since: measured.since, label: 'worker' });
      return measured;
    });
    const [measured] = await once(thread, 'message');
    await wp.dump({ label: 'main' });
    return measured;
  });
  assertWeighs(recordFor(records, 'worker'), ['inWorker'], result);
  assert.equal(recordFor(records, 'worker').thread, 1);
  assert.equal(weight(recordFor(records, 'main'), 'inWorker'), 0);
});

test('regular expressions, WebAssembly, native calls and collections are told apart', async () => {
  const { result } = await scenario(
    async ({ wp }) => {
      const { pbkdf2Sync } = require('node:crypto');
      // (func (export "count") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
      const bytes = Buffer.from(
        '0061736d0100000001050160017f000302010007090105636f756e7400000a10010e000340200041016b22000d000b0b',
        'hex',
      );
      const { count } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
      const kept = Array.from({ length: 300_000 }, (_, i) => ({ i }));
      const works = {
        regexp: () => /^(a+)+$/.test(`${'a'.repeat(20)}b`),
        wasm: () => count(20_000_000),
        native: () => pbkdf2Sync('a', 'b', 20_000, 32, 'sha256'),
        gc: () => global.gc(),
      };
      wp.start({ file: false });
      const out = { kept: kept.length };
      for (const [name, work] of Object.entries(works)) {
        work();
        const since = performance.now();
        while (performance.now() - since < 250) work();
        out[name] = await wp.capture({ since });
      }
      return out;
    },
    { flags: ['--expose-gc'] },
  );
  const mostly = (record, ms) =>
    onWeight(() =>
      assert.ok(ms > (record.ms - record.spent.unsampled) / 2, JSON.stringify(record)),
    );
  const leaves = (record, pattern) => ({
    stacks: record.stacks.filter(({ frames }) => pattern.test(frames.at(-1))),
  });
  mostly(result.regexp, weight(result.regexp, 'RegExp: ^(…+)+$'));
  mostly(result.wasm, weight(leaves(result.wasm, /wasm:\/\//)));
  mostly(result.native, result.native.spent.native);
  mostly(result.gc, result.gc.spent.gc);
});

test('a stack deeper than V8 keeps is marked, and keeps its leaf', async () => {
  const { result } = await scenario(async ({ wp, spin }) => {
    wp.start({ file: false });
    const direct = (depth) => (depth ? { ...direct(depth - 1) } : spin(100));
    const mapped = (depth) => (depth ? [depth - 1].map(mapped)[0] : spin(100));
    const windows = [direct(1000), mapped(1000), direct(40)];
    return Promise.all(windows.map(({ since, until }) => wp.capture({ since, until })));
  });
  const heaviest = result.map(
    ({ stacks }) => stacks.find(({ frames }) => frames.length > 30).frames,
  );
  assert.deepEqual(
    heaviest.map((frames) => frames[1] === '(truncated)'),
    [true, true, false],
  );
});
