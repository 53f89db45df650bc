// Exits, crashes and signals: the records get out, and the process ends as it would have.

const assert = require('node:assert/strict');
const { explain } = require('../..');
const { describeError } = require('../../lib/recorder/triggers/error');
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
    assert.deepEqual(
      records.map(({ label, trigger }) => (trigger === 'crash' ? trigger : label)).sort(),
      expected,
    );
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

for (const how of ['at once', 'from a timer', 'by a rejection']) {
  test(`a crash says which error was thrown where, and in which request: ${how}`, async () => {
    const { code, records } = await launch(
      async ({ wp, serve, request, sleep }, how) => {
        wp.start({ attribute: true, stallMs: false });
        function priceCart() {
          throw Object.assign(new TypeError('card 4111\n    at secret (/a.js:1:1)'), {
            code: 'E_X',
          });
        }
        const port = await serve(({ url }) => {
          if (url === '/idle') return;
          if (how === 'at once') priceCart();
          else if (how === 'from a timer') setTimeout(priceCart, 5);
          else sleep(5).then(priceCart);
        });
        request(port, 'GET /idle');
        await sleep(20);
        await request(port, 'GET /cart');
      },
      { data: how },
    ).ended;
    const [record] = records;
    const { frame, ...error } = record.error;
    assert.deepEqual([code, error], [1, { name: 'TypeError', code: 'E_X' }]);
    assert.match(frame, /^priceCart \(.*app\.js:\d+:\d+\)$/);
    assert.doesNotMatch(JSON.stringify(record), /card 4111|secret/);
    assert.deepEqual(
      record.inFlight.map(({ label }) => label),
      ['GET /idle', 'GET /cart'],
    );
    const { cause, text } = explain(record);
    assert.equal(cause, 'crash');
    assert.match(
      text,
      /^the process died at [\d:]{8} UTC of an uncaught TypeError E_X, thrown in priceCart, .*app\.js:\d+, /,
    );
    assert.match(text, /during GET \/cart$/);
  });
}

test('nothing that may be a message is taken from what was thrown', () => {
  const described = (thrown) => describeError(thrown, (...site) => site.join('|'));
  const stack = (...frames) => ['Error: boom', ...frames].join('\n    at ');
  assert.deepEqual(described('password'), { name: 'string' });
  assert.deepEqual(described({ name: 'Ann', code: 7 }), { name: 'Object', code: '7' });
  assert.deepEqual(described({ name: 'no such user', code: 'a b', stack: stack() }), {
    name: 'Error',
    code: undefined,
    frame: undefined,
  });
  const frames = [
    'open (node:fs:1:2)',
    '/app/node_modules/db/a.js:3:4',
    'async Cart.total [as sum] (/my (old) app/b.js:5:6)',
  ];
  assert.deepEqual(
    [3, 2, 1].map((count) => described({ stack: stack(...frames.slice(0, count)) }).frame),
    ['total|/my (old) app/b.js|5|6', '|/app/node_modules/db/a.js|3|4', 'open|node:fs|1|2'],
  );
});

test('a crash names the tracked call that it came out of, and no other', async () => {
  const crash = ({ wp, sleep }, how) => {
    wp.start({ stallMs: false });
    const fail = () => {
      throw new Error('boom');
    };
    if (how === 'rejects') return wp.track('job', () => sleep(1).then(fail));
    try {
      wp.track('job', fail);
    } catch (error) {
      if (how === 'throws') throw error;
    }
    fail();
  };
  const runs = ['rejects', 'throws', 'caught'].map((data) => launch(crash, { data }).ended);
  const labels = (await Promise.all(runs)).map(({ records }) => records[0].label);
  assert.deepEqual(labels, ['job', 'job', undefined]);
});
