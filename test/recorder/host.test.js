// The host is as it was after stop(), and cannot tell that it is being recorded before that.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { CATALOG } = require('../../lib/recorder/host/catalog');
const { Registry } = require('../../lib/recorder/host/registry');
const { PAGE, hostPage } = require('../../scripts/host-table');
const { launch, newFolder, scenario } = require('../support/scenario');

const MAJOR = Number.parseInt(process.versions.node, 10);

test("the docs' table is the catalog's", () => {
  assert.equal(fs.readFileSync(PAGE, 'utf8').replaceAll('\r\n', '\n'), hostPage());
  assert.ok(Object.keys(CATALOG).length > 10);
});

test('globals, built-in modules, prototypes, channels and signals are after stop() as before start()', async () => {
  const { result } = await scenario(async ({ wp, fs, serve, request, sleep }) => {
    const { hasSubscribers } = require('node:diagnostics_channel');
    const names = [
      'fs',
      'net',
      'http',
      'http2',
      'tls',
      'stream',
      'events',
      'module',
      'timers',
      'v8',
      'async_hooks',
    ];
    const roots = {
      globalThis,
      process,
      stdout: process.stdout,
      stderr: process.stderr,
      Error,
      Promise,
    };
    for (const name of names) roots[name] = require(`node:${name}`);
    function look() {
      const seen = new Map();
      function note(path, object, depth) {
        for (const key of Reflect.ownKeys(object)) {
          const { value, get } = Object.getOwnPropertyDescriptor(object, key);
          if (typeof value !== 'function' && !get && key !== 'prototype' && object !== globalThis)
            continue;
          seen.set(`${path}.${String(key)}`, get ?? value);
          if (depth > 0 && Object(value) === value)
            note(`${path}.${String(key)}`, value, depth - 1);
        }
      }
      for (const [name, root] of Object.entries(roots))
        note(name, root, name === 'globalThis' ? 0 : 2);
      for (const event of process.eventNames())
        seen.set(`on ${String(event)}`, process.listenerCount(event));
      for (const name of [
        'http.server.request.start',
        'net.client.socket',
        'undici:request:trailers',
      ])
        seen.set(name, hasSubscribers(name));
      if (process.platform === 'linux')
        seen.set(
          'signals',
          fs
            .readFileSync('/proc/self/status', 'utf8')
            .match(/Sig(Cgt|Ign|Blk).*/g)
            .join(),
        );
      return seen;
    }
    const differences = (a, b) =>
      [...new Set([...a.keys(), ...b.keys()])].filter((key) => !Object.is(a.get(key), b.get(key)));
    const port = await serve(async (_, res) => res.end(await sleep(120)));
    const traffic = () =>
      Promise.all([
        request(port, 'GET /'),
        fetch(`http://127.0.0.1:${port}/`).then((reply) => reply.text()),
      ]);
    await traffic();
    require('node:inspector');
    const before = look();
    wp.start({ file: '-', attribute: true, slowMs: 50, signal: 'SIGUSR2' });
    await traffic();
    const during = differences(before, look());
    await wp.stop();
    return { during, after: differences(before, look()) };
  });
  assert.ok(result.during.includes('net.Socket.prototype._unrefTimer'), String(result.during));
  assert.deepEqual(result.after, []);
});

test('stack traces are the same, in an I/O callback of a slow request and in a failed write', {
  skip: MAJOR < 24,
}, async () => {
  async function traces({ wp, fs, serve, request, sleep }, recorded) {
    Error.stackTraceLimit = 50;
    const seen = [];
    const note = (error) => seen.push(error.stack.replace(/\S*\.script-\w+/g, ''));
    if (recorded) wp.start({ file: '-', slowMs: 100 });
    const port = await serve(async (_, res) => {
      await sleep(300);
      fs.stat('.', () => res.end(String(note(new Error('callback')))));
    });
    await request(port, 'GET /');
    for (const fail of [
      () => fs.writeSync(999, 'x'),
      () => fs.write(999),
      () => require('./missing'),
    ]) {
      try {
        fail();
      } catch (error) {
        note(error);
      }
    }
    return seen;
  }
  const [plain, recorded] = await Promise.all(
    [false, true].map((data) => scenario(traces, { data })),
  );
  assert.equal(plain.result.length, 4);
  // A wrapper may show under the synchronous error of what it wraps.
  const [callback, ...thrown] = recorded.result;
  const unwrapped = thrown.map((stack) => stack.replace(/\n.*host.registry\.js.*/, ''));
  assert.deepEqual([callback, ...unwrapped], plain.result);
});

