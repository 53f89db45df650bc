// Stalls and hangs.

const assert = require('node:assert/strict');
const { sleep, until } = require('../support/kit');
const { sum, weight } = require('../support/log');
const { assertNear, assertWeighs, finished, launch, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const stallWith = (records, frame) => {
  const found = records.filter((record) => weight(record, frame) > 50);
  assert.deepEqual(
    found.map(({ trigger }) => trigger),
    ['stall'],
    frame,
  );
  return found[0];
};

test('a long turn is a stall, wherever it comes from', async () => {
  const { result, records } = await scenario(async ({ wp, spin, sleep, fs }) => {
    wp.start({ stallMs: 120 });
    const measured = {};
    const atTop = () => spin(200);
    const inTimer = () => spin(200);
    const inIo = () => spin(200);
    const inMicrotask = () => spin(20);
    const atTheEnd = () => spin(200);
    measured.atTop = atTop();
    await sleep(20);
    measured.inTimer = inTimer();
    await sleep(20);
    await fs.promises.stat('.');
    measured.inIo = inIo();
    await sleep(20);
    measured.inMicrotask = { ms: 0, stolen: 0 };
    for (let i = 0; i < 10; i++) {
      const { ms, stolen } = await inMicrotask();
      measured.inMicrotask.ms += ms;
      measured.inMicrotask.stolen += stolen;
    }
    await sleep(20);
    measured.atTheEnd = atTheEnd();
    return measured;
  });
  for (const [name, measured] of Object.entries(result))
    assertWeighs(stallWith(records, name), [name], measured);
  assert.equal(new Set(records.map(({ turn }) => turn)).size, records.length);
});

test('a native call that blocks names its caller', async () => {
  const { result, records } = await scenario(async ({ wp, sleep }) => {
    const { execSync } = require('node:child_process');
    const json = JSON.stringify(Array.from({ length: 200_000 }, (_, i) => `${i / 7}`));
    const callers = {
      runsCommand: () => execSync('sleep 0.25'),
      waits: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250),
      parses: () => {
        for (const since = performance.now(); performance.now() - since < 250; ) JSON.parse(json);
      },
    };
    wp.start({ stallMs: 120 });
    for (const caller of Object.values(callers)) {
      await sleep(20);
      caller();
    }
    return Object.keys(callers);
  });
  for (const name of result) {
    const record = stallWith(records, name);
    onWeight(() =>
      assert.ok(
        weight(record, name) >= (record.ms - record.spent.gc - record.spent.unsampled) * 0.8,
        name,
      ),
    );
  }
});

test('a saturated loop of short turns is no stall', async () => {
  const { result, records } = await scenario(async ({ wp, spin }) => {
    wp.start({ stallMs: 400, hangMs: 500 });
    const since = performance.now();
    while (performance.now() - since < 1200) await new Promise(setImmediate).then(() => spin(15));
    return wp.capture({ since });
  });
  assert.deepEqual(records, []);
  onWeight(() => assert.ok(result.spent.idle < 30));
});

test('signals and a freeze do not make an idle process look busy', async () => {
  const run = launch(async ({ wp, sleep }) => {
    wp.start({ stallMs: 250, hangMs: 1000 });
    process.on('SIGUSR2', () => {});
    require('node:child_process').spawn('sleep', ['0.35']);
    await sleep(10);
    console.log('ready');
    const since = performance.now();
    await sleep(3000);
    return wp.capture({ since });
  });
  await until(() => run.stdout);
  for (const [ms, signal] of [
    [800, 'SIGUSR2'],
    [300, 'SIGSTOP'],
    [1300, 'SIGCONT'],
  ]) {
    await sleep(ms);
    run.child.kill(signal);
  }
  const { result, records } = await finished(run);
  assert.deepEqual(records, []);
  onWeight(() => assert.ok(result.spent.idle > result.ms * 0.9, JSON.stringify(result.spent)));
});

test('a frozen busy process shows unsampled time, and blames no function', async () => {
  const run = launch(({ wp, spin, fs }) => {
    wp.start();
    const frozenIn = () => {
      spin(50);
      fs.writeSync(1, 'ready');
      return spin(1200);
    };
    return frozenIn();
  });
  await until(() => run.stdout);
  run.child.kill('SIGSTOP');
  await sleep(600);
  run.child.kill('SIGCONT');
  const { records } = await finished(run);
  assert.equal(records.length, 1);
  assert.ok(records[0].spent.unsampled >= 550, JSON.stringify(records[0].spent));
  assert.ok(weight(records[0], 'frozenIn') <= records[0].ms - 550);
});

for (const culprit of ['loop', 'regexp']) {
  test(`an endless ${culprit} is in the log, with the requests in flight, before SIGKILL`, async () => {
    const run = launch(
      async ({ wp, serve, request }, name) => {
        const loop = () => {
          while (true);
        };
        const regexp = () => /^(a+)+$/.test(`${'a'.repeat(60)}b`);
        wp.start({ hangMs: 250 });
        const port = await serve((req) => {
          if (req.method === 'GET') request(port, 'POST /users/42/avatar?token=secret');
          else ({ loop, regexp })[name]();
        });
        await request(port, 'GET /innocent');
      },
      { data: culprit },
    );
    const withStacks = () => run.records.filter(({ blocked }) => !blocked);
    await until(() => withStacks().length >= 2);
    run.child.kill('SIGKILL');
    assert.equal((await run.ended).signal, 'SIGKILL');
    const [first, second] = withStacks();
    assert.deepEqual([first.trigger, second.trigger, second.turn], ['hang', 'hang', first.turn]);
    onWeight(() => assert.ok(weight(first, culprit) > (first.ms - first.spent.unsampled) * 0.7));
    assert.ok(first.turnMs >= 250 && second.turnMs >= 500);
    assert.ok(Math.abs(second.since - first.since - first.ms) <= 1, "the second's start");
    assert.deepEqual(
      first.inFlight.map(({ label }) => label),
      ['GET /innocent', 'POST /users/:id/:id'],
    );
  });
}

test('inside a native call a blocked record goes out, and the stacks follow', async () => {
  const { records } = await scenario(({ wp }) => {
    const { execSync } = require('node:child_process');
    wp.start({ hangMs: 300 });
    const waitsForChild = () => {
      execSync('until grep -q blocked windowprof.log; do sleep 0.05; done');
    };
    wp.track('job', waitsForChild, { slowMs: false });
  });
  const [blocked] = records;
  assert.deepEqual([blocked.trigger, blocked.blocked, blocked.ms], ['hang', true, 0]);
  assert.equal(blocked.inFlight[0].label, 'job');
  assert.ok(blocked.turnMs >= 300 && records.every(({ turn }) => turn === blocked.turn));
  const total = sum(records.map(({ ms }) => ms));
  assert.ok(Math.abs(total - records.at(-1).turnMs) <= records.length, `the total is ${total}`);
  onWeight(() => assert.ok(sum(records.map((record) => weight(record, 'waitsForChild'))) > 200));
});

test('a request that queued behind a block shows the lag', async () => {
  const { result, records } = await scenario(async ({ wp, spin, sleep, serve, connect, once }) => {
    const server = require('node:http').createServer((_, res) => res.end());
    const socket = connect(await serve(server), '');
    await once(server, 'connection');
    wp.start({ slowMs: 0, stallMs: false });
    await sleep(50);
    socket.write('GET /late HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n');
    const block = spin(300);
    await socket.toArray();
    return block;
  });
  assertNear(records[0].http.lagMs, records[0].since - result.since, 20, 'lagMs');
});
