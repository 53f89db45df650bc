// Whose work it is, and that following requests and their waits changes nothing for the host.

const assert = require('node:assert/strict');
const { explain } = require('../..');
const { weight } = require('../support/log');
const { scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const hasFrames = Number.parseInt(process.versions.node, 10) >= 24;

test("a pooled socket's work is the request's that it serves, or nobody's", async () => {
  const { records } = await scenario(async ({ wp, spin, sleep, serve }) => {
    const net = require('node:net');
    const port = await serve(net.createServer((socket) => socket.pipe(socket).unref()));
    wp.start({ attribute: true, slowMs: false, stallMs: 100 });
    const parseRows = () => [spin(150)];
    const queue = [];
    let socket;
    function onReply(text) {
      if (String(text) === 'large') parseRows();
      queue.shift().resolve();
      if (queue.length > 0) socket.write(queue[0].text);
    }
    const query = (text) =>
      new Promise((resolve) => {
        socket ??= net.connect(port, '127.0.0.1').on('data', onReply);
        if (queue.push({ text, resolve }) === 1) socket.write(text);
      });
    const stayOpen = (ms) => query('small').then(() => sleep(ms));

    const opener = wp.track('opener', () => stayOpen(500));
    await sleep(50);
    await wp.track('export', () => query('large'));
    await sleep(20);
    await Promise.all([
      wp.track('ahead', () => stayOpen(200)),
      wp.track('queued', () => query('large')),
    ]);
    await opener;
    socket.destroy();
  });
  const holders = records
    .filter((record) => weight(record, 'parseRows') > 0)
    .map(({ blame }) => blame.others.filter(({ ms }) => ms > 50).map(({ label }) => label));
  onWeight(() => assert.deepEqual(holders, [['export'], []]));
});

test("what an ended request left running is nobody's after a second", async () => {
  const { records } = await scenario(async ({ wp, spin }) => {
    wp.start({ attribute: true, slowMs: false, stallMs: 100 });
    wp.track('first', () => void setTimeout(() => spin(150), 1100));
  });
  assert.deepEqual(records.at(-1).blame, { own: 0, others: [] });
});

test('track() nested 10,000 deep takes little memory, and gives few records', async () => {
  const { result, records } = await scenario(
    async ({ wp }) => {
      wp.start({ attribute: true, slowMs: 0, stallMs: false });
      const page = (n) =>
        wp.track('page', async () => {
          await new Promise(setImmediate);
          if (n < 10_000) return page(n + 1);
          global.gc();
          return process.memoryUsage().heapUsed;
        });
      return page(1);
    },
    { flags: ['--expose-gc'] },
  );
  assert.ok(result < 40 * 2 ** 20, `${result} bytes`);
  const counts = records.map(({ folded }) => 1 + (folded[0]?.requests ?? 0));
  assert.ok(records.length <= 10);
  assert.equal(
    counts.reduce((a, b) => a + b),
    10_000,
  );
});

test('10,000 old requests stay inside maxMemoryMb, and those that lose a wait say so', async () => {
  const { result, records } = await scenario(
    async ({ wp, sleep }) => {
      const heap = () => global.gc() ?? process.memoryUsage().heapUsed;
      async function park(track) {
        const before = heap();
        let release;
        const gate = new Promise((resolve) => {
          release = resolve;
        });
        const parked = async () => {
          for (let i = 0; i < 4; i++) await sleep(40);
          await gate;
        };
        const all = Array.from({ length: 10_000 }, () => track('parked', parked));
        await sleep(400);
        const grown = heap() - before;
        release();
        await Promise.all(all);
        return grown;
      }
      const bare = await park((_, fn) => fn());
      wp.start({ attribute: true, slowMs: 300, stallMs: false });
      return (await park(wp.track)) - bare;
    },
    { flags: ['--expose-gc'] },
  );
  assert.ok(result < 20 * 2 ** 20, `${result} bytes`);
  assert.ok(records.some(({ coarse }) => coarse));
});

test('track() returns a subclass of Promise as it is, and does not run a lazy one', async () => {
  const { result } = await scenario(({ wp }) => {
    let runs = 0;
    class Query extends Promise {
      // biome-ignore lint/suspicious/noThenProperty: It is what such libraries do.
      then(...handlers) {
        runs++;
        return super.then(...handlers);
      }
    }
    class Cancellable extends Promise {}
    wp.start({ file: false, attribute: true });
    const same = [Query, Cancellable].map((Kind) => {
      const made = new Kind(() => {});
      return wp.track('query', () => made) === made;
    });
    const foreign = require('node:vm').runInNewContext('Promise.resolve()');
    return { same, runs, follows: wp.track('foreign', () => foreign) !== foreign };
  });
  assert.deepEqual(result, { same: [true, true], runs: 0, follows: true });
});

test("an old request's promises, errors and order of events are as without the profiler", async () => {
  async function observe({ wp, sleep, serve, request, connect }, profiled) {
    const { inspect } = require('node:util');
    const seen = [];
    const format = (error, sites) =>
      `${error.message} ${sites
        .map((site) => site.getFileName())
        .filter((file) => !/^node:internal/.test(file))
        .map((file) => file?.split('/').pop())}`;
    Error.prepareStackTrace = format;
    Error.stackTraceLimit = 7;
    if (profiled === 'beside a hook')
      require('node:async_hooks')
        .createHook({ init() {} })
        .enable();
    if (profiled) wp.start({ file: false, attribute: true, slowMs: 80 });
    const echo = await serve(require('node:net').createServer((socket) => socket.end('x')));
    const port = await serve(async (req, res) => {
      req.on('data', () => seen.push(new Error('in the body').stack));
      await sleep(40);
      await new Promise((resolve) =>
        connect(echo, '').on('data', () => resolve(seen.push(new Error('in a read').stack))),
      );
      const step = async (name) => {
        for (let i = 0; i < 3; i++) seen.push(`${name} ${await i}`);
        return Promise.resolve(name);
      };
      process.nextTick(() => seen.push('tick'));
      queueMicrotask(() => seen.push('microtask'));
      seen.push(await Promise.race([step('a'), step('b')]));
      seen.push(
        /SECRET|reset/.test(
          inspect([Promise.resolve(1), sleep(0)], { showHidden: true, depth: 9 }),
        ),
      );
      seen.push(
        Object.keys(req).includes('push'),
        Error.prepareStackTrace === format,
        Error.stackTraceLimit,
      );
      const dive = (depth) => Promise.resolve(depth).then(() => {}) && dive(depth + 1) + 1;
      try {
        dive(0);
      } catch (error) {
        seen.push(error.name);
      }
      res.end();
    });
    await request(port, 'POST /reset?token=SECRET', 'Content-Length: 2\r\n', 'hi');
    return seen;
  }
  const [plain, ...profiled] = await Promise.all(
    [false, true, 'beside a hook'].map((data) => scenario(observe, { data })),
  );
  assert.ok(plain.result.length > 14);
  for (const { result } of profiled) assert.deepEqual(result, plain.result);
});

test('the promise hook is on only while an old request waits for what nothing else names, and never with awaits: false', {
  skip: !hasFrames,
}, async () => {
  const { result } = await scenario(async ({ wp, sleep, until }) => {
    const { promiseHooks } = require('node:v8');
    const { createHook } = promiseHooks;
    let on = 0;
    promiseHooks.createHook = (hooks) => {
      const stop = createHook(hooks);
      on++;
      return () => stop() ?? on--;
    };
    const seen = [];
    for (const options of [{ slowMs: 100_000 }, { slowMs: 200, awaits: false }, { slowMs: 200 }]) {
      wp.start({ file: false, attribute: true, historyMs: 1000, ...options });
      const lock = sleep(300).then(() => on);
      seen.push(await wp.track('job', () => lock));
      await until(() => on === 0);
      await wp.stop();
    }
    return seen;
  });
  assert.deepEqual(result, [0, 0, 1]);
});

test("attribution is the default from Node 24, and attribute: false gives the thread's lines", async () => {
  const { records } = await scenario(async ({ wp, sleep }) => {
    for (const attribute of [undefined, false]) {
      wp.start({ attribute, slowMs: 50, stallMs: false });
      await wp.track('job', () => sleep(100));
      await wp.stop();
    }
  });
  const waits = (record) => [Boolean(record.blame), weight(record, '[waiting]') > 0];
  assert.deepEqual(records.map(waits), [
    [hasFrames, hasFrames],
    [false, false],
  ]);
});

for (const options of [{ attribute: false }, { attribute: true, awaits: false }]) {
  test(`with ${JSON.stringify(options)}, a busy server's short turns are not blamed`, async () => {
    const { records } = await scenario(
      async ({ wp, spin, sleep }, options) => {
        wp.start({ ...options, slowMs: 200, stallMs: false });
        const renderHome = () => [spin(5)];
        const renderPdf = () => [spin(250)];
        let busy = true;
        const others = (async () => {
          while (busy) await sleep(3).then(() => wp.track('home', renderHome));
        })();
        await wp.track('waits', () => sleep(400));
        busy = false;
        await others;
        wp.track('computes', renderPdf);
      },
      { data: options },
    );
    const [waits, computes] = records.map(explain);
    assert.doesNotMatch(waits.text + waits.culprit, /home|spin/i);
    onWeight(() =>
      assert.match(
        waits.text,
        options.attribute ? /^mostly waiting/ : /the thread was .*`attribute: true`/,
      ),
    );
    onWeight(() => assert.match(computes.text, /^\d+% in (spin|renderPdf)/));
  });
}
