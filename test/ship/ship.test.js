const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const zlib = require('node:zlib');
const { collapsed, record, scratch, startCli, write } = require('../reader/helpers');
const { startPyroscope } = require('./pyroscope');

const log = (labels) => collapsed(...[...labels].map((label) => record({ label })));
const start = (t, { url }, args, env) =>
  startCli(t, ['ship', '--url', url, '--service', 'shop', ...args], env);
const ship = (...args) => start(...args).exited;

describe('ship', { concurrency: 3 }, () => {
  test('sends a record as a profile of its own type, with valid labels', async (t) => {
    const server = await startPyroscope(t);
    const tags = { 'k8s.pod': 'p\ud800', host: 'x', __name__: 'y', user: 17, release: 2 };
    const file = write(collapsed(record({ tags }), record({ stacks: {} })));
    const flags = ['--tenant', 'team', '--keep-tags', 'k8s.pod,host,__name__,release'];
    const { status, stderr } = await ship(t, { url: `${server.url}/under/` }, [file, ...flags], {
      PYROSCOPE_AUTH_TOKEN: 'sesame',
    });
    assert.deepEqual([status, stderr], [0, 'windowprof: sent 1 record, 1 had no stacks\n']);
    assert.deepEqual(server.accepted, [
      {
        labels: {
          __name__: 'slow_windows',
          service_name: 'shop',
          host: 'web-1',
          trigger: 'slow',
          label: 'GET /users/:id',
          k8s_pod: 'p\ufffd',
          tag_host: 'x',
          tag___name__: 'y',
          release: '2',
        },
        type: 'slow_windows:wall:nanoseconds:wall:nanoseconds',
        start: '2026-12-25T10:00:00.000Z',
        stacks: { '[GET /users/:id];handle;render': 430, '[GET /users/:id];(idle)': 70 },
      },
    ]);
    const [{ url, headers }] = server.requests;
    assert.deepEqual(
      [url, headers.authorization, headers['x-scope-orgid']],
      ['/under/push.v1.PusherService/Push', 'Bearer sesame', 'team'],
    );
  });

  test('batches, and bounds the values of a label', async (t) => {
    const server = await startPyroscope(t);
    const labels = Array.from({ length: 210 }, (_, i) => `job ${i}`);
    const { stderr } = await ship(t, server, [write(log(labels))]);
    assert.equal(server.requests.length, 5);
    assert.equal(server.labels(), labels.slice(0, 200).join('') + '(other)'.repeat(10));
    assert.equal(stderr.match(/"label" has more than 200 values/g).length, 1);
  });

  test('resumes across runs, rotation and an unfinished record', async (t) => {
    const server = await startPyroscope(t);
    const unfinished = log('c');
    const file = write(log('ab') + unfinished.slice(0, 300));
    await ship(t, server, [file]);
    fs.appendFileSync(file, unfinished.slice(300));
    fs.renameSync(file, `${file}.1`);
    fs.writeFileSync(file, log('d').trimEnd());
    await ship(t, server, [file, `${file}.1`]);
    assert.equal((await ship(t, server, [file])).stderr, 'windowprof: sent 0 records\n');
    assert.equal(server.labels(), 'abcd');

    fs.rmSync(`${file}.1`);
    fs.writeFileSync(file, log('e'));
    assert.match((await ship(t, server, [file])).stderr, /rotated away.*\n.*sent 1 record/);
  });

  test('follows a log that is not there yet, and stops cleanly', async (t) => {
    const server = await startPyroscope(t);
    const file = scratch();
    const run = start(t, server, [file, '--follow']);
    await run.until(/waiting for/);
    fs.writeFileSync(file, log('a'));
    await server.until(1);
    fs.appendFileSync(file, log('b'));
    fs.renameSync(file, `${file}.1`);
    fs.writeFileSync(file, log('c'));
    await server.until(3);
    run.child.kill('SIGTERM');
    assert.equal((await run.exited).status, 0);
    await ship(t, server, [file]);
    assert.equal(server.labels(), 'abc');
  });

  test('retries after a 5xx and a 429, and obeys Retry-After', async (t) => {
    const replies = [
      [503, {}, 'down'],
      undefined,
      [429, { 'retry-after': '120' }, '{"message":"slow down"}'],
    ];
    const server = await startPyroscope(t, () => replies.shift());
    const file = write(log('a'));
    assert.match(
      (await ship(t, server, [file])).stderr,
      /HTTP 503 down; trying again in 0\.\d s\n.*sent 1 record/,
    );
    fs.appendFileSync(file, log('b'));
    await start(t, server, [file]).until(/HTTP 429 slow down; trying again in 120\.0 s/);
    assert.equal(server.labels(), 'a');
  });

  test('gives up on a silent server without losing its place', async (t) => {
    let silent = true;
    const server = await startPyroscope(t, () => (silent ? 'hang' : undefined));
    const file = write(log('a'));
    const { status, stderr } = await ship(t, server, [file, '--timeout', '0.2', '--retries', '0']);
    assert.equal(status, 2);
    assert.match(stderr, /gave up on .*: no answer in 0.2 s/);
    silent = false;
    assert.match((await ship(t, server, [file])).stderr, /sent 1 record/);
  });

  test('reports a refused record, and sends the rest', async (t) => {
    const refusal = [400, {}, '{"code":"invalid_argument","message":"too old"}'];
    const server = await startPyroscope(t, (series) =>
      series.some(({ labels }) => labels.label === 'b') ? refusal : undefined,
    );
    const file = write(log('a') + collapsed(record({ id: 'bad', label: 'b' })) + log('c'));
    const { status, stderr } = await ship(t, server, [file]);
    assert.equal(status, 1);
    assert.match(stderr, /record bad was refused: HTTP 400 too old\n.*sent 2 records, 1 refused/);
    assert.equal((await ship(t, server, [file])).status, 0);
    assert.equal(server.labels(), 'ac');
  });

  test('passes over a record that a series limit refuses, with no second try', async (t) => {
    const message = 'Maximum active series limit exceeded (5000/5000)';
    const refusal = [429, {}, JSON.stringify({ code: 'resource_exhausted', message })];
    const server = await startPyroscope(t, (series) =>
      series.some(({ labels }) => labels.label === 'b') ? refusal : undefined,
    );
    const { stderr } = await ship(t, server, [write(log('a') + log('b') + log('c'))]);
    assert.match(stderr, /was refused: HTTP 429 .*\n.*sent 2 records, 1 refused/);
    assert.equal(server.labels(), 'ac');
  });

  test('stops at bad credentials, and never prints them', async (t) => {
    const server = await startPyroscope(t, (_, { headers }) => [
      401,
      {},
      `bad ${headers.authorization} hunter2`,
    ]);
    const file = write(log('a'));
    const env = { PYROSCOPE_BASIC_AUTH_USER: 'me', PYROSCOPE_BASIC_AUTH_PASSWORD: 'hunter2' };
    const runs = await Promise.all([
      ship(t, server, [file], env),
      ship(t, { url: server.url.replace('//', '//me:hunter2@') }, [file]),
      ship(t, server, [file], { PYROSCOPE_AUTH_TOKEN: 'hunter2\nx' }),
    ]);
    assert.equal(server.requests[0].headers.authorization, `Basic ${btoa('me:hunter2')}`);
    assert.match(runs[0].stderr, /HTTP 401 bad Basic \*\*\* \*\*\*: check the credentials/);
    for (const { status, stderr } of runs)
      assert.deepEqual([status, stderr.includes('hunter2')], [2, false]);
  });

  test('sends compressed files and standard input', async (t) => {
    const server = await startPyroscope(t);
    const run = start(t, server, [write(zlib.gzipSync(log('a')), 'slow.log.gz'), '-']);
    run.child.stdin.write(log('b'));
    await server.until(2);
    run.child.stdin.end();
    assert.deepEqual([(await run.exited).status, server.labels()], [0, 'ab']);
  });

  test('a file that is not a log is an error', async (t) => {
    const { status, stderr } = await ship(t, await startPyroscope(t), [write('a;b 1\n')]);
    assert.equal(status, 2);
    assert.match(stderr, /no windowprof records in /);
  });

  test('sends nothing if the checkpoint is unusable', async (t) => {
    const server = await startPyroscope(t);
    const file = write(log('a'));
    assert.match(
      (await ship(t, server, [file, '--checkpoint', file])).stderr,
      /is not a checkpoint/,
    );
    assert.match(
      (await ship(t, server, [file, '--checkpoint', `${file}.d/x`])).stderr,
      /cannot write the checkpoint/,
    );
    assert.equal(server.requests.length, 0);
  });
});
