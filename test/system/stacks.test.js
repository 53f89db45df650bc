// The label, the cause and the function, on the stacks that services run, with other requests going on.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, describe, test } = require('node:test');
const { explain } = require('../..');
const { cli } = require('../reader/helpers');
const { newFolder, scenario } = require('../support/scenario');
const { CLIENTS } = require('./database-clients');
const { startMariadb, startMongodb, startPostgres, startRedis } = require('./databases');

const urls = {};
let servers = [];
before(async () => {
  servers = await Promise.all([startPostgres(), startMariadb(), startRedis(), startMongodb()]);
  [urls.postgres, urls.mysql, urls.redis, urls.mongodb] = servers.map(({ url }) => url);
  for (const driver of ['pg', 'mysql2']) {
    const { ask, close } = CLIENTS[driver].open(urls[CLIENTS[driver].service], 1);
    await ask("create table orders as select 1 as id, 'secret' as note");
    if (driver === 'pg')
      await ask('create view slow_orders as select id from orders, pg_sleep(0.3)');
    await close();
  }
});
after(() => Promise.all(servers.map(({ stop }) => stop())));

/** Runs `body(kit)` beside a stream of short requests. */
async function beside(kit, { here, urls, body, options, data }) {
  const { wp, serve, request, spin, sleep } = kit;
  wp.start({ slowMs: 150, stallMs: false, ...options });
  const port = await serve((req, res) =>
    res.end(String(wp.annotate(req, { slowMs: false }) ?? spin(2).ms)),
  );
  let going = true;
  const others = (async () => {
    while (going) await request(port, 'GET /home').then(() => sleep(2));
  })();
  const need = require('node:module').createRequire(here);
  /** Serves a handler, and requests it some times in a row. */
  async function visit(handler, times = 2) {
    const port = await serve(async (_, res) => res.end(typeof (await handler())));
    for (let i = 0; i < times; i++) await request(port, 'GET /orders').then(() => sleep(150));
  }
  const result = await require(body)({ ...kit, need, urls, visit, data });
  going = false;
  await others;
  await wp.stop();
  setImmediate(process.exit);
  return result;
}

async function run(fn, { dir = newFolder(), options, data } = {}) {
  const body = path.join(dir, 'service.js');
  fs.writeFileSync(body, `module.exports = ${fn}`);
  const ran = await scenario(beside, {
    dir,
    flags: ['--no-warnings'],
    data: { here: __filename, urls, body, options, data },
  });
  assert.doesNotMatch(fs.readFileSync(path.join(dir, 'windowprof.log'), 'utf8'), /secret/);
  const slow = ran.records.filter(({ trigger }) => trigger === 'slow');
  const said = slow.map((record) =>
    `${record.label}: ${explain(record).text}`.replace(/127\.0\.0\.1:\d+/g, 'HOST'),
  );
  return { ...ran, slow, said };
}

/** Every record of that label says so. On a busy server the first may lack its function, but never has another. */
function assertSays({ said }, label, pattern) {
  const texts = said.filter((text) => text.startsWith(`${label}: `));
  assert.ok(texts.length > 0, `none among ${said}`);
  const lacksFunction = texts.length > 1 && !/ in \S+, \S+:\d/.test(texts[0]);
  for (const text of texts.slice(Number(lacksFunction))) assert.match(text, pattern);
}

const waitedFor = (what, name = 'listOrders') =>
  new RegExp(`: waited \\d+ ms for ${what.replace(/[()]/g, '\\$&')}(, \\d+ times,)? in ${name}, `);

