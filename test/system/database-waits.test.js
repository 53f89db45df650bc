// What the verdict says of each incident with a database, through each driver, on a server that is
// idle and on one that other requests keep busy.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, describe } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { explain } = require('../..');
const { until } = require('../support/kit');
const { parseLog, sum, weight } = require('../support/log');
const { assertNear } = require('../support/scenario');
const { onWeight, test } = require('../support/test');
const { CLIENTS } = require('./database-clients');
const { startMariadb, startPostgres, startRedis } = require('./databases');
const { Project } = require('./user-project');

const MAJOR = Number.parseInt(process.versions.node, 10);
const SLOW = { postgres: 'SELECT orders', mysql: 'SELECT orders', redis: 'BLPOP' };

const project = new Project({});
const logFile = path.join(project.dir, 'windowprof.log');
const endings = [];
const servers = {};
/** The test's own connection to each. */
const admins = {};
let origin;
let incidents = 0;

before(async () => {
  const starters = { postgres: startPostgres, mysql: startMariadb, redis: startRedis };
  const drivers = { postgres: 'pg', mysql: 'mysql2', redis: 'ioredis' };
  await Promise.all(
    Object.entries(starters).map(async ([service, start]) => {
      servers[service] = await start();
      admins[service] = await CLIENTS[drivers[service]].open(servers[service].url, 1);
      endings.push(servers[service].stop, admins[service].close);
    }),
  );
  for (const { ask } of [admins.postgres, admins.mysql]) {
    for (const table of ['orders', 'users']) {
      await ask(`create table ${table} (id int primary key, note text)`);
      await ask(`insert into ${table} values (1, '')`);
    }
  }
  await admins.redis.ask([
    'EVAL',
    "for n = 1, 1500000 do redis.call('rpush', 'numbers', n) end",
    '0',
  ]);

  const urls = Object.entries(servers).map(([service, { url }]) => [service, url]);
  Object.assign(project.env, {
    DATABASES: JSON.stringify(Object.fromEntries(urls)),
    WINDOWPROF_SLOW_MS: '100',
    WINDOWPROF_STALL_MS: 'false',
    WINDOWPROF_MAX_RECORDS_PER_MINUTE: '1000',
    WINDOWPROF_ATTRIBUTE: MAJOR < 24 ? 'true' : undefined,
  });
  const app = [
    '--expose-gc',
    '--require',
    'windowprof/register',
    path.join(__dirname, 'database-app.js'),
  ];
  origin = await project.serve({ after: (end) => endings.push(end) }, app);
});

after(async () => {
  for (const end of endings.reverse()) await end();
});

/** One driver's requests. Each resolves when its headers come. */
class Visitor {
  constructor(driver) {
    this.driver = driver;
    this.service = CLIENTS[driver].service;
  }

  get address() {
    return `${this.service} 127.0.0.1:${servers[this.service].port}`;
  }

  send(route, ms = 0, label = '') {
    return fetch(`${origin}/${route}?${new URLSearchParams({ driver: this.driver, ms, label })}`);
  }

  async get(...args) {
    return (await this.send(...args)).json();
  }

  /** Returns what the request measured, its record, and the verdict. */
  async suffer(route, ms) {
    const label = `incident ${++incidents}`;
    const skipped = fs.statSync(logFile).size;
    const measured = await this.get(route, ms, label);
    const text = () => fs.readFileSync(logFile).subarray(skipped).toString();
    const find = () => parseLog(text()).find((record) => record.label === label);
    await until(find);
    assert.doesNotMatch(text(), /secret/);
    const record = find();
    return { ...measured, sleptMs: ms, record, verdict: explain(record) };
  }

  /** Sends short requests while the server is under 70% busy. Returns a function that stops, and tells how busy it was. */
  async keepBusy() {
    const samples = [await this.get('ready')];
    const since = (sample) => performance.eventLoopUtilization(samples.at(-1), sample).utilization;
    let going = true;
    const done = Promise.all(
      [1, 2].map(async () => {
        while (going) {
          samples.push(await this.get('home', 2));
          if (since(samples.at(-20) ?? samples[0]) > 0.7) await sleep(5);
        }
      }),
    );
    return async () => {
      going = false;
      await done;
      return since(samples[0]);
    };
  }
}

/** The weight of the stacks whose second frame matches. */
const weightOf = ({ stacks }, pattern) =>
  sum(stacks.filter(({ frames }) => pattern.test(frames[1])).map(({ ms }) => ms));

/** Within 10% of a time that is known to lie between two others, which a quiet machine makes the same. */
function assertBetween(actual, least, most, what) {
  const [low, high] = [least * 0.9, most * 1.1];
  assertNear(actual, (low + high) / 2, (high - low) / 2, what);
}

class NoFunction extends Error {}

const HOLDER = /; the pool's 1 connection is held by GET \/hog\b.*/;

/** The verdict names this wait alone, in this function, for as long as the request measured. */
function assertWaited({ record, verdict, ms, sleptMs = ms }, what, name = 'listOrders') {
  const said = `${verdict.text} ${JSON.stringify([record.awaits, record.spent])}`;
  assert.equal(verdict.cause, 'wait', said);
  if (verdict.culprit === what) throw new NoFunction(said);
  assert.ok(verdict.culprit.startsWith(`${what} in ${name}, `), said);
  // Only a pool's holder may be another request.
  const blame = what.startsWith('pool ') ? verdict.text.replace(HOLDER, '') : verdict.text;
  assert.doesNotMatch(blame, /GET \/|blockLoop|listUsers|timed out/);
  // Only a record that says that it is coarse may lack the function of some rounds of a loop.
  const parts = record.awaits.filter(
    (entry, i) => i === 0 || (record.coarse && entry.what === what && !entry.site),
  );
  const least = Math.min(sleptMs, ms - record.spent.unsampled);
  assertBetween(sum(parts.map((entry) => entry.ms)), least, ms, said);
  return sum(parts.map(({ count }) => count));
}

