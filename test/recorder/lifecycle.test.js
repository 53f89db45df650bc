// Starting and stopping, in every order and company: no crash, hang or leak.
// STRESS=1 runs the full counts, which CI does once.

const assert = require('node:assert/strict');
const { describe } = require('node:test');
const { badSystem } = require('../support/bad-system');
const { gauges, hasGauges } = require('../support/gauges');
const { weight } = require('../support/log');
const { scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const STRESS = Boolean(process.env.STRESS);
const timeout = 600_000;

/** Repeats `round`, and says what the process has gained since a warm-up. */
async function gains(kit, { round, count }) {
  const run = new Function(`return ${round}`)();
  const { allocatedBytes } = require(process.env.GAUGES);
  const entries = (folder) => kit.fs.readdirSync(`/proc/self/${folder}`).length;
  const ours = () =>
    kit.fs.readdirSync('/proc/self/task').filter((id) => {
      try {
        return /windowprof|ProfEvnt/.test(
          kit.fs.readFileSync(`/proc/self/task/${id}/comm`, 'utf8'),
        );
      } catch {
        return true; // It is just ending.
      }
    });
  const settle = async () => {
    await kit.until(() => ours().length === 0);
    global.gc();
    await kit.sleep(50);
    return { threads: entries('task'), descriptors: entries('fd'), bytes: allocatedBytes() };
  };
  for (let i = 0; i < count / 4; i++) await run(kit, i);
  const before = await settle();
  for (let i = 0; i < count; i++) await run(kit, i);
  const after = await settle();
  return Object.fromEntries(Object.keys(before).map((key) => [key, after[key] - before[key]]));
}

async function assertNoLeak(round, count) {
  const { result } = await scenario(gains, {
    data: { round: `${round}`, count },
    flags: ['--expose-gc'],
    env: gauges(),
    timeout,
  });
  assert.deepEqual([result.threads, result.descriptors], [0, 0]);
  // Node's own caches gain a few kB a round. A history alone takes megabytes.
  assert.ok(result.bytes / count < 32_000, `gained ${result.bytes} bytes in ${count} rounds`);
}

describe('leaks', { skip: !hasGauges }, () => {
  test('start and stop, again and again', () =>
    assertNoLeak(
      async ({ wp }, i) => {
        wp.start({ intervalMs: 1, attribute: i % 3 === 0, stallMs: false });
        if (i % 2) wp.track('job', () => wp.dump());
        if (i % 5 === 0) wp.pause();
        await wp.stop();
      },
      STRESS ? 1000 : 40,
    ));

  test('workers that alone load the addon, terminated at random moments', () =>
    assertNoLeak(
      async ({ worker, once, sleep }, i) => {
        const thread = worker(async ({ wp, spin }, n) => {
          require('node:worker_threads').parentPort.postMessage('starting');
          for (;;) {
            wp.start({ intervalMs: 1, attribute: n % 2 === 0, stallMs: 5, hangMs: 10, slowMs: 1 });
            wp.on('record', () => {});
            wp.on('warning', () => {});
            wp.track('job', () => spin(n % 4 === 0 ? 1e6 : 3));
            await wp.dump();
            await wp.stop();
          }
        }, i);
        await once(thread, 'message');
        await sleep((i * 37) % 90);
        await thread.terminate();
      },
      STRESS ? 200 : 12,
    ));
});

test('16 profiled workers at once', async () => {
  const { records } = await scenario(
    async ({ worker, once }) => {
      const work = async ({ wp, spin, sleep }) => {
        wp.start({ stallMs: false, hangMs: false, attribute: true });
        const busy = () => spin(30);
        const sampled = async () =>
          JSON.stringify(await wp.capture({ lastMs: 60_000 })).includes('busy');
        wp.on('warning', () => {});
        do await sleep(1, wp.track('job', busy, { slowMs: false }));
        while (!(await sampled()));
        await wp.dump({ lastMs: 60_000 });
      };
      await Promise.all(Array.from({ length: 16 }, () => once(worker(work), 'exit')));
    },
    { timeout },
  );
  assert.equal(new Set(records.map(({ thread }) => thread)).size, 16);
  assert.ok(records.every((record) => weight(record, 'busy') > 0));
});

test('children can be spawned at a 1 ms interval', async () => {
  const { result } = await scenario(async ({ wp }) => {
    const { execFile, execFileSync } = require('node:child_process');
    const ballast = Buffer.alloc(200 << 20, 1); // A large process is slow to fork.
    wp.start({ intervalMs: 1, file: false });
    let output = '';
    for (let i = 0; i < 10; i++) {
      output += execFileSync('printf', ['a']);
      output += (await require('node:util').promisify(execFile)('printf', ['b'])).stdout;
    }
    return output + ballast[0];
  });
  assert.equal(result, `${'ab'.repeat(10)}1`);
});

test('at the limit of threads, resume() warns and start() throws, and both work again later', {
  skip: process.platform !== 'linux',
}, async () => {
  const { result } = await scenario(
    async ({ wp, fs, spin, until }) => {
      const seen = [];
      wp.on('warning', ({ code }) => seen.push(code));
      wp.start({ file: false, stallMs: false });
      wp.pause();
      fs.writeFileSync('crowded', '');
      wp.resume();
      await until(() => seen.length > 0);
      fs.rmSync('crowded');
      wp.resume();
      await until(async () => (await wp.capture({ since: spin(30).since })).spent.js > 0);
      await wp.stop();
      fs.writeFileSync('crowded', '');
      try {
        wp.start({ file: false });
      } catch ({ code }) {
        seen.push(code);
      }
      fs.rmSync('crowded');
      wp.start({ file: false });
      return seen;
    },
    { env: badSystem() },
  );
  assert.deepEqual(result, ['WINDOWPROF_SAMPLER_STOPPED', 'EAGAIN']);
});

test('rotating among major collections of generated code', async () => {
  const { result } = await scenario(
    async ({ wp, spin }, rounds) => {
      wp.start({ intervalMs: 1, file: false });
      for (let i = 0; i < rounds; i++) {
        new Function('spin', `return function made${i}() { return [spin(2)]; }`)(spin)();
        const captured = wp.capture({ lastMs: 5 });
        global.gc();
        await captured;
      }
      return wp.stats();
    },
    { data: STRESS ? 500 : 60, flags: ['--expose-gc'], timeout },
  );
  assert.ok(result.samples > 60 && result.dropped === 0);
});

test("renewing V8's profiler keeps the history, and samples on", async () => {
  const { result } = await scenario(async ({ spin, sleep }) => {
    const { addon } = require('../../lib/recorder/engine/binary');
    const { Listeners } = require('../../lib/recorder/engine/listeners');
    const { checkOptions } = require('../../lib/recorder/options');
    const { Recorder } = require('../../lib/recorder/engine/recorder');
    const recorder = new Recorder(checkOptions({ file: false, attribute: false }), new Listeners());
    const before = () => spin(100);
    const after = () => spin(100);
    const { since } = before();
    await sleep(1);
    addon.renew(recorder.handle);
    const { until } = after();
    const { record } = await new Promise((resolve) =>
      recorder.capture({ trigger: 'manual', since, until }, resolve),
    );
    return { record: JSON.parse(record), restarts: recorder.close().samplerRestarts };
  });
  assert.equal(result.restarts, 1);
  onWeight(() =>
    assert.ok(weight(result.record, 'before') > 0 && weight(result.record, 'after') > 0),
  );
});