const DRIVERS = {
  mongodb: [
    'mongodb HOST (find orders)',
    async ({ need, urls, visit }) => {
      const orders = (await need('mongodb').MongoClient.connect(urls.mongodb))
        .db()
        .collection('orders');
      await orders.replaceOne({ _id: 1 }, { note: 'secret' }, { upsert: true });
      await visit(async function listOrders() {
        return await orders.find({ note: 'secret', $where: 'sleep(300) || true' }).toArray();
      });
    },
  ],
  mongoose: [
    'mongodb HOST (find carts)',
    async ({ need, urls, visit }) => {
      const mongoose = await need('mongoose').connect(urls.mongodb);
      const Cart = mongoose.model('Cart', new mongoose.Schema({ note: String }));
      await Cart.create({ note: 'secret' });
      await visit(async function listOrders() {
        return await Cart.find({ $where: 'sleep(300) || true' });
      });
    },
  ],
  sequelize: [
    'postgres HOST (SELECT slow_orders)',
    async ({ need, urls, visit }) => {
      const db = new (need('sequelize').Sequelize)(urls.postgres, { logging: false });
      const Order = db.define('slow_orders', {}, { timestamps: false });
      await db.authenticate();
      await visit(async function listOrders() {
        return await Order.findAll();
      });
    },
  ],
  'mysql2 2.3': [
    'mysql HOST (SELECT orders)',
    async ({ need, urls, visit }) => {
      const db = need('mysql2-oldest/promise').createPool(urls.mysql);
      await db.query('select 1');
      await visit(async function listOrders() {
        return await db.query("select sleep(0.3), 'secret' from orders");
      });
    },
  ],
  'postgres 3.4': [
    'postgres HOST (SELECT slow_orders)',
    async ({ need, urls, visit }) => {
      const sql = need('postgres-oldest')(urls.postgres);
      await sql`select 1`;
      await visit(async function listOrders() {
        return await sql`select * from slow_orders where ${'secret'} <> ''`;
      });
    },
  ],
  'pg with a callback': [
    'postgres HOST (SELECT slow_orders)',
    async ({ need, urls, visit }) => {
      const db = new (need('pg').Pool)({ connectionString: urls.postgres });
      function listOrders(done) {
        db.query('select * from slow_orders', done);
      }
      await db.query('select 1');
      await visit(() => new Promise(listOrders));
    },
  ],
};

describe('a slow query', { concurrency: 1 }, () => {
  for (const [name, [what, fn]] of Object.entries(DRIVERS)) {
    test(`through ${name}`, async () => assertSays(await run(fn), 'GET /orders', waitedFor(what)));
  }

  for (const name of ['redis-oldest', 'redis-5']) {
    test(`through ${name}`, async () => {
      const ran = await run(
        async ({ need, urls, visit, data }) => {
          const client = need(data).createClient({ url: urls.redis });
          await client.connect();
          await client.ping();
          await visit(async function listOrders() {
            return await client.blPop('secret', 0.3);
          });
        },
        { data: name },
      );
      assertSays(ran, 'GET /orders', waitedFor('redis HOST (BLPOP)'));
    });
  }

  test('through Prisma, which batches it', async () => {
    const dir = newFolder();
    fs.symlinkSync(path.join(__dirname, 'node_modules'), path.join(dir, 'node_modules'));
    fs.writeFileSync(
      path.join(dir, 'schema.prisma'),
      'generator client {\nprovider = "prisma-client-js"\noutput = "generated"\n}\ndatasource db {\nprovider = "postgresql"\n}\nmodel slow_orders {\nid Int @id\n}\n',
    );
    const env = {
      ...process.env,
      PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
      CHECKPOINT_DISABLE: '1',
    };
    execFileSync(
      process.execPath,
      [require.resolve('prisma/build/index.js'), 'generate', '--schema', 'schema.prisma'],
      { cwd: dir, env },
    );
    const ran = await run(
      async ({ need, urls, visit }) => {
        const adapter = new (need('@prisma/adapter-pg').PrismaPg)({
          connectionString: urls.postgres,
        });
        const db = new (require('./generated').PrismaClient)({ adapter });
        await db.$queryRaw`select 1`;
        await visit(async function listOrders() {
          return await Promise.all(
            [1, 2].map((id) => db.slow_orders.findUnique({ where: { id } })),
          );
        });
      },
      { dir },
    );
    assertSays(ran, 'GET /orders', waitedFor('postgres HOST (SELECT public.slow_orders)'));
  });

  for (const bundler of ['esbuild', 'webpack']) {
    test(`in a bundle by ${bundler}`, async () => {
      const dir = newFolder();
      fs.symlinkSync(path.join(__dirname, 'node_modules'), path.join(dir, 'node_modules'));
      fs.writeFileSync(
        path.join(dir, 'orders.js'),
        `const { Pool } = require('pg');
        exports.open = async (connectionString) => {
          const db = new Pool({ connectionString });
          await db.query('select 1');
          return async function listOrders() {
            return (await db.query("select *, 'secret' from slow_orders")).rows;
          };
        };`,
      );
      if (bundler === 'esbuild') {
        require('esbuild').buildSync({
          absWorkingDir: dir,
          entryPoints: ['orders.js'],
          outfile: 'bundle.js',
          bundle: true,
          platform: 'node',
          sourcemap: true,
          external: ['pg-native'],
        });
      } else {
        const config = {
          context: dir,
          mode: 'none',
          target: 'node',
          entry: './orders.js',
          devtool: 'source-map',
          externals: { 'pg-native': 'commonjs pg-native' },
          output: { path: dir, filename: 'bundle.js', library: { type: 'commonjs2' } },
        };
        await require('node:util').promisify(require('webpack'))(config);
      }
      await run(async ({ urls, visit }) => visit(await require('./bundle').open(urls.postgres)), {
        dir,
      });
      const verdicts = cli(['list', '--source-maps', '--label', 'orders'], { cwd: dir })
        .stdout.trim()
        .split('\n');
      assert.match(
        verdicts.at(-1),
        /waited \d+ ms for postgres \S+ \(SELECT slow_orders\) in listOrders, orders\.js:6/,
      );
    });
  }
});

