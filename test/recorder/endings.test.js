// Exits, crashes and signals: the records get out, and the process ends as it would have.

const assert = require('node:assert/strict');
const { weight } = require('../support/log');
const { launch, scenario } = require('../support/scenario');
const { test } = require('../support/test');

async function ending({ wp, spin, sleep }, how) {
  const doomed = () => spin(80);
  if (process.env.PROFILED) wp.start({ stallMs: false, slowMs: 0 });
  wp.track('held', doomed);
  wp.dump({ label: 'pending' });
  process.on('exit', () => wp.dump({ label: 'at exit' }));
  if (how === 'exit') process.exit(3);
  if (how === 'handled')
    process.on('uncaughtException', () => sleep(10).then(() => process.exit(4)));
  if (how === 'survived') process.on('uncaughtException', () => {});
  if (how === 'handler exits') process.on('uncaughtException', () => process.exit(5));
  if (how === 'rejection') wp.track('rejects', () => Promise.reject('boom'), { slowMs: false });
  if (['throw', 'survived', 'handled', 'handler exits'].includes(how)) {
    setImmediate(() => {
      throw new Error('boom');
    });
  }
}

for (const [how, code, crashes] of [
  ['natural', 0, false],
  ['exit', 3, false],
  ['throw', 1, true],
  ['rejection', 1, true],
  ['handled', 4, true],
  ['survived', 0, false],
  ['handler exits', 5, true],
]) {
  test(`pending records survive, and the ending is unchanged: ${how}`, async () => {
    const [plain, profiled] = await Promise.all(
      ['', '1'].map((PROFILED) => launch(ending, { data: how, env: { PROFILED } }).ended),
    );
    const output = ({ stderr }) => stderr.replace(/\S*app\.js/g, 'app.js');
    assert.deepEqual([plain.code, profiled.code, output(profiled)], [code, code, output(plain)]);
    const { records } = profiled;
    const expected = ['at exit', ...(crashes ? ['crash'] : []), 'held', 'pending'];
    assert.deepEqual(records.map(({ label, trigger }) => label ?? trigger).sort(), expected);
    for (const record of records) assert.ok(weight(record, 'doomed') > 0, record.label);
  });
}

test("a worker's crash is logged, and so is what it had pending when it was terminated", async () => {
  const { records, result } = await scenario(async ({ worker, once }) => {
    const [error] = await once(
      worker(({ wp }) => {
        wp.start({ stallMs: false });
        throw new Error('boom');
      }),
      'error',
    );
    const endless = worker(({ wp }) => {
      wp.start({ stallMs: false });
      wp.dump({ label: 'pending' });
      require('node:worker_threads').parentPort.postMessage('ready');
      while (true);
    });
    await once(endless, 'message');
    await endless.terminate();
    return error.message;
  });
  assert.deepEqual(
    [result, records.map(({ trigger, thread }) => [trigger, thread])],
    [
      'boom',
      [
        ['crash', 1],
        ['manual', 2],
      ],
    ],
  );
});

test("the signal logs the whole history, beside the application's own handler", async () => {
  const { records, result } = await scenario(async ({ wp, spin, sleep, until }) => {
    let handled = 0;
    process.on('SIGUSR2', () => handled++);
    wp.start({ signal: 'SIGUSR2', stallMs: false });
    const longAgo = () => spin(100);
    longAgo();
    await sleep(1100);
    process.kill(process.pid, 'SIGUSR2');
    await until(() => wp.stats().records === 1);
    await wp.stop();
    return [handled, process.listenerCount('SIGUSR2')];
  });
  assert.deepEqual([result, records[0].trigger, records[0].clipped], [[1, 1], 'signal', undefined]);
  assert.ok(weight(records[0], 'longAgo') > 0);
});

for (const how of ['terminate', 'exit']) {
  test(`a worker's held trigger and last stall are logged when it is ended by ${how}`, async () => {
    const { records } = await scenario(
      async ({ worker, once }, how) => {
        const thread = worker(({ wp, spin }) => {
          wp.start({ slowMs: 10, stallMs: 50 });
          wp.track('job', () => spin(100));
          require('node:worker_threads').parentPort.postMessage('done');
          while (true);
        });
        await once(thread, 'message');
        if (how === 'exit') process.exit();
        await thread.terminate();
      },
      { data: how },
    );
    assert.deepEqual(records.map(({ trigger }) => trigger).sort(), ['slow', 'stall']);
  });
}

test('an exception from a tick after a dump still ends the process', async () => {
  const { code, stderr } = await launch(async ({ wp }) => {
    wp.start({ file: false });
    await wp.dump();
    process.nextTick(() => {
      throw new Error('boom');
    });
  }).ended;
  assert.deepEqual([code, /Error: boom/.test(stderr)], [1, true]);
});