const INCIDENTS = {
  async 'a slow query'(visitor) {
    assertWaited(await visitor.suffer('slow', 300), `${visitor.address} ${SLOW[visitor.service]}`);
  },

  async 'a lock'(visitor) {
    const { ask } = admins[visitor.service];
    await ask('begin');
    await ask("update orders set note = 'held'");
    const [incident] = await Promise.all([
      visitor.suffer('locked'),
      sleep(350).then(() => ask('commit')),
    ]);
    assertWaited(incident, `${visitor.address} UPDATE orders`);
  },

  async '300 queries in a loop'(visitor) {
    const incident = await visitor.suffer('loop');
    const detail = visitor.service === 'redis' ? 'EVAL' : 'SELECT orders';
    // A driver's own work is no wait, and nor is a real delay on a machine that is short of CPU.
    const { record, late } = incident;
    const delayed = Math.min(late, weightOf(record, /^\[(?:other |no request)/));
    const ms = incident.ms - weightOf(record, /^\[own|garbage/) - delayed;
    const count = assertWaited({ ...incident, ms }, `${visitor.address} ${detail}`, 'listOneByOne');
    assert.equal(count, 300, JSON.stringify(record.awaits));
  },

  async 'an exhausted pool'(visitor) {
    const hog = await visitor.send('hog', 400);
    const incident = await visitor.suffer('starved');
    await hog.json();
    assertWaited(incident, `pool ${visitor.address}`);
    assert.match(incident.verdict.text, /for a connection from the pool/);
    // postgres.js tells of a transaction's wait only when it is over.
    if (visitor.driver !== 'postgres.js') assert.match(incident.verdict.text, HOLDER);
  },

  async 'Promise.all'(visitor) {
    assertWaited(await visitor.suffer('all', 300), `${visitor.address} ${SLOW[visitor.service]}`);
  },

  async 'a neighbour in the middle of a query'(visitor) {
    const neighbour = await visitor.send('neighbour', 150);
    const incident = await visitor.suffer('slow', 400);
    await neighbour.json();
    assertWaited(incident, `${visitor.address} ${SLOW[visitor.service]}`);
  },

  async 'a reply that was ready behind a neighbour'(visitor) {
    const neighbour = await visitor.send('neighbour', 450);
    const { record, verdict, from } = await visitor.suffer('slow', 100);
    const block = await neighbour.json();
    assert.equal(verdict.cause, 'neighbour', verdict.text);
    assert.match(verdict.text, /GET \/neighbour.*blockLoop/);
    assert.doesNotMatch(verdict.text, /GET \/home/);
    // The query was sent after it was asked for, and before the block began.
    const [least, most] = [block.from, from].map((sent) => block.until - (sent + 100));
    const delay = weight(record, '[other GET /neighbour]');
    assertBetween(delay, least - record.spent.unsampled, most, verdict.text);
  },

  async 'a large result'(visitor) {
    const previous = await visitor.send('previous');
    const { record, verdict } = await visitor.suffer('large');
    const { ms } = await previous.json();
    await visitor.get('collect');
    const detail = visitor.service === 'redis' ? 'LRANGE' : 'SELECT orders';
    const waited = weight(record, '[waiting]', `[${visitor.address} ${detail}]`);
    const others = weightOf(record, /^\[other /);
    const said = `${verdict.text} ${JSON.stringify([record.blame, record.awaits, record.spent])}`;
    assert.doesNotMatch(verdict.text, /GET \//);
    onWeight(() => {
      const stolen = record.blame.others.find(({ label }) => label === 'GET /previous')?.ms ?? 0;
      assert.ok(stolen <= record.blame.own / 10, said);
      assert.ok(weight(record, '[own]') >= 20, said);
      assert.ok(others < ms / 10, said);
    });
    const ran = weightOf(record, /^(?!\[waiting)/);
    assertNear(waited + ran, ms, ms / 10, said);
  },
};

/** Redis has no locks, and ioredis no pool. */
const lacks = ({ driver, service }, incident) =>
  (incident === 'a lock' && service === 'redis') ||
  (incident === 'an exhausted pool' && driver === 'ioredis');

for (const driver of Object.keys(CLIENTS)) {
  for (const busy of [false, true]) {
    describe(`${driver}, ${busy ? 'busy' : 'idle'}`, () => {
      const visitor = new Visitor(driver);
      let stop;
      before(async () => {
        await visitor.get('ready');
        if (busy) stop = await visitor.keepBusy();
      });
      for (const [name, incident] of Object.entries(INCIDENTS)) {
        // mysql2 has no promise to read. So on a busy server only the route's next request may have a stack.
        const again = (error) =>
          error instanceof NoFunction && busy && visitor.service === 'mysql'
            ? incident(visitor)
            : Promise.reject(error);
        if (!lacks(visitor, name)) test(name, () => incident(visitor).catch(again));
      }
      after(async () => {
        const utilization = await stop?.();
        if (busy) assert.ok(utilization >= 0.6, `the server was only ${utilization} busy`);
      });
    });
  }
}