const POOLS = {
  pg: `const db = new (need('pg').Pool)({ connectionString: urls.postgres, max: 3 });
    const take = () => db.connect();
    const ask = () => db.query('select 1');`,
  mysql2: `const db = need('mysql2/promise').createPool({ uri: urls.mysql, connectionLimit: 3 });
    const take = () => db.getConnection();
    const ask = () => db.query('select 1');`,
  knex: `const db = need('knex')({ client: 'pg', connection: urls.postgres, pool: { min: 0, max: 3 } });
    const take = () => db.transaction();
    const ask = () => db.raw('select 1');`,
  sequelize: `const db = new (need('sequelize').Sequelize)(urls.postgres, { logging: false, pool: { max: 3 } });
    await db.authenticate();
    const take = () => db.transaction();
    const ask = () => db.query('select 1');`,
  'node-redis': `const size = { minimum: 3, maximum: 3, acquireTimeout: 0 };
    const db = await need('redis').createClientPool({ url: urls.redis }, size).connect();
    const take = () => void db.execute(() => new Promise(() => {}));
    const ask = () => db.ping();`,
};

for (const [name, opening] of Object.entries(POOLS)) {
  test(`a leaked pool of ${name} names who waits, and who took its connections`, async () => {
    const fn = `async ({ need, urls, serve, request, connect, until, wp }) => {
      ${opening}
      async function refund() {
        await take();
      }
      async function listOrders() {
        await ask();
      }
      const port = await serve(async (req, res) => res.end(await (req.method === 'POST' ? refund() : listOrders())));
      for (let i = 0; i < 3; i++) await request(port, 'POST /refund');
      const before = wp.stats().records;
      for (let i = 0; i < 20; i++) connect(port, 'GET /orders HTTP/1.1\\r\\nHost: test\\r\\n\\r\\n');
      await until(() => wp.stats().records > before);
      return wp.capture();
    }`;
    const ran = await run(fn, { options: { hangMs: 800 } });
    // Knex begins a transaction in a job of its own, where the caller is out of sight.
    const taker = name === 'knex' ? '' : String.raw` in (take|refund), service.js:\d+`;
    const holders = `the pool's 3 connections were taken by POST /refund${taker}, and not given back`;
    assertSays(
      ran,
      'GET /orders',
      new RegExp(
        String.raw`still waiting after [\d.]+ m?s for a connection from the pool for \w+ HOST in (ask|listOrders), .*; ${holders}`,
      ),
    );
    assert.equal(
      ran.slow.filter(({ label, afterMs }) => label === 'GET /orders' && !afterMs).length,
      1,
    );
    assert.deepEqual([ran.result.stuck[0].count, ran.result.holders[0].count], [20, 3]);
  });
}

