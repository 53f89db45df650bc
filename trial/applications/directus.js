// Directus, a CMS: Express, and Knex on PostgreSQL. Version 12 ignores TELEMETRY, so this stays on 11.

const { execFileSync } = require('node:child_process');
const { setTimeout: sleep } = require('node:timers/promises');
const { startPostgres } = require('../../test/system/databases');
const { ABSENT, atOnce, inTurn, sql } = require('../world');

/** The `directus` command looks for updates, and this file does not. */
const ENTRY = 'node_modules/@directus/api/dist/cli/run.js';
const ADMIN = { email: 'admin@example.com', password: 'trial-password' };

const settings = (world, port) => ({
  TELEMETRY: 'false',
  PRESSURE_LIMITER_ENABLED: 'false', // Three servers share a core while their cost is measured.
  HOME: world.dir,
  HOST: '127.0.0.1',
  PORT: port,
  PUBLIC_URL: `http://127.0.0.1:${port}`,
  SECRET: 'a-secret-that-is-only-for-this-trial',
  DB_CLIENT: 'pg',
  DB_CONNECTION_STRING: world.url,
  ADMIN_EMAIL: ADMIN.email,
  ADMIN_PASSWORD: ADMIN.password,
  ADMIN_TOKEN: 'trial',
  // The default also refuses loopback, where the webhook is.
  IMPORT_IP_DENY_LIST: '169.254.169.254',
});

const TABLES = `
  create table authors (id serial primary key, name text);
  create table articles (id serial primary key, title text, body text, author int references authors, written timestamptz);
  create table comments (id serial primary key, body text, article int references articles, author int references authors);
  create table events (id serial primary key, visitor text);
  create table orders (id serial primary key, note text);
  insert into authors (name) select md5(n::text) from generate_series(1, 2000) n;
  insert into articles (title, body, author, written)
    select md5(n::text), repeat('text ', 40), 1 + n % 2000, now() from generate_series(1, 160000) n;
  insert into comments (body, article, author) select md5(n::text), n, 1 + n % 2000 from generate_series(1, 60000) n;
  insert into events (visitor) select md5(n::text) from generate_series(1, 2000000) n;
  analyze;`;

const FILTER = JSON.stringify({ _or: ABSENT.map((word) => ({ visitor: { _icontains: word } })) });
const search = (server) => server.send(`GET /items/events?filter=${encodeURIComponent(FILTER)}`);

module.exports = {
  title: 'Directus 11',
  manifest: { dependencies: { directus: '11.17.4' }, overrides: { 'isolated-vm': '6.1.2' } },
  startDatabase: startPostgres,
  async fill(world) {
    const env = { ...settings(world, 0), LOG_LEVEL: 'error' };
    execFileSync(process.execPath, [ENTRY, 'bootstrap'], { cwd: world.dir, env });
    await sql(world, TABLES);
  },
  command: (world, port) => ({ args: [ENTRY, 'start'], env: settings(world, port) }),
  health: 'GET /server/ping',
  signIn: (server) => Object.assign(server.headers, { authorization: 'Bearer trial' }),
  visit: (server, i) =>
    server.send(
      i % 2
        ? 'GET /items/articles?limit=10&fields=*,author.name'
        : `GET /items/authors/${1 + (i % 2000)}`,
    ),
  incidents: {
    'a table lock': {
      stage: (server, world) =>
        Promise.all([
          sql(world, 'begin; lock table articles; select pg_sleep(3); commit'),
          atOnce(15, (i) =>
            sleep(200 + 50 * i).then(() => server.send('GET /items/articles?limit=1')),
          ),
        ]),
      route: /GET \/items/,
      says: /^waited \d+ ms for postgres \S+ \(SELECT articles\)/,
    },
    'a missing index': {
      stage: (server) => inTurn(4, () => search(server)),
      route: /GET \/items/,
      says: /^waited \d+ ms for postgres \S+ \(SELECT events\)/,
    },
    'a huge page': {
      stage: (server) =>
        inTurn(3, () => server.send('GET /items/articles?limit=-1').catch(() => {})),
      route: /GET \/items/,
      says: /the response was \d+ MB/,
    },
    'deep relations': {
      stage: (server) =>
        inTurn(3, () =>
          server.send('GET /items/comments?limit=60000&fields=*.*.*').catch(() => {}),
        ),
      route: /GET \/items/,
      says: /nested|parent|relation|run-ast|times/i,
    },
    'a storm of logins': {
      async stage(server) {
        // Or so many at once would lock the account.
        await server.send('PATCH /settings', { auth_login_attempts: null });
        await atOnce(40, () => server.send('POST /auth/login', ADMIN).catch(() => {}));
      },
      route: /POST \/auth\/login/,
      says: /thread pool.* in (?:verify|login|\w*[pP]assword)/,
    },
    'a slow webhook': {
      async stage(server, world) {
        const options = { type: 'filter', scope: ['items.create'], collections: ['orders'] };
        const operation = {
          key: 'notify',
          type: 'request',
          position_x: 1,
          position_y: 1,
          options: { url: world.webhook, method: 'POST' },
        };
        const idOf = ({ text }) => JSON.parse(text).data.id;
        const flow = idOf(
          await server.send('POST /flows', { name: 'notify', trigger: 'event', options }),
        );
        const first = idOf(await server.send('POST /operations', { ...operation, flow }));
        await server.send(`PATCH /flows/${flow}`, { operation: first });
        await inTurn(4, () => server.send('POST /items/orders', { note: 'new' }));
      },
      route: /POST \/items/,
      says: /^waited \d+ ms for http:\/\/127/,
    },
    'a drained pool': {
      stage: (server) => atOnce(12, () => search(server)),
      route: /GET \/items/,
      says: /\(SELECT events\)/,
    },
  },
};
