// How the database drivers are followed: whose a call is, however they are loaded, and with no harm.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, test } = require('node:test');
const { sum } = require('../support/log');
const { newFolder, recordFor, scenario } = require('../support/scenario');
const { CLIENTS } = require('./database-clients');
const { startMariadb, startPostgres, startRedis } = require('./databases');

const OPTIONS = { attribute: true, slowMs: 80, stallMs: false };

let servers = [];
const urls = {};
before(async () => {
  servers = await Promise.all([startPostgres(), startMariadb(), startRedis()]);
  [urls.postgres, urls.mysql, urls.redis] = servers.map(({ url }) => url);
  for (const driver of ['pg', 'mysql2']) {
    const { ask, close } = CLIENTS[driver].open(urls[CLIENTS[driver].service], 1);
    for (const table of ['orders', 'users']) await ask(`create table ${table} as select 1 as id`);
    await close();
  }
});
after(() => Promise.all(servers.map(({ stop }) => stop())));

/** `fn` gets the kit, and in its data `here`, for a require() that finds the drivers. */
const run = (fn, data, options) =>
  scenario(fn, { data: { urls, options: OPTIONS, here: __filename, ...data }, ...options });

/** How long a tracked call waited for something, which is given without its address. */
function waited(records, label, what) {
  const isIt = (entry) => entry.what?.replace(/ 127\.0\.0\.1:\d+/, '') === what;
  return sum(
    recordFor(records, label)
      .awaits.filter(isIt)
      .map(({ ms }) => ms),
  );
}

/** Each of these waits was made to last 100 ms or more. */
function assertWaited(records, label, ...whats) {
  const { awaits } = recordFor(records, label);
  for (const what of whats)
    assert.ok(waited(records, label, what) >= 50, `${what}: ${JSON.stringify(awaits)}`);
}

for (const [style, service, first] of [
  ['a pg Client', 'postgres', 'postgres SELECT'],
  ['a pg Pool', 'postgres', 'pool postgres'],
  ['a mysql2 connection', 'mysql', 'mysql SELECT'],
  ['a mysql2 pool', 'mysql', 'pool mysql'],
]) {
  test(`with ${style}, a query that had to queue calls back in its own request`, async () => {
    const { records } = await run(
      async ({ wp, sleep }, { urls, options, here, style, service }) => {
        const need = require('node:module').createRequire(here);
        wp.start(options);
        const url = urls[service];
        const db = {
          'a pg Client': () => new (need('pg').Client)(url),
          'a pg Pool': () => new (need('pg').Pool)({ connectionString: url, max: 1 }),
          'a mysql2 connection': () => need('mysql2').createConnection(url),
          'a mysql2 pool': () => need('mysql2').createPool({ uri: url, connectionLimit: 1 }),
        }[style]();
        const nap = service === 'mysql' ? 'sleep' : 'pg_sleep';
        const queries = (...sqls) =>
          new Promise((resolve) => {
            const next = () => (sqls.length > 0 ? db.query(sqls.shift(), next) : resolve());
            next();
          });
        let onHeld;
        const held = new Promise((resolve) => {
          onHeld = resolve;
        });
        const victim = held.then(() =>
          wp.track('victim', () =>
            queries('select 1', 'select nonsense', `select ${nap}(0.1) from orders`),
          ),
        );
        // It opens the connection, holds it, and stays open, so all could be taken for its own.
        await wp.track('holder', async () => {
          if (style === 'a pg Client') await db.connect();
          await queries('select 1');
          onHeld();
          await queries(`select ${nap}(0.3) from users`);
          await victim;
          await sleep(20);
        });
        await db.end();
        await wp.stop();
      },
      { style, service },
    );
    assertWaited(records, 'victim', first, `${service} SELECT orders`);
    assertWaited(records, 'holder', `${service} SELECT users`);
    assert.equal(waited(records, 'holder', `${service} SELECT orders`), 0);
  });
}