test('a leaked pool of postgres.js names its holders, and a later request who waits', async () => {
  const { result } = await run(
    async ({ need, urls, serve, request, connect, until, wp }) => {
      const db = need('postgres').default(urls.postgres, { max: 3 });
      async function refund() {
        await (await db.reserve()).unsafe('select 1');
      }
      async function listOrders() {
        await db.unsafe('select 1');
      }
      const port = await serve(async (req, res) =>
        res.end(await (req.method === 'POST' ? refund() : listOrders())),
      );
      for (let i = 0; i < 3; i++) await request(port, 'POST /refund');
      const ask = () => connect(port, 'GET /orders HTTP/1.1\r\nHost: test\r\n\r\n');
      const before = wp.stats().records;
      ask();
      await until(() => wp.stats().records > before);
      ask();
      for (;;) {
        const record = await wp.capture();
        if (record.stuck[0].site) return record;
      }
    },
    { options: { hangMs: 800 } },
  );
  const [{ label, what, site, count }] = result.stuck;
  assert.match(
    `${count} ${label} ${what} ${site}`,
    /^2 GET \/orders pool postgres \S+ listOrders /,
  );
  assert.deepEqual(
    result.holders.map(({ label, count, ended }) => [label, count, ended]),
    [['POST /refund', 3, true]],
  );
});

test("a pool's own time-out, and a statement's, say what timed out", async () => {
  const ran = await run(async ({ need, urls, wp }) => {
    const options = {
      connectionString: urls.postgres,
      max: 1,
      connectionTimeoutMillis: 250,
      statement_timeout: 200,
    };
    const db = new (need('pg').Pool)(options);
    const client = await db.connect();
    async function listOrders(db) {
      await db.query('select * from slow_orders');
    }
    await wp.track('pool', () => listOrders(db)).catch(() => {});
    await wp.track('statement', () => listOrders(client)).catch(() => {});
  });
  assertSays(
    ran,
    'pool',
    /timed out after waiting \d+ ms for a connection from the pool for postgres HOST in listOrders/,
  );
  assertSays(
    ran,
    'statement',
    /timed out after waiting \d+ ms for postgres HOST \(SELECT slow_orders\) in listOrders/,
  );
});

test('300 queries at once through a pool of 5 are 300, and 2,000 in a loop are their caller', async () => {
  const ran = await run(async ({ need, urls, wp, sleep }) => {
    const db = new (need('pg').Pool)({ connectionString: urls.postgres, max: 5 });
    const knex = need('knex')({ client: 'pg', connection: urls.postgres });
    await Promise.all([
      knex.raw('select 1'),
      ...[1, 2, 3, 4, 5].map(() => db.query('select pg_sleep(0.01)')),
    ]);
    await wp.track('at once', async function listOrders() {
      await Promise.all(
        Array.from({ length: 300 }, () => db.query('select pg_sleep(0.005) from orders')),
      );
    });
    await sleep(150);
    await wp.track('loop', async function listOrders() {
      for (let i = 0; i < 2000; i++) await knex('orders').select('id');
    });
  });
  assertSays(ran, 'at once', /waited \d+ ms for .* (29\d|300) times/);
  assertSays(
    ran,
    'loop',
    /: waited \d+ ms for postgres HOST \(SELECT orders\), (2,000|1,9\d\d) times, .*in listOrders/,
  );
});