test("no debugger is enabled, and none of a framework's application is called", async () => {
  const { result, records } = await scenario(async ({ wp, serve, request }) => {
    const { Session } = require('node:inspector');
    const { post } = Session.prototype;
    const calls = [];
    Session.prototype.post = function (method, ...rest) {
      if (!method.startsWith('Runtime.')) calls.push(method);
      return post.call(this, method, ...rest);
    };
    wp.start({ slowMs: 0, stallMs: false });
    const querystringParser = (text) => ({ calls: calls.push(`parse ${text}`) });
    const app = require('fastify')({ routerOptions: { querystringParser } }).get(
      '/users/:name',
      async () => 'ok',
    );
    await app.ready();
    await request(await serve(app.server), 'GET /users/ada?a=1');
    return calls;
  });
  assert.deepEqual([result, records[0].label], [['parse a=1'], 'GET /users/:name']);
});

test('names and tokens in paths that have no route stay out of the log', async () => {
  const { records } = await scenario(async ({ wp, serve, request }) => {
    wp.start({ slowMs: 0, stallMs: false });
    const port = await serve((_, res) => res.end());
    for (const path of ['/reset/kXq9', '/users/alice', '/api/v1/users/alice/photo'])
      await request(port, `GET ${path}`);
  });
  assert.deepEqual(
    records.map(({ label }) => label),
    ['GET /reset/:id', 'GET /users/:id', 'GET /api/v1/users/:id/:id'],
  );
});

test('the permission model is respected, and its flags are named', {
  skip: MAJOR < 22,
}, async () => {
  async function attempt(...allowed) {
    const dir = newFolder();
    const flags = [
      '--permission',
      '--no-warnings',
      '--allow-fs-read=*',
      ...allowed.map((flag) => flag.replace('DIR', dir)),
    ];
    const { stdout } = await launch(
      ({ wp }) => {
        try {
          wp.start();
          wp.dump()
            .then(({ written }) => console.log(written))
            .then(() => process.exit());
        } catch (error) {
          console.log(error.message);
          process.exit();
        }
        return new Promise(() => {});
      },
      { dir, flags },
    ).ended;
    return [stdout, fs.existsSync(path.join(dir, 'windowprof.log'))].join();
  }
  assert.match(await attempt(), /--allow-addons.*,false/s);
  assert.match(await attempt('--allow-addons'), /--allow-fs-write.*,false/s);
  assert.equal(await attempt('--allow-addons', '--allow-fs-write=DIR'), 'true\n,true');
});

test('an intercepted method is heard, can be stubbed, and goes on working when its listener throws', () => {
  class Client {
    ask(a, b) {
      return a + b;
    }
  }
  const before = Object.getOwnPropertyDescriptor(Client.prototype, 'ask');
  const [client, stubbed] = [new Client(), new Client()];
  const heard = [];
  const host = new Registry();
  host.intercept('pg', Client.prototype, 'ask', null, (_self, _args, result) => {
    if (heard.push(result) === 2) throw new Error('an unknown shape');
  });
  stubbed.ask = () => 'stub';
  assert.deepEqual([stubbed.ask(), ...[1, 2, 3].map((n) => client.ask(n, 1))], ['stub', 2, 3, 4]);
  assert.deepEqual([heard, client.ask.name, client.ask.length], [[2, 3], 'ask', 2]);
  host.undo();
  assert.deepEqual(Object.getOwnPropertyDescriptor(Client.prototype, 'ask'), before);
});