test("a command that ioredis sends in another request's pipeline is its own request's", async () => {
  const { records } = await run(async ({ wp, sleep }, { urls, options, here }) => {
    wp.start(options);
    const Redis = require('node:module').createRequire(here)('ioredis');
    const redis = new Redis(urls.redis, { enableAutoPipelining: true });
    await redis.ping();
    await Promise.all([
      wp.track('first', () => redis.get('key').then(() => sleep(100))),
      wp.track('second', () => redis.blpop('key', 0.2)),
    ]);
    const busy = "local t = redis.call('time')[1] while redis.call('time')[1] - t < 2 do end";
    await wp.track('multi', () => redis.multi().eval(busy, 0).exec());
    redis.disconnect();
    await wp.stop();
  });
  assertWaited(records, 'second', 'redis BLPOP');
  assertWaited(records, 'multi', 'redis EXEC');
});

test('a command that ioredis queues until it has connected counts once', async () => {
  const { records } = await run(async ({ wp }, { urls, options, here }) => {
    wp.start(options);
    const Redis = require('node:module').createRequire(here)('ioredis');
    const redis = new Redis(urls.redis);
    await wp.track('early', () => redis.blpop('key', 0.3));
    redis.disconnect();
    await wp.stop();
  });
  const [{ what, count }] = recordFor(records, 'early').awaits;
  assert.deepEqual([what.split(' ').at(-1), count], ['BLPOP', 1]);
});

test('drivers are found before and after start(), by import, and in several copies', async () => {
  const dir = newFolder();
  const installed = fs.realpathSync(path.join(__dirname, 'node_modules'));
  for (const name of ['pg', 'pg-pool']) {
    fs.cpSync(path.join(installed, name), path.join(dir, 'node_modules', name), {
      recursive: true,
    });
  }
  const { records, result } = await run(
    async ({ wp }, { urls, options, here }) => {
      const { createRequire } = require('node:module');
      const need = createRequire(here);
      const load = (name) => import(need.resolve(name));
      const before = need('pg');
      wp.start(options);
      const loaded = Object.keys(require.cache).filter((id) =>
        /node_modules.(?:knex|ioredis|mysql2|@redis)/.test(id),
      );
      const copy = createRequire(`${process.cwd()}/`)('pg');
      const knex = (await load('knex')).default({
        client: 'mysql2',
        connection: urls.mysql,
        pool: { min: 1, max: 1 },
      });
      const redis = new (await load('ioredis')).Redis(urls.redis);
      await Promise.all([knex.raw('select 1'), redis.ping()]);

      for (const [label, { Pool }] of Object.entries({ before, copy })) {
        const pool = new Pool({ connectionString: urls.postgres, max: 1 });
        const client = await pool.connect();
        setTimeout(() => client.release(), 300);
        await wp.track(label, async () => {
          const mine = await pool.connect();
          await mine.query('select pg_sleep(0.1) from orders');
          mine.release();
        });
        await pool.end();
      }
      const hog = knex.raw('select sleep(0.4)').then(() => {});
      await wp.track('knex', async () => await knex('orders').select('id'));
      await wp.track('ioredis', () => redis.blpop('key', 0.1));
      await hog;
      await knex.destroy();
      redis.disconnect();
      await wp.stop();
      return { loaded, distinct: copy.Client !== before.Client };
    },
    {},
    { dir, env: { NODE_PATH: installed } },
  );
  assert.deepEqual(result, { loaded: [], distinct: true });
  for (const label of ['before', 'copy']) {
    assertWaited(records, label, 'pool postgres', 'postgres SELECT orders');
  }
  assertWaited(records, 'knex', 'pool mysql');
  assertWaited(records, 'ioredis', 'redis BLPOP');
});