test("MongoDB's pool and undici's are waits of their own", async () => {
  const ran = await run(async ({ need, urls, wp, serve, sleep }) => {
    const orders = (await need('mongodb').MongoClient.connect(urls.mongodb, { maxPoolSize: 1 }))
      .db()
      .collection('orders');
    await orders.replaceOne({ _id: 1 }, {}, { upsert: true });
    const upstream = await serve(
      (req, res) =>
        wp.annotate(req, { slowMs: false }) ??
        setTimeout(() => res.end(), req.url === '/hog' ? 500 : 0),
    );
    const pool = new (need('undici').Pool)(`http://127.0.0.1:${upstream}`, { connections: 2 });
    const get = (path) => pool.request({ path, method: 'GET' }).then(({ body }) => body.dump());
    const hogs = [orders.findOne({ $where: 'sleep(500) || true' }), get('/hog'), get('/hog')];
    await sleep(30);
    await Promise.all([
      wp.track('mongodb', async function listOrders() {
        await orders.findOne();
      }),
      wp.track('undici', async function listOrders() {
        await pool.request({ path: '/', method: 'GET' });
      }),
      ...hogs,
    ]);
  });
  assertSays(ran, 'mongodb', waitedFor('a connection from the pool for mongodb HOST'));
  assertSays(ran, 'undici', waitedFor('a connection from the pool for http://HOST'));
});

for (const name of ['mongodb-4', 'mongodb-5', 'mongodb-6', 'mongodb', 'http.Agent', 'undici']) {
  test(`the pool of ${name} names its holders and what they wait for, also at a time-out`, async () => {
    const ran = await run(
      async ({ need, urls, wp, serve, sleep, once, data }) => {
        const port = await serve(
          (req, res) =>
            wp.annotate(req, { slowMs: false }) ??
            setTimeout(() => res.end(), Number(req.url.slice(1))),
        );
        const origin = `http://127.0.0.1:${port}`;
        let ask;
        if (data === 'undici') {
          const pool = new (need('undici').Pool)(origin, { connections: 1 });
          ask = (ms) =>
            pool.request({ path: `/${ms}`, method: 'GET' }).then(({ body }) => body.dump());
        } else if (data === 'http.Agent') {
          const agent = new (need('node:http').Agent)({ maxSockets: 1, keepAlive: true });
          ask = (ms) =>
            once(
              need('node:http').get(`${origin}/${ms}`, { agent }, (res) => res.resume()),
              'close',
            );
        } else {
          const client = await need(data).MongoClient.connect(urls.mongodb, { maxPoolSize: 1 });
          const orders = client.db().collection('orders');
          await orders.replaceOne({ _id: 1 }, {}, { upsert: true });
          ask = (ms) => orders.findOne({ $where: `sleep(${ms}) || true` });
        }
        await ask(1);
        const hog = wp.track('export', () => ask(700), { slowMs: false });
        await sleep(30);
        const limit = () =>
          new Promise((_, reject) => setTimeout(() => reject(new Error('timed out')), 300));
        await Promise.allSettled([
          wp.track('patient', () => ask(1)),
          wp.track('hasty', () => Promise.race([ask(1), limit()])),
          hog,
        ]);
      },
      { data: name },
    );
    const pool = String.raw`\d+ ms for a connection from the pool for \S+ ?HOST.*; the pool's 1 connection is held by export.*, waiting for \S+ ?HOST`;
    assertSays(ran, 'patient', new RegExp(`: waited ${pool}`));
    assertSays(ran, 'hasty', new RegExp(`: timed out after waiting ${pool}`));
  });
}

test('a burst behind two slow holders names those, and a query behind another on one connection names that', async () => {
  const ran = await run(async ({ need, urls, wp, sleep }) => {
    const db = new (need('pg').Pool)({ connectionString: urls.postgres, max: 2 });
    const client = new (need('pg').Client)(urls.postgres);
    await Promise.all([client.connect(), db.query('select 1'), db.query('select 1')]);
    async function exportAll(db) {
      await db.query('select pg_sleep(0.8) from orders');
    }
    const hogs = [db, db, client].map((one) =>
      wp.track('export', () => exportAll(one), { slowMs: false }),
    );
    await sleep(30);
    const burst = Array.from({ length: 50 }, () =>
      wp.track('ping', () => db.query('select pg_sleep(0.005)')),
    );
    await Promise.all([...hogs, ...burst, wp.track('behind', () => client.query('select 1'))]);
  });
  assertSays(
    ran,
    'ping',
    /2 connections are held by export in exportAll, \S+ waiting for postgres HOST \(SELECT orders\)/,
  );
  assertSays(
    ran,
    'behind',
    /queued on its connection behind export in exportAll, .*\(SELECT orders\)/,
  );
});

