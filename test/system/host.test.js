// Each library that the recorder touches goes through its error paths, without the recorder and with
// it. What the application sees, and the order of that, must be the same.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, test } = require('node:test');
const { launch, newFolder } = require('../support/scenario');
const { freePort, startMariadb, startMongodb, startPostgres, startRedis } = require('./databases');

const urls = {};
let servers = [];
before(async () => {
  servers = await Promise.all([startPostgres(), startMariadb(), startRedis(), startMongodb()]);
  [urls.postgres, urls.mysql, urls.redis, urls.mongodb] = servers.map(({ url }) => url);
  urls.closedPort = await freePort();
});
after(() => Promise.all(servers.map(({ stop }) => stop())));

async function observe(kit, { here, urls, body, recorded, data }) {
  const seen = [];
  Error.stackTraceLimit = 40;
  // Which of Node's queues ran a job depends on timing, and emit()'s line on how many listen.
  const varying =
    /(?:\.script|run)-\w+|(?<=node:events):[\d:]+|\n.*node:internal\/(?:timers|process\/task_queues).*/g;
  // A wrapper shows under what a driver's method or a job throws at once, and under no callback.
  const wrappers =
    /\n.*\.(?:query|connect|dispatch) \(.*host\/registry\.js.*|\n.*libraries\/bullmq\.js[\s\S]*libraries\/bullmq\.js.*/g;
  const textOf = (value) => String(value?.stack ?? JSON.stringify(value));
  const note = (value) => void seen.push(textOf(value).replace(varying, '').replace(wrappers, ''));
  const attempt = (fn) => Promise.resolve().then(fn).then(note, note);
  process.on('uncaughtException', (error) => note('uncaught') ?? note(error));
  process.on('unhandledRejection', (error) => note('unhandled') ?? note(error));
  /** Waits for something that the application cannot await. */
  const noted = (count = 1, before = seen.length) => kit.until(() => seen.length >= before + count);
  if (recorded) kit.wp.start({ slowMs: 20 });
  const need = require('node:module').createRequire(here);
  const program = () => require(body)({ ...kit, need, urls, note, noted, attempt, data });
  // From a timer, so that track() is under nothing.
  await (recorded ? kit.wp.track : (_, fn) => fn())(
    'program',
    () => new Promise((resolve) => setTimeout(() => resolve(program()), 60)),
  );
  await kit.wp.stop();
  setImmediate(process.exit);
  return seen;
}

async function mysql2({ need, urls, note, noted, attempt, data }) {
  const mysql = need(data);
  const connection = mysql.createConnection(urls.mysql);
  connection.query('select nonsense');
  await noted();
  const other = mysql.createConnection(urls.mysql);
  other
    .query('select nonsense')
    .on('error', note)
    .on('end', () => note('end'));
  other.execute('select ?', [1], (error, rows) => note(error ?? rows));
  other.query({ sql: 'select sleep(1)', timeout: 50 }, note);
  await noted(4);
  const pool = mysql.createPool({ uri: urls.mysql, connectionLimit: 1, queueLimit: 1 }).promise();
  await Promise.all(
    [1, 2, 3].map((n) => attempt(async () => (await pool.query('select ?', [n]))[0])),
  );
  await attempt(() =>
    mysql.createPool({ host: '127.0.0.1', port: urls.closedPort }).promise().query('select 1'),
  );
}

async function redis({ need, urls, note, noted, attempt, data }) {
  const client = need(data).createClient({ url: urls.redis });
  await attempt(() => client.get('early'));
  await client.connect();
  const value = Buffer.from('bytes');
  value.toString = () => note('turned into a string');
  await attempt(() => client.pSetEx('key', 1000, value));
  await attempt(() => client.lPush('key', 'a'));
  await attempt(() => client.multi().get('key').incr('key').exec());
  client.sendCommand(['nonsense']);
  await noted(2);
  await attempt(() => client.sendCommand(['get', 7]));
}

const PROGRAMS = {
  async pg({ need, urls, note, noted, attempt }) {
    const { Client, Pool, Query } = need('pg');
    const client = new Client(urls.postgres);
    await client.connect();
    await attempt(() => client.query(null));
    await attempt(() => client.query('select nonsense'));
    await attempt(() => client.query('select $1', 'no list'));
    await attempt(() =>
      client.query('select $1', [
        {
          toPostgres() {
            throw new Error('mine');
          },
        },
      ]),
    );
    client.query('select 1', () => note(new Error('in a callback')));
    await noted();
    client.query(new Query('select nonsense')).on('error', note);
    await noted();
    await attempt(() => client.query({ text: 'select pg_sleep(0.2)', query_timeout: 50 }));
    await client.end();
    await attempt(() => client.query('select 1'));
    const pool = new Pool({ connectionString: urls.postgres, max: 1 });
    const held = await pool.connect();
    pool.options.connectionTimeoutMillis = 50;
    await attempt(() => pool.query('select 1'));
    await attempt(() => held.release() ?? held.release());
    await pool.end();
    await attempt(() => pool.connect());
    await attempt(() => new Pool({ host: '127.0.0.1', port: urls.closedPort }).query('select 1'));
  },
  async postgres({ need, urls, attempt }) {
    const sql = (await import(need.resolve('postgres'))).default(urls.postgres, { max: 1 });
    await attempt(() => sql`select nonsense`);
    await attempt(() => sql.begin((inside) => [inside`select 1`, inside`select 1/0`]));
    await Promise.all([1, 2].map((n) => attempt(() => sql`select ${n}::int as n`)));
    await sql.end();
    await attempt(() => sql`select 1`);
  },
  mysql2,
  'mysql2-oldest': mysql2,
  redis,
  'redis-oldest': redis,
  async ioredis({ need, urls, noted, attempt }) {
    const client = new (need('ioredis'))(urls.redis, { commandTimeout: 2000 });
    await attempt(() => client.set('text', 'a'));
    await attempt(() => client.pipeline().get('text').incr('text').exec());
    client.call('nonsense');
    await noted(2);
    client.options.commandTimeout = 50;
    await attempt(() => client.blpop('empty', 1));
    client.disconnect();
    await attempt(() => client.get('text'));
  },
  async knex({ need, urls, note, attempt }) {
    const knex = need('knex')({
      client: 'pg',
      connection: urls.postgres,
      pool: { min: 0, max: 1 },
      acquireConnectionTimeout: 1500,
      log: { warn() {} },
    });
    await attempt(() => knex('missing').select());
    await attempt(() => knex.transaction(() => knex.raw('select 1')));
    require('node:test').mock.method(knex.client, 'acquireConnection', async () => {
      throw new Error('stubbed');
    });
    await attempt(() => knex.raw('select 1'));
    note(knex.client.acquireConnection.mock.callCount());
  },
  async mongodb({ need, urls, attempt }) {
    const client = await need('mongodb').MongoClient.connect(urls.mongodb, { maxPoolSize: 1 });
    const things = client.db().collection('things');
    await things.replaceOne({ _id: 1 }, {}, { upsert: true });
    await attempt(() => things.insertOne({ _id: 1 }));
    await Promise.all([1, 2].map(() => attempt(() => things.findOne({ $nonsense: 1 }))));
    await client.close();
    await attempt(() => things.findOne());
  },
  async undici({ need, urls, serve, attempt }) {
    const { Pool } = need('undici');
    const pool = new Pool(
      `http://127.0.0.1:${await serve((req) => req.url === '/drop' && req.destroy())}`,
      { connections: 1, headersTimeout: 50 },
    );
    await attempt(() => pool.request({ path: 'no slash', method: 'GET' }));
    await attempt(() => pool.dispatch(null, {}));
    await Promise.all(
      ['/drop', '/never'].map((path) => attempt(() => pool.request({ path, method: 'GET' }))),
    );
    await attempt(() =>
      new Pool(`http://127.0.0.1:${urls.closedPort}`).request({ path: '/', method: 'GET' }),
    );
  },
  async bullmq({ need, urls, note, noted }) {
    const { Queue, Worker } = need('bullmq');
    const connection = { host: '127.0.0.1', port: Number(new URL(urls.redis).port) };
    const name = `queue${process.pid}`;
    const processor = async (job) => job.name === 'good' || Promise.reject(new Error('bad job'));
    new Worker(name, processor, { connection })
      .on('completed', (_, result) => note(result))
      .on('failed', (_, error) => note(error));
    await Promise.all([
      noted(2),
      new Queue(name, { connection }).addBulk([{ name: 'bad' }, { name: 'good' }]),
    ]);
  },
  async http({ serve, request, note, attempt, urls }) {
    const port = await serve((req, res) => {
      req.on('data', () => note(new Error('in the body'))).on('end', () => res.end());
      res.on('finish', () => note('finish')).on('close', () => note('close'));
    });
    await request(port, 'POST /graphql', 'Content-Length: 2\r\n', '{}');
    note((await request(port, 'NONSENSE /')).split('\r')[0]);
    await attempt(() => fetch(`http://127.0.0.1:${urls.closedPort}`).catch(({ cause }) => cause));
    await new Promise((resolve) =>
      require('node:http')
        .get(`http://127.0.0.1:${urls.closedPort}`)
        .on('error', (error) => resolve(note(error))),
    );
  },
};

for (const [name, program] of Object.entries(PROGRAMS)) {
  test(`${name} behaves the same`, async () => {
    const body = path.join(newFolder(), 'program.js');
    const source = String(program);
    fs.writeFileSync(
      body,
      `module.exports = ${source.replace(/^async (?!function)/, 'async function ')}`,
    );
    const runs = [];
    for (const recorded of [false, true]) {
      runs.push(
        await launch(observe, {
          flags: ['--no-warnings'],
          data: { here: __filename, urls, body, recorded, data: name },
        }).ended,
      );
    }
    const [plain, recorded] = runs;
    assert.ok(plain.result?.length >= 2, plain.stderr);
    assert.ok(recorded.records.length > 0);
    assert.deepEqual([recorded.result, recorded.stderr], [plain.result, plain.stderr]);
  });
}