test('stop() puts back all that was changed, and a new start() follows the same connections', async () => {
  const { records, result } = await run(async ({ wp }, { urls, options, here }) => {
    const need = require('node:module').createRequire(here);
    const { Client, Pool } = need('pg');
    const Redis = need('ioredis');
    const classes = [Client, need('pg-pool'), need('knex').Client, Redis, Redis.Command];
    classes.push(need('redis').RedisClientPool);
    classes.push(need('knex/lib/dialects/postgres'));
    const look = () => classes.map(({ prototype }) => Object.getOwnPropertyDescriptors(prototype));
    const { isDeepStrictEqual } = require('node:util');
    const original = look();
    const changed = () => look().map((now, i) => !isDeepStrictEqual(now, original[i]));

    const pool = new Pool({ connectionString: urls.postgres, max: 1 });
    wp.start(options);
    const during = changed();
    const cutOff = wp.track('cut off', () =>
      Promise.all([1, 2].map(() => pool.query('select pg_sleep(0.02)'))),
    );
    await wp.stop();
    const after = changed();
    await cutOff;
    wp.start(options);
    await wp.track('again', () => pool.query('select pg_sleep(0.1) from orders'));
    await wp.stop();
    await pool.end();
    return { during, after };
  });
  assert.deepEqual(result, { during: Array(7).fill(true), after: Array(7).fill(false) });
  assertWaited(records, 'again', 'postgres SELECT orders');
});

test("Knex's first slow query has its exact line while it still waits, with no hook", async () => {
  const { records, result } = await run(async ({ wp, until }, { urls, options, here }) => {
    const need = require('node:module').createRequire(here);
    let hooked = 0;
    require('node:v8').promiseHooks.createHook = () => hooked++;
    wp.start({ ...options, slowMs: 400 });
    const { ask, close } = need('./database-clients').CLIENTS.knex.open(urls.postgres, 1);
    await ask('select 1');
    async function listOrders() {
      await ask('select pg_sleep(1.5) from orders');
    }
    const job = wp.track('job', listOrders);
    let stuck;
    await until(async () => {
      stuck = (await wp.capture({ lastMs: 1 })).stuck?.[0];
      return stuck?.site;
    });
    await job;
    await wp.stop();
    await close();
    return { hooked, stuck };
  });
  const [wait] = recordFor(records, 'job').awaits;
  assert.match(wait.site, /^listOrders /);
  assert.deepEqual([result.hooked, result.stuck.site, wait.near], [0, wait.site, undefined]);
});

test('results, errors, their stacks and unhandled rejections are as without the profiler', async () => {
  async function exercise({ wp, sleep }, { urls, options, here, profiled }) {
    const need = require('node:module').createRequire(here);
    const { CLIENTS, QUESTIONS } = need('./database-clients');
    const seen = [];
    // The folders differ, and so may which of Node's queues ran a job. An error that a driver makes
    // inside a wrapped call has the wrapper's frame.
    const varying =
      /\.script-\w+|run-\w+|\n.*node:internal\/(?:timers|process|async_hooks).*|\n.*host.registry\.js.*/g;
    const describe = (error) => String(error.stack).replace(varying, '');
    let onUnhandled;
    process.on('unhandledRejection', (error) => onUnhandled(error.message));
    Error.stackTraceLimit = 100;
    if (profiled) wp.start(options);

    async function tryOut(driver, { ask }, { quick, slow }) {
      await ask(slow(20));
      const order = [];
      await Promise.all([0, 1, 2].map((i) => ask(quick()).then(() => order.push(i))));
      const nonsense = driver.includes('redis') ? ['nonsense'] : 'select nonsense';
      try {
        await ask(nonsense);
      } catch (error) {
        seen.push([driver, order, describe(error)]);
      }
      const unhandled = new Promise((resolve) => {
        onUnhandled = resolve;
      });
      const dropped = ask(nonsense);
      if (!(dropped instanceof Promise) || driver === 'drizzle') dropped.then(() => {}); // These are lazy.
      seen.push(await Promise.race([unhandled, sleep(5000, 'swallowed', { ref: false })]));
    }
    for (const [driver, { service, open }] of Object.entries(CLIENTS)) {
      const db = await open(urls[service], 1);
      await wp.track(driver, () => tryOut(driver, db, QUESTIONS[service]));
      await db.close();
    }

    const pool = new (need('pg').Pool)({ connectionString: urls.postgres, max: 1 });
    const client = await pool.connect();
    pool.options.connectionTimeoutMillis = 100;
    const errors = await wp.track('timeout', () =>
      Promise.all([1, 2].map(() => pool.connect().catch((error) => error))),
    );
    seen.push(errors.map(describe), pool.waitingCount);
    client.release();
    await pool.end();
    if (profiled) await wp.stop();
    return seen;
  }
  const [bare, profiled] = await Promise.all(
    [false, true].map((on) => run(exercise, { profiled: on })),
  );
  assert.equal(bare.result.length, 2 * Object.keys(CLIENTS).length + 2);
  assert.ok(!bare.result.includes('swallowed'));
  assert.deepEqual(profiled.result, bare.result);
  assertWaited(profiled.records, 'timeout', 'pool postgres');
});

