// The slow trigger on Node's own servers. With slowMs: 0 every request logs itself.

const assert = require('node:assert/strict');
const { weight } = require('../support/log');
const { assertNear, recordFor, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const labels = (records) =>
  records
    .flatMap((record) => [record, ...(record.also ?? [])])
    .map(({ label }) => label)
    .sort();

/** A record's `http`, but for `lagMs`, which depends on timing and has a test of its own. */
function http(records, label) {
  const { lagMs, ...rest } = records.find((record) => record.label === label).http;
  assert.ok(Number.isInteger(lagMs) && lagMs >= 0, `lagMs is ${lagMs}`);
  return rest;
}

test('lagMs is how long the loop had been busy when it first saw the request', async () => {
  const { result, records } = await scenario(async ({ wp, spin, sleep, serve, connect, once }) => {
    const seenAt = {};
    const server = require('node:http').createServer((req, res) => {
      seenAt[req.url] = performance.now();
      res.end();
    });
    const socket = connect(await serve(server), '');
    await once(server, 'connection');
    wp.start({ slowMs: 0, stallMs: false });
    const waited = {};
    for (const [path, busyMs] of [
      ['/behind', 200],
      ['/prompt', 0],
    ]) {
      await sleep(100);
      const sentAt = performance.now();
      socket.write(`GET ${path} HTTP/1.1\r\nHost: test\r\n\r\n`);
      spin(busyMs);
      await once(socket, 'data');
      waited[`GET ${path}`] = seenAt[path] - sentAt;
    }
    socket.destroy();
    return waited;
  });
  for (const [label, waited] of Object.entries(result)) {
    assertNear(recordFor(records, label).http.lagMs, waited, 30, `lagMs of ${label}`);
  }
});

test('a record has the status and well-formed ids, and no query, cookie or body', async () => {
  const run = await scenario(
    async ({ wp, serve, request }, trace) => {
      wp.start({ slowMs: 0, stallMs: false });
      const port = await serve((req, res) => {
        req.url = '/rewritten?secret';
        res.writeHead(418).end('secret');
      });
      await request(
        port,
        'PUT /users/42/ada@example.org?q=secret',
        `Cookie: secret\r\ntraceparent: 00-${trace}-00f067aa0ba902b7-01\r\nX-Request-Id: abc-1\r\n`,
      );
      await request(port, 'GET /bad', `traceparent: secret\r\nX-Request-Id: a secret\r\n`);
    },
    { data: TRACE },
  );
  assert.deepEqual(http(run.records, 'PUT /users/:id/:id'), {
    method: 'PUT',
    status: 418,
    traceId: TRACE,
    requestId: 'abc-1',
  });
  assert.deepEqual(http(run.records, 'GET /bad'), { method: 'GET', status: 418 });
  assert.doesNotMatch(JSON.stringify(run.records), /secret/);
});

test('aborts are logged, with a status only if one was sent', async () => {
  const { records } = await scenario(async ({ wp, serve, connect, once }) => {
    const server = require('node:http').createServer((req, res) => {
      if (req.url === '/partly') res.writeHead(206).write('x');
      if (req.url === '/huge') res.end(Buffer.alloc(64 << 20));
    });
    const port = await serve(server);
    for (const paths of [['/silent'], ['/partly'], ['/huge'], ['/pipelined-a', '/pipelined-b']]) {
      // A run for each, since requests that one long turn holds up share a record.
      wp.start({ slowMs: 0, stallMs: false });
      const socket = connect(
        port,
        paths.map((path) => `GET ${path} HTTP/1.1\r\nHost: test\r\n\r\n`).join(''),
      );
      const [req] = await once(server, 'request');
      socket.resetAndDestroy();
      await new Promise((resolve) => req.socket.on('close', resolve));
      await wp.stop();
    }
  });
  assert.deepEqual(http(records, 'GET /silent'), { method: 'GET', aborted: true });
  assert.deepEqual(http(records, 'GET /partly'), {
    method: 'GET',
    status: 206,
    aborted: true,
  });
  assert.equal(http(records, 'GET /huge').aborted, true);
  assert.deepEqual(labels(records).slice(2, 4), ['GET /pipelined-a', 'GET /pipelined-b']);
});

test('keep-alive and pipelined requests each have their own window, and annotations', async () => {
  const { records } = await scenario(async ({ wp, serve, connect, once, sleep }) => {
    wp.start({ slowMs: 0, stallMs: false, tags: { pod: 'a' } });
    const port = await serve(async (req, res) => {
      await sleep(req.url === '/b' ? 30 : 1);
      if (req.url === '/a') wp.annotate(req, { label: 'query Cart', tags: { tenant: 7 } });
      if (req.url === '/a') wp.annotate(req, { tags: { more: true } });
      if (req.url === '/poll') wp.annotate(req, { slowMs: false });
      res.end();
    });
    const text = (path, last) =>
      `GET ${path} HTTP/1.1\r\nHost: test\r\n${last ? 'Connection: close\r\n' : ''}\r\n`;
    const socket = connect(port, text('/a'));
    await once(socket, 'data');
    await sleep(200);
    socket.write(text('/b') + text('/poll') + text('/c', true));
    await once(socket, 'close');
  });
  assert.deepEqual(labels(records), ['GET /b', 'GET /c', 'query Cart']);
  assert.deepEqual(records[0].tags, { pod: 'a', tenant: 7, more: true });
  assert.ok(records[1].since >= records[0].since + records[0].ms + 190 && !records[1].http.aborted);
});

test('event streams and upgrades are exempt, and a request that never ends is logged and counted once', async () => {
  const { records } = await scenario(async ({ wp, serve, connect, once, sleep, until }) => {
    const { WebSocket, WebSocketServer } = require('ws');
    const server = require('node:http').createServer((req, res) => {
      if (req.url === '/events')
        res.writeHead(200, { 'Content-Type': 'text/event-stream' }).write(':\n\n');
      if (req.url === '/unsent') res.setHeader('content-type', 'text/event-stream');
    });
    new WebSocketServer({ server });
    const port = await serve(server);
    wp.start({ slowMs: 50, stallMs: false, historyMs: 1000 });
    const upgraded = new WebSocket(`ws://127.0.0.1:${port}/socket`);
    await once(upgraded, 'open');
    const sockets = ['/events', '/unsent', '/never'].map((path) =>
      connect(port, `GET ${path} HTTP/1.1\r\nHost: test\r\n\r\n`),
    );
    await until(() => wp.stats().records > 0);
    await sleep(300);
    upgraded.terminate();
    for (const socket of sockets) socket.destroy();
    await sleep(50);
  });
  assert.deepEqual(
    records.map(({ label, http: { lagMs: _, ...http }, afterMs }) => [label, http, afterMs > 0]),
    [
      ['GET /never', { method: 'GET', open: true }, false],
      ['GET /never', { method: 'GET', aborted: true }, true],
    ],
  );
  assert.ok(records[0].ms >= 800);
});

test('https requests are logged too', async () => {
  const { records } = await scenario(async ({ wp, serve, once }) => {
    const https = require('node:https');
    const psk = Buffer.alloc(16, 1);
    const tls = { ciphers: 'PSK-AES128-GCM-SHA256', maxVersion: 'TLSv1.2' };
    wp.start({ slowMs: 0, stallMs: false });
    const port = await serve(
      https.createServer({ ...tls, pskCallback: () => psk }, (_, res) => res.end()),
    );
    const client = {
      ...tls,
      pskCallback: () => ({ psk, identity: 'a' }),
      checkServerIdentity() {},
      agent: false,
    };
    (await once(https.get(`https://127.0.0.1:${port}/safe`, client), 'response'))[0].resume();
  });
  assert.equal(recordFor(records, 'GET /safe').http.status, 200);
});

test('HTTP/2 requests are logged to their end', async () => {
  const { records } = await scenario(async ({ wp, serve, once, sleep }) => {
    const http2 = require('node:http2');
    wp.start({ slowMs: 0, stallMs: false });
    const server = http2.createServer(async (req, res) => {
      if (req.url === '/reset') return;
      if (req.url === '/events')
        return res.writeHead(200, { 'content-type': 'text/event-stream' }).end();
      wp.annotate(req, { tags: { seen: true } });
      res.writeHead(201).write('x');
      await sleep(100);
      res.end();
    });
    const client = http2.connect(`http://127.0.0.1:${await serve(server)}`);
    for (const path of ['/items/7?secret', '/events'])
      await client.request({ ':path': path }).toArray();
    await sleep(20);
    const reset = client.request({ ':path': '/reset' });
    const [req] = await once(server, 'request');
    reset.close(http2.constants.NGHTTP2_CANCEL);
    await once(req.stream, 'close');
    client.close();
  });
  assert.deepEqual(labels(records), ['GET /items/:id', 'GET /reset']);
  assert.ok(records[0].ms >= 99 && records[0].tags.seen);
  assert.deepEqual(http(records, 'GET /items/:id'), { method: 'GET', status: 201 });
  assert.deepEqual(http(records, 'GET /reset'), { method: 'GET', aborted: true });
});

test('HTTP/2 streams that share a connection each get their own wait, once, in every run', async () => {
  const { records, result } = await scenario(async ({ wp, serve, sleep }) => {
    const http2 = require('node:http2');
    const routes = {
      first: async () => void (await sleep(300)),
      second: async () => void (await sleep(400)),
    };
    const server = http2.createServer().on('stream', async (stream, headers) => {
      await routes[headers[':path'].slice(1)]();
      stream.respond({}, { endStream: true });
    });
    const port = await serve(server);
    for (let run = 0; run < 2; run++) {
      wp.start({ attribute: true, slowMs: 200, stallMs: false });
      const client = http2.connect(`http://127.0.0.1:${port}`);
      await Promise.all(
        ['/first', '/second'].map((path) => client.request({ ':path': path }).toArray()),
      );
      await new Promise((resolve) => client.close(resolve));
      await wp.stop();
    }
    return server.listenerCount('stream');
  });
  assert.equal(result, 1);
  assert.deepEqual(
    records.map(({ label, route, awaits }) => [
      label,
      route.requests,
      awaits[0].site.split(' ')[0],
    ]),
    [1, 2].flatMap(() => [
      ['GET /first', 1, 'first'],
      ['GET /second', 1, 'second'],
    ]),
  );
});

test('one block that makes 80 requests slow gives one record', async () => {
  const { records, result } = await scenario(async ({ wp, serve, request, spin }) => {
    const waiting = [];
    const block = () => spin(700);
    const port = await serve((_, res) => {
      if (waiting.push(res) < 80) return;
      block();
      for (const response of waiting) response.end();
    });
    wp.start({ stallMs: false });
    await Promise.all(Array.from({ length: 80 }, (_, i) => request(port, `GET /items/${i}`)));
    await wp.stop();
    return wp.stats();
  });
  assert.deepEqual([records.length, records[0].also.length, records[0].suppressed], [1, 20, 79]);
  assert.equal(result.records + result.suppressed, 80);
  onWeight(() => assert.ok(weight(records[0], 'block') > (700 - records[0].spent.unsampled) / 2));
});

test('a stall lists the requests that were open, and the one that caused it', async () => {
  const { records } = await scenario(async ({ wp, serve, request, spin, sleep }) => {
    const port = await serve(async (req, res) => {
      wp.annotate(req, { label: req.url.slice(1) });
      if (req.url === '/bystander') await sleep(20).then(() => request(port, 'GET /culprit'));
      else spin(450);
      res.end();
    });
    wp.start({ slowMs: false, stallMs: 400 });
    await request(port, 'GET /bystander');
  });
  assert.deepEqual(
    records[0].inFlight.map(({ label }) => label),
    ['bystander', 'culprit'],
  );
});

test('a crowd of event streams leaves room to name the request that hangs', async () => {
  const { records } = await scenario(async ({ wp, serve, request, connect, once, sleep, spin }) => {
    const port = await serve((req, res) => {
      if (req.url === '/events')
        return res.writeHead(200, { 'content-type': 'text/event-stream' }).write(':');
      spin(600);
      res.end();
    });
    wp.start({ slowMs: false, maxMemoryMb: 1, historyMs: 1000, hangMs: 400, attribute: true });
    const streams = Array.from({ length: 150 }, () =>
      connect(port, 'GET /events HTTP/1.1\r\nHost: test\r\n\r\n'),
    );
    await Promise.all(streams.map((socket) => once(socket, 'data')));
    await sleep(300);
    await request(port, 'GET /last');
    for (const socket of streams) socket.destroy();
  });
  assert.ok(
    records.some(
      ({ trigger, blame }) => trigger === 'hang' && blame.others[0]?.label === 'GET /last',
    ),
  );
});

test('a malformed message on a channel costs one warning', async () => {
  const { result } = await scenario(({ wp }) => {
    const warnings = [];
    wp.on('warning', ({ code }) => warnings.push(code));
    wp.start({ file: false });
    for (const name of [
      'http.server.request.start',
      'undici:request:create',
      'http.client.request.start',
    ]) {
      require('node:diagnostics_channel').channel(name).publish({});
    }
    return warnings;
  });
  assert.deepEqual(result, ['WINDOWPROF_CHANNEL']);
});

for (const attribute of [false, true]) {
  test(`nothing is retained for a request that is gone (attribute: ${attribute})`, async () => {
    const { result } = await scenario(
      async ({ wp, serve, request, connect, once, until }, attribute) => {
        const references = [];
        const server = require('node:http').createServer((req, res) => {
          references.push(new WeakRef(req), new WeakRef(res), new WeakRef(req.socket));
          if (req.url === '/done') res.end();
        });
        const port = await serve(server);
        wp.start({ slowMs: 0, attribute });
        for (let i = 0; i < 20; i++) {
          await request(port, 'POST /done');
          const socket = connect(port, 'GET /left HTTP/1.1\r\nHost: test\r\n\r\n'.repeat(2));
          await once(server, 'request');
          socket.destroy();
        }
        const kept = references.splice(0);
        await request(port, 'GET /done'); // Node itself keeps the latest for a while.
        await until(() => {
          global.gc();
          return kept.every((reference) => !reference.deref());
        });
        return kept.length;
      },
      { data: attribute, flags: ['--expose-gc'] },
    );
    assert.equal(result, 180);
  });

  test(`outbound calls are listed by origin (attribute: ${attribute})`, async () => {
    const { records, result } = await scenario(
      async ({ wp, serve, sleep, once }, attribute) => {
        const { get } = require('node:http');
        const ports = [];
        for (const ms of [200, 100, Infinity, 150]) {
          ports.push(await serve((_, res) => ms < Infinity && setTimeout(() => res.end('x'), ms)));
        }
        const origins = ports.map((port) => `http://127.0.0.1:${port}`);
        await fetch('data:,');
        wp.start({ slowMs: false, stallMs: false, attribute });
        const measured = [];
        const timed = async (call) => {
          const since = performance.now();
          await call();
          measured.push(performance.now() - since);
        };
        const neighbours = sleep(1).then(() =>
          fetch(origins[3], { headers: { connection: 'close' } }),
        );
        let unfinished;
        await wp.track(
          'job',
          async () => {
            unfinished = get(`${origins[2]}/secret`).on('error', () => {});
            await timed(() =>
              fetch(`${origins[0]}/secret?secret`).then((response) => response.text()),
            );
            await timed(() =>
              once(get(`${origins[1].replace('//', '//me:secret@')}/secret`), 'response'),
            );
            await sleep(300);
          },
          { slowMs: 0 },
        );
        await neighbours;
        await wp.stop();
        unfinished.destroy();
        setImmediate(process.exit);
        return { origins, measured };
      },
      { data: attribute },
    );
    const { waits, ms } = recordFor(records, 'job');
    const to = (i) => waits.find(({ target }) => target === result.origins[i]);
    assert.equal(waits.length, attribute ? 3 : 4);
    assert.ok(waits.every(({ own }) => own === (attribute || undefined)));
    assert.ok(Math.abs(to(2).at + to(2).ms - ms) <= 1, 'the end of the unfinished call');
    assert.ok(to(0).ms >= 199 && to(0).ms <= result.measured[0] + 1);
    assert.ok(
      to(1).ms >= 99 && to(1).at >= to(0).at + to(0).ms - 1 && to(1).at + to(1).ms < ms - 250,
    );
    assert.doesNotMatch(JSON.stringify(waits), /secret/);
  });
}

test('a connection that outlasts many runs has one listener, and its requests can be annotated', async () => {
  const { records } = await scenario(async ({ wp, serve, connect, once }) => {
    const server = require('node:http').createServer();
    const socket = connect(await serve(server), '');
    for (let i = 0; i < 15; i++) {
      wp.start({ slowMs: 0, stallMs: false });
      socket.write('POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 1\r\n\r\nx');
      const [req, res] = await once(server, 'request');
      if (i === 14) for await (const _ of req) break;
      wp.annotate(req, { label: `run ${i}` });
      if (i % 2 === 1) await wp.stop();
      await once(res.end(), 'finish');
      await wp.stop();
    }
    socket.destroy();
  });
  assert.deepEqual(
    records.map(({ label, http }) => [label, http.open]),
    Array.from({ length: 15 }, (_, i) => [`run ${i}`, i % 2 === 1 || undefined]),
  );
});
