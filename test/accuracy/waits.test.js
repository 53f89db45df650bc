// What a slow request waited for, and where, against the time that the request itself measured.
// Each incident runs on an idle server and on one that is about 70% busy with other requests.

const assert = require('node:assert/strict');
const { explain } = require('../..');
const { weight } = require('../support/log');
const { assertNear, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

async function server({ wp, spin, sleep, serve, once }, { busy, rounds }) {
  const { pbkdf2 } = require('node:crypto');
  const fs = require('node:fs/promises');
  const http = require('node:http');
  const net = require('node:net');
  const { promisify } = require('node:util');
  const zlib = require('node:zlib');
  const world = require('./outside').outside();
  const ports = await world.services();
  const upstream = `http://127.0.0.1:${ports.http}`;
  await (await fetch(`${upstream}/0`)).text();
  for (let i = 0; i < 2; i++) net.isIP('warms up its regular expressions');
  wp.start({ attribute: true, slowMs: 400, stallMs: false, maxRecordsPerMinute: 1000 });

  /** A driver that nobody has heard of, on a socket that was opened outside any request. */
  async function driver() {
    const socket = net.connect(ports.tcp, '127.0.0.1').unref();
    await once(socket, 'connect');
    return (ms, callback) => socket.once('data', callback).write(String(ms));
  }
  const [ask, askBack, askLate, askThrough] = await Promise.all(Array.from({ length: 4 }, driver));
  const query = (send, ms) => new Promise((resolve) => send(ms, resolve));
  const get = (url, options) =>
    new Promise((resolve) => http.get(url, options, (res) => res.resume().on('end', resolve)));
  const oneSocket = new http.Agent({ maxSockets: 1 });
  let locked = Promise.resolve();
  const lock = () => new Promise((resolve) => locked.then(resolve));

  const fifo = require('node:path').resolve('fifo');
  require('node:child_process').execFileSync('mkfifo', [fifo]);
  /** Keeps all four threads of the pool in open(), which takes no CPU from anybody. */
  function fillThreadPool() {
    const { open, openSync, closeSync } = require('node:fs');
    let left = 4;
    let writer;
    const opened = (_, descriptor) => {
      closeSync(descriptor);
      if (--left === 0) closeSync(writer);
    };
    for (let i = 0; i < 4; i++) open(fifo, 'r', opened);
    setTimeout(() => {
      writer = openSync(fifo, 'w');
    }, 800);
  }

  const measured = {};
  const routes = {
    async home() {
      (function renderHome() {
        spin(4);
      })();
    },
    async socket() {
      await query(ask, 600);
    },
    async fetched() {
      await (await fetch(`${upstream}/600`)).text();
    },
    async loop() {
      for (let i = 0; i < 60; i++) await get(`${upstream}/15`);
    },
    async fetchLoop() {
      for (let i = 0; i < 60; i++) await (await fetch(`${upstream}/15`)).text();
    },
    async pool() {
      await get(`${upstream}/30`, { agent: oneSocket }); // A sweep meets the call too.
    },
    async lookup() {
      const lookup = (_host, _options, callback) => setTimeout(callback, 600, null, '127.0.0.1', 4);
      await get(`http://slow.test:${ports.http}/0`, { lookup, autoSelectFamily: false });
    },
    async backOff() {
      for (const ms of [100, 200, 400]) await sleep(ms);
    },
    async mutex() {
      const heartbeat = setInterval(() => {}, 30);
      await lock();
      clearInterval(heartbeat);
    },
    async command() {
      await promisify(require('node:child_process').exec)('sleep 0.6');
    },
    async poll() {
      for (let i = 0; i < 60; i++) {
        await fs.stat('.');
        await sleep(10);
      }
    },
    async all() {
      const quick = async () => void (await sleep(500));
      const last = async () => void (await get(`${upstream}/700`));
      await Promise.all([last(), quick()]);
    },
    async tracked() {
      const inner = async () => void (await sleep(600));
      await wp.track('inner', inner, { slowMs: false });
    },
    async upload(req) {
      for await (const _ of req);
    },
    async download(_, res) {
      await once(res.end(Buffer.alloc(24 << 20)), 'finish');
    },
    async aborted() {
      await get(`${upstream}/900`);
    },
    async hashed() {
      await promisify(pbkdf2)('a', 'b', 1, 8, 'sha256');
    },
    async zipped() {
      await promisify(zlib.gzip)('a');
    },
    async statted() {
      await fs.stat('.');
    },
    async resolved() {
      await get(`http://localhost:${ports.http}/0`, { family: 4 });
    },
    async late() {
      await query(askLate, 400);
    },
    async through() {
      await query(askThrough, 1100);
    },
    async block() {
      measured.blocked = (function renderPdf() {
        return spin(380);
      })();
    },
  };
  const port = await serve(async (req, res) => {
    const since = performance.now();
    const name = req.url.slice(1);
    function finish() {
      measured[name] = { since, ms: performance.now() - since };
      res.end();
    }
    if (name === 'callback') return askBack(600, finish);
    await routes[name](req, res);
    finish();
  });
  if (busy) await world.keepBusy({ port, path: '/home', restMs: 1 });

  const setUps = {
    mutex() {
      locked = sleep(900);
    },
    pool: () => void get(`${upstream}/800`, { agent: oneSocket }),
    hashed: fillThreadPool,
    block: () => sleep(260),
  };
  const options = {
    upload: { uploadMs: 600 },
    download: { readAfterMs: 800 },
    aborted: { abortAfterMs: 600 },
  };
  for (const names of rounds) {
    const run = async (name, i) => {
      await sleep(i * 20); // Or they would be each other's neighbours.
      await setUps[name]?.();
      await world.request({ port, path: `/${name}`, ...options[name] });
    };
    await Promise.all(names.map(run));
  }
  world.close();
  return { measured, ports };
}

/** Node 20 publishes an HTTP call only once it has a socket. */
const TELLS_OF_QUEUED_CALLS = !process.version.startsWith('v20.');

/** For each route: the cause, what it waited for, and in which function. */
const expectations = ({ tcp, http }) => ({
  socket: ['wait', `socket 127.0.0.1:${tcp}`, 'socket'],
  callback: ['wait', `socket 127.0.0.1:${tcp}`],
  fetched: ['upstream', `http://127.0.0.1:${http}`, 'fetched'],
  pool: ['wait', TELLS_OF_QUEUED_CALLS ? `pool http://127.0.0.1:${http}` : undefined, 'pool'],
  lookup: ['wait', 'dns slow.test', 'lookup'],
  backOff: ['wait', 'timer', 'backOff'],
  mutex: ['wait', undefined, 'mutex'],
  command: ['wait', 'child process', 'command'],
  all: ['upstream', `http://127.0.0.1:${http}`, 'last'],
  tracked: ['wait', 'timer', 'inner'],
  upload: ['client', 'client upload', 'upload'],
  loop: ['upstream', `http://127.0.0.1:${http}`, 'loop'],
  fetchLoop: ['upstream', `http://127.0.0.1:${http}`, 'fetchLoop'],
  download: ['client', 'client download'],
  aborted: ['upstream', `http://127.0.0.1:${http}`],
  hashed: ['wait', 'thread pool pbkdf2', 'hashed'],
  zipped: ['wait', 'thread pool zlib', 'zipped'],
  statted: ['wait', 'thread pool fs', 'statted'],
  resolved: ['wait', 'dns localhost', 'resolved'],
  through: ['wait', `socket 127.0.0.1:${tcp}`, 'through'],
});

const ROUNDS = [
  [
    'socket',
    'callback',
    'fetched',
    'pool',
    'lookup',
    'backOff',
    'mutex',
    'all',
    'tracked',
    'upload',
    'aborted',
  ],
  ['hashed', 'zipped', 'statted', 'resolved', 'download'],
  ['loop'],
  ['fetchLoop'],
  ['command'],
  ['poll'],
  ['late', 'through', 'block'],
];

for (const busy of [false, true]) {
  test(`each wait is named and weighed, on ${busy ? 'a busy' : 'an idle'} server`, async () => {
    const { records, result } = await scenario(server, { data: { busy, rounds: ROUNDS } });
    const recordOf = (name) =>
      records.find(({ label }) => label === `GET /${name}` || label === `POST /${name}`);
    for (const [name, [cause, what, site]] of Object.entries(expectations(result.ports))) {
      const record = recordOf(name);
      const [first] = record.awaits;
      const verdict = explain(record);
      assert.deepEqual([name, verdict.cause, first?.what], [name, cause, what]);
      if (site)
        assert.ok(
          first.site?.startsWith(`${site} (`) && verdict.text.includes(` in ${site}, `),
          verdict.text,
        );
      assert.doesNotMatch(verdict.text, /home|block|render|timed out/i);
      if (name === 'resolved') assert.equal(first.count, 1);
      const waiting = record.stacks.filter(({ frames }) => frames[1] === '[waiting]');
      assert.doesNotMatch(JSON.stringify(waiting), /_hooks|lib\/requests/);
      assert.ok(weight(record, '[waiting]', '(idle)', ...(what ? [`[${what}]`] : [])) >= first.ms);
      if (/loop/i.test(name))
        onWeight(() => assert.ok(first.count >= 54 && first.count <= 60, verdict.text));
      // What it measured includes its own running, which a cold start or a loop makes long.
      const ms =
        (name === 'aborted' ? record : result.measured[name]).ms -
        record.blame.own -
        record.spent.gc;
      assertNear(first.ms, ms, ms / 10, name);
    }

    assert.match(explain(recordOf('poll')).text, /^waited \d+ ms for a timer, 60 times, in poll, /);

    // The reply came 400 ms after the question, and the neighbour held it from then on.
    const late = recordOf('late');
    const { blocked, late: asked } = result.measured;
    assertNear(late.awaits[0].ms, 400, 40, 'the wait for the reply');
    assertNear(
      weight(late, '[other GET /block]', 'renderPdf'),
      blocked.until - asked.since - 400,
      40,
    );
    assert.match(explain(late).text, /blocked \d+ ms by GET \/block in \w+/);
  });
}

test("a long poll among many promises leaves the hooks' budget to a request that waits for a lock", async () => {
  const { records } = await scenario(async ({ wp, sleep }) => {
    wp.start({ attribute: true, slowMs: 400, stallMs: false });
    const churn = async (awaits) => {
      for (let i = 0; i < awaits; i++) await null;
    };
    wp.track('poll', () => new Promise((resolve) => Object.assign(global, { resolve })));
    await sleep(200);
    await churn(50_000); // More than the whole budget.
    // Several times what the budget earns.
    const traffic = setInterval(churn, 10, 250);
    await sleep(5000);
    for (const label of ['first', 'second']) {
      const lock = sleep(450);
      await wp.track(label, async function waitForLock() {
        await new Promise((resolve) => lock.then(resolve));
        await churn(1);
      });
    }
    clearInterval(traffic);
  });
  assert.deepEqual(
    records
      .filter(({ label }) => label !== 'poll')
      .map(({ label, awaits }) => [label, awaits?.[0]?.site.split(' ')[0]]),
    [
      ['first', 'waitForLock'],
      ['second', 'waitForLock'],
    ],
  );
});

test('a wait that a callback ends is not put down to the function that awaits next', async () => {
  const { records } = await scenario(async ({ wp, sleep }) => {
    const { AsyncResource } = require('node:async_hooks');
    wp.start({ attribute: true, slowMs: 300, stallMs: false });
    for (const ms of [1, 30]) {
      let unlock;
      const save = async (done) => {
        await sleep(ms);
        done();
      };
      const lock = (resolve) => {
        unlock = AsyncResource.bind(() => save(resolve));
      };
      const slow = wp.track(`then ${ms}`, () => new Promise(lock));
      setTimeout(() => unlock(), 700);
      await slow;
    }
  });
  assert.equal(records.length, 2);
  for (const record of records) assert.doesNotMatch(explain(record).text, /save/);
});
