// Requests that time out, are abandoned or never finish, on an idle server and a busy one.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { explain } = require('../..');
const { cli } = require('../reader/helpers');
const { finished, launch, scenario } = require('../support/scenario');

const skip = Number.parseInt(process.versions.node, 10) < 24;

async function server(
  { wp, serve, request, connect, sleep, spin, once, until },
  { incident, busy },
) {
  const silent = await serve(() => {});
  const waiters = [];
  async function fetchQuote(options) {
    const reply = await fetch(`http://127.0.0.1:${silent}/`, options);
    return reply.text();
  }
  async function withLock() {
    await new Promise((turn) => waiters.push(turn));
    return 'locked';
  }
  async function nap() {
    await sleep(60_000, null, { ref: false });
    return 'rested';
  }
  const answer = (res, work) =>
    work.then(
      () => res.writeHead(504).end(),
      () => res.writeHead(504).end(),
    );
  const handlers = {
    race: (res) => answer(res, Promise.race([fetchQuote(), sleep(400)])),
    signal: (res) => answer(res, fetchQuote({ signal: AbortSignal.timeout(400) })),
    'race for a lock': (res) => answer(res, Promise.race([withLock(), sleep(400)])),
    fetch: async (res) => res.end(await fetchQuote()),
    timer: async (res) => res.end(await nap()),
    lock: async (res) => res.end(await withLock()),
    unanswered: async () => {
      await sleep(1);
    },
  };
  await fetchQuote({ signal: AbortSignal.timeout(50) }).catch(() => {});
  wp.start({ slowMs: 150, stallMs: false, hangMs: 900, slowMsByLabel: { 'GET /': false } });
  const port = await serve((req, res) =>
    req.url === '/home' ? res.end(String(spin(2).ms)) : handlers[incident.kind](res),
  );
  let going = busy;
  const others = (async () => {
    while (going) await request(port, 'GET /home').then(() => sleep(2));
  })();
  for (let i = 0; i < 3; i++) {
    const socket = connect(port, 'GET /victim HTTP/1.1\r\nHost: test\r\n\r\n');
    await (incident.ending === 'timeout' ? once(socket, 'data') : sleep(450));
    if (incident.ending !== 'stuck') socket.destroy();
    await sleep(150);
  }
  await until(() => wp.stats().records > 0);
  going = false;
  await others;
  const { stuck } = await wp.capture();
  await wp.stop();
  setImmediate(process.exit);
  return stuck ?? [];
}

const UPSTREAM = String.raw`for http://127\.0\.0\.1:\d+ in fetchQuote`;

describe('the verdict', { skip, concurrency: 2 }, () => {
  for (const [kind, ending, expected, line] of [
    ['race', 'timeout', `timed out after waiting \\d+ ms ${UPSTREAM}`, 'await fetch('],
    ['signal', 'timeout', `timed out after waiting \\d+ ms ${UPSTREAM}`, 'await fetch('],
    [
      'race for a lock',
      'timeout',
      'timed out after waiting \\d+ ms in withLock',
      'await new Promise',
    ],
    ['fetch', 'abort', `aborted after waiting \\d+ ms ${UPSTREAM}`, 'await fetch('],
    ['timer', 'abort', 'aborted after waiting \\d+ ms (for a timer )?in nap', 'await sleep(60'],
    ['lock', 'abort', 'aborted after waiting \\d+ ms in withLock', 'await new Promise'],
    ['lock', 'stuck', 'still waiting after \\d+ ms in withLock', 'await new Promise'],
    ['unanswered', 'stuck', 'nothing is pending for it'],
  ]) {
    for (const busy of [false, true]) {
      test(`${kind}, ${ending}, ${busy ? 'busy' : 'idle'}`, async () => {
        const { records, result, child } = await scenario(server, {
          data: { incident: { kind, ending }, busy },
        });
        const texts = records
          .filter(({ label }) => label === 'GET /victim')
          .map((record) => explain(record).text);
        const text = texts.findLast((one) => new RegExp(`^${expected}`).test(one));
        assert.ok(text, texts.join('\n'));
        assert.doesNotMatch(texts.join(), /GET \/home/);
        // An earlier record may know less, but names nothing else than the handler around it.
        const names = (one) => / in (.+?), /.exec(one)?.[1];
        for (const one of texts)
          assert.ok([undefined, names(text), kind].includes(names(one)), one);
        if (line) {
          const source = require('node:fs')
            .readFileSync(child.spawnargs.at(-1), 'utf8')
            .split('\n');
          assert.ok(source[/app\.js:(\d+)/.exec(text)[1] - 1].includes(line), text);
          assert.doesNotMatch(text, /just before/);
        }
        if (ending === 'stuck')
          assert.equal(result.find(({ label }) => label === 'GET /victim').count, 3);
      });
    }
  }
});