for (const [driver, { service }] of Object.entries(CLIENTS)) {
  test(`${driver}: cut connections, failed calls and a server that goes away leave nothing on the heap`, async () => {
    async function suffer(
      { wp, serve, sleep },
      { urls, options, here, driver, service, profiled },
    ) {
      const net = require('node:net');
      const { CLIENTS, QUESTIONS } =
        require('node:module').createRequire(here)('./database-clients');
      // Not every driver hands all its errors to a caller.
      for (const event of ['uncaughtException', 'unhandledRejection']) process.on(event, () => {});
      console.error = console.log = () => {};
      if (profiled) wp.start({ ...options, file: false });
      const url = new URL(urls[service]);
      const [sockets, target] = [new Set(), Number(url.port)];
      let isDown = false;
      const proxy = net.createServer({ noDelay: true }, (near) => {
        if (isDown) return near.destroy();
        const far = net.connect({ port: target, host: '127.0.0.1', noDelay: true });
        for (const [from, to] of [
          [near, far],
          [far, near],
        ]) {
          sockets.add(from);
          from
            .on('error', () => {})
            .on('close', () => sockets.delete(from) && to.destroy())
            .pipe(to);
        }
      });
      url.port = await serve(proxy);
      const db = await CLIENTS[driver].open(url.href, 4);
      const large = service === 'redis' ? ['ECHO', 'x'.repeat(8000)] : "select repeat('x', 8000)";
      const questions = [
        large,
        large,
        large,
        service === 'redis' ? ['nonsense'] : 'nonsense',
        QUESTIONS[service].quick(),
      ];
      let answered = 0;
      async function load(rounds) {
        for (let i = 0; i < rounds; i++) {
          const asked = questions.map((question) =>
            wp.track('ask', async () => (await db.ask(question)) && answered++),
          );
          let timer;
          await Promise.race([
            Promise.allSettled(asked),
            new Promise((resolve) => {
              timer = setTimeout(resolve, 30);
            }),
          ]);
          clearTimeout(timer);
        }
      }
      await load(100);
      for (let i = 0; i < 3; i++) {
        const loading = load(20);
        await sleep(5);
        isDown = i > 0;
        for (const socket of sockets) socket.destroy();
        await sleep(60);
        isDown = false;
        await loading;
      }
      await sleep(1100);
      const heap = () => global.gc() ?? process.memoryUsage().heapUsed;
      const before = heap();
      answered = 0;
      await load(400);
      await sleep(1100);
      const grown = heap() - before;
      setImmediate(process.exit);
      return { grown, answered };
    }
    const [bare, profiled] = await Promise.all(
      [false, true].map((on) =>
        run(suffer, { driver, service, profiled: on }, { flags: ['--expose-gc'] }),
      ),
    );
    const said = JSON.stringify([bare.result, profiled.result]);
    // The replies are 9.6 MB.
    assert.ok(profiled.result.answered > 1000, said);
    assert.ok(profiled.result.grown < bare.result.grown + 2e6, said);
  });
}