test('one slow query among thousands on a saturated route has its words and its line', async () => {
  const ran = await run(async ({ need, urls, wp }) => {
    const db = new (need('pg').Pool)({ connectionString: urls.postgres, max: 10 });
    let count = 0;
    async function listOrders() {
      await db.query(++count === 4000 ? 'select * from slow_orders' : 'select * from orders');
    }
    await Promise.all(
      Array.from({ length: 8 }, async () => {
        while (count < 6000) await wp.track('orders', listOrders);
      }),
    );
  });
  const slow = ran.said.filter((text) => text.includes('slow_orders'));
  assert.equal(slow.length, 1, ran.said.join('\n'));
  assert.match(
    slow[0],
    /waited \d+ ms for postgres HOST \(SELECT slow_orders\) in listOrders, service\.js:5/,
  );
});

for (const fault of ['a frozen Error', 'a driver of another shape']) {
  test(`${fault} costs one warning, and the query is still told`, async () => {
    const ran = await run(
      async ({ need, urls, wp, visit, data }) => {
        const warnings = [];
        wp.on('warning', ({ code }) => warnings.push(code));
        const { Client } = need('pg');
        const db = new Client(urls.postgres);
        await db.connect();
        if (data === 'a frozen Error') Object.freeze(Error);
        else
          Object.defineProperty(db, '_sentQueryQueue', {
            get: () => (new Error().stack.includes('openOn') ? null.length : []),
          });
        await visit(() => db.query('select * from slow_orders'), 3);
        return warnings;
      },
      { data: fault },
    );
    assert.equal(ran.result.length, 1);
    for (const text of ran.said)
      assert.match(text, /waited \d+ ms for postgres HOST \(SELECT slow_orders\)/);
    assert.equal(ran.said.length, 3);
  });
}

for (const library of ['apollo', 'yoga']) {
  test(`${library}: the operation is the label, and a resolver that does not await has its name`, async () => {
    const ran = await run(
      async ({ need, urls, serve, sleep, data }) => {
        const db = new (need('pg').Pool)({ connectionString: urls.postgres });
        await db.query('select 1');
        const typeDefs =
          'type Query { orders(note: String): Boolean } type Mutation { add: Boolean }';
        const listOrders = () => db.query('select * from slow_orders').then(Boolean);
        const resolvers = { Query: { orders: listOrders }, Mutation: { add: listOrders } };
        let url;
        if (data === 'yoga') {
          const { createSchema, createYoga } = need('graphql-yoga');
          url = `http://127.0.0.1:${await serve(createYoga({ schema: createSchema({ typeDefs, resolvers }) }))}/graphql`;
        } else {
          const server = new (need('@apollo/server').ApolloServer)({ typeDefs, resolvers });
          ({ url } = await need('@apollo/server/standalone').startStandaloneServer(server, {
            listen: { host: '127.0.0.1', port: 0 },
          }));
        }
        for (const query of [
          'query GetOrders { orders(note: "secret") }',
          'mutation AddItem { add }',
          'query GetOrders { orders }',
        ]) {
          const headers = { 'content-type': 'application/json' };
          await (
            await fetch(url, {
              method: 'POST',
              headers,
              body: JSON.stringify({ query, variables: { a: 'secret' } }),
            })
          ).text();
          await sleep(150);
        }
      },
      { data: library },
    );
    assert.deepEqual(
      ran.slow.map(({ label }) => label),
      ['query GetOrders', 'mutation AddItem', 'query GetOrders'],
    );
    assertSays(ran, 'query GetOrders', waitedFor('postgres HOST (SELECT slow_orders)'));
  });
}