test("a request's brief pause is not taken for where its label's others are stuck", {
  skip,
}, async () => {
  const { result } = await scenario(async ({ wp, sleep }) => {
    wp.start({ slowMs: 300, stallMs: false });
    async function pause() {
      await sleep(150);
    }
    const stuck = () => new Promise(() => {});
    wp.track('job', stuck);
    await sleep(500);
    wp.track('job', () => pause().then(stuck));
    await sleep(50);
    const { stuck: groups } = await wp.capture();
    return groups.filter(({ oldestMs }) => oldestMs > 500).map(({ site }) => site ?? 'unknown');
  });
  assert.deepEqual(result, ['unknown']);
});

async function outage({ wp, serve, connect, sleep }, how) {
  wp.start({ slowMs: 100, stallMs: false });
  if (how === 'listener') process.on('SIGTERM', () => process.exit(0));
  const waiters = [];
  async function withLock() {
    await new Promise((turn) => waiters.push(turn));
  }
  const port = await serve(async (_, res) => res.end(await withLock()));
  for (let i = 0; i < 50; i++) {
    connect(port, 'GET /cart HTTP/1.1\r\nHost: test\r\n\r\n');
    await sleep(10);
  }
  await sleep(1500);
  console.log('ready');
  if (how === 'stop') await wp.stop().then(() => process.exit(0));
}

for (const how of ['default', 'listener', 'stop']) {
  test(`requests that are waiting at a ${how} stop are in the summary, with their function`, {
    skip,
  }, async () => {
    const run = launch(outage, { data: how });
    await require('../support/kit').until(() => run.stdout);
    if (how === 'default') {
      const { stdout } = cli(['dump'], { cwd: run.dir });
      assert.match(
        stdout,
        /50 open requests\n +50 {2}GET \/cart {3}oldest \d\.\d s {3}waiting in withLock, /,
      );
    }
    if (how !== 'stop') run.child.kill('SIGTERM');
    await (how === 'default' ? run.ended : finished(run));
    const problems = cli(['summary', '--json'], { cwd: run.dir })
      .stdout.trim()
      .split('\n')
      .map(JSON.parse);
    assert.deepEqual(
      problems.map(({ requests, open }) => requests + open),
      [50],
    );
    assert.match(problems[0].verdict, /in withLock, \S+app\.js:\d+/);
  });
}

test('a SIGTERM in an outage loses no count', async () => {
  const { stdout, records } = await launch(async ({ wp, sleep, fs }) => {
    wp.start({ slowMs: 20, stallMs: false, maxRecordsPerMinute: 3 });
    let ended = 0;
    for (let i = 0; i < 100; i++) {
      (async () => {
        for (;;) await wp.track(`job ${i % 20}`, () => sleep(40)).then(() => ended++);
      })();
    }
    await sleep(1500);
    fs.writeSync(1, String(ended));
    process.kill(process.pid, 'SIGTERM');
    for (;;);
  }).ended;
  const own = records.filter(({ trigger }) => trigger === 'slow').length;
  const counted = records
    .flatMap(({ folded = [] }) => folded)
    .reduce((sum, { requests }) => sum + requests, own);
  assert.ok(Number(stdout) > 500);
  assert.equal(counted, Number(stdout));
});

test('a client that does not read is the cause, whatever feeds the response', {
  skip,
}, async () => {
  const { records } = await scenario(async ({ wp, serve, connect, sleep, once }) => {
    const { pipeline } = require('node:stream/promises');
    const body = require('node:crypto').randomBytes(20e6);
    const store = await serve((_, res) => res.end(body));
    wp.start({ slowMs: 400, stallMs: false, slowMsByLabel: { 'GET /': false } });
    const port = await serve(async (req, res) => {
      const [source] = await once(
        require('node:http').get(`http://127.0.0.1:${store}/`, { agent: false }),
        'response',
      );
      await pipeline(
        source,
        ...(req.url === '/gzip' ? [require('node:zlib').createGzip({ level: 0 })] : []),
        res,
      );
    });
    for (const path of ['/proxy', '/gzip']) {
      const socket = connect(
        port,
        `GET ${path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n`,
      );
      await sleep(1200);
      await once(socket.resume(), 'close');
    }
  });
  assert.deepEqual(
    records.map((record) => explain(record).cause),
    ['client', 'client'],
  );
});

test("Node's own timer for the Date header is no wait, and a worker made at start-up is one", {
  skip,
}, async () => {
  const { records } = await scenario(async ({ wp, serve, connect, request, sleep, once }) => {
    const source =
      "const port = require('node:worker_threads').parentPort; port.on('message', () => setTimeout(() => port.postMessage(1), 400))";
    const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
    wp.start({ slowMs: 200, stallMs: false });
    const port = await serve(async (req, res) => {
      if (req.url === '/feed') return res.write('first');
      worker.postMessage(1);
      await once(worker, 'message');
      res.end();
    });
    const socket = connect(port, 'GET /feed HTTP/1.1\r\nHost: test\r\n\r\n');
    await sleep(1100);
    socket.destroy();
    await request(port, 'GET /resize');
    await worker.terminate();
  });
  const [feed, resize] = records.map((record) => explain(record).text);
  assert.doesNotMatch(feed, /timer/);
  assert.match(resize, /^waited \d+ ms for a worker thread/);
});