test('tRPC: the procedure is the label', async () => {
  const ran = await run(async ({ need, serve, sleep }) => {
    const t = need('@trpc/server').initTRPC.create();
    const list = t.procedure.query(async function listOrders() {
      await sleep(300);
    });
    const handler = need('@trpc/server/adapters/standalone').createHTTPHandler({
      router: t.router({ orders: t.router({ list }) }),
    });
    const port = await serve(handler);
    for (let i = 0; i < 2; i++)
      await (await fetch(`http://127.0.0.1:${port}/orders.list?input=%22secret%22`))
        .text()
        .then(() => sleep(150));
  });
  assertSays(ran, 'trpc orders.list', waitedFor('a timer'));
});

test("gRPC: the method is the label and the wait, with gRPC's status, and a stream is not slow", async () => {
  const ran = await run(async ({ need, wp, sleep }) => {
    const grpc = need('@grpc/grpc-js');
    const same = (bytes) => bytes;
    const method = (name, responseStream) => ({
      path: `/shop.Orders/${name}`,
      requestStream: false,
      responseStream,
      requestSerialize: same,
      requestDeserialize: same,
      responseSerialize: same,
      responseDeserialize: same,
    });
    const service = {
      list: method('List', false),
      fail: method('Fail', false),
      watch: method('Watch', true),
    };
    const server = new grpc.Server();
    server.addService(service, {
      list: (_, done) => setTimeout(done, 300, null, Buffer.from('secret')),
      fail: (_, done) => setTimeout(done, 300, { code: grpc.status.UNAVAILABLE }),
      async watch(call) {
        for (let i = 0; i < 8; i++) await sleep(50, call.write(Buffer.from('row')));
        call.end();
      },
    });
    const port = await new Promise((resolve) =>
      server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, port) =>
        resolve(port),
      ),
    );
    const client = new (grpc.makeGenericClientConstructor(service))(
      `127.0.0.1:${port}`,
      grpc.credentials.createInsecure(),
    );
    await client.watch(Buffer.alloc(1)).toArray();
    await new Promise((resolve) => client.fail(Buffer.alloc(1), resolve));
    for (let i = 0; i < 2; i++) {
      await sleep(150);
      await wp.track('client', async function listOrders() {
        await new Promise((resolve) => client.list(Buffer.from('secret'), resolve));
      });
    }
  });
  const statuses = Object.fromEntries(
    ran.slow.filter(({ http }) => http).map(({ label, http }) => [label, http.grpcStatus]),
  );
  assert.deepEqual(statuses, { 'grpc /shop.Orders/Fail': 14, 'grpc /shop.Orders/List': 0 });
  assertSays(
    ran,
    'client',
    waitedFor('grpc HOST (/shop.Orders/List)', '(listOrders|\\(anonymous\\))'),
  );
});

test('BullMQ: a job is judged against its own kind, under its queue and name', async () => {
  const ran = await run(
    async ({ need, urls, sleep, once }) => {
      const { Queue, Worker } = need('bullmq');
      const connection = { host: '127.0.0.1', port: Number(new URL(urls.redis).port) };
      const queue = new Queue('emails', { connection });
      const worker = new Worker(
        'emails',
        async function sendEmail(job) {
          await sleep(job.data.ms);
        },
        { connection },
      );
      for (const ms of [20, 20, 20, 20, 20, 20, 400, 20, 400])
        await Promise.all([once(worker, 'completed'), queue.add('welcome', { ms, to: 'secret' })]);
      await worker.close();
    },
    { options: { slowMs: undefined } },
  );
  assert.equal(ran.slow.length, 2);
  assertSays(ran, 'job emails/welcome', waitedFor('a timer', 'sendEmail'));
});

test('a fast request sets off no hook while another waits for a query', async () => {
  const { result } = await run(
    async ({ need, urls, wp, sleep }) => {
      const { promiseHooks } = require('node:v8');
      const { createHook } = promiseHooks;
      let hooked = 0;
      promiseHooks.createHook = (hooks) => ++hooked && createHook(hooks);
      const db = new (need('pg').Pool)({ connectionString: urls.postgres });
      await db.query('select 1');
      const query = wp.track('report', async () => await db.query('select pg_sleep(1.6)'));
      await sleep(1400);
      const during = hooked;
      await query;
      return during;
    },
    { options: { slowMs: 1000 } },
  );
  assert.equal(result, 0);
});
