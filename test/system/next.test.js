// The Next.js recipe, on a real build with both routers.

const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { before, test } = require('node:test');
const { cli } = require('../reader/helpers');
const { assertLabelled } = require('../support/every-record');
const { request, until } = require('../support/kit');
const { parseLog } = require('../support/log');
const { newFolder } = require('../support/scenario');
const { freePort, startPostgres } = require('./databases');

const ROOT = path.join(__dirname, '../..');
const NEXT = require.resolve('next/dist/bin/next');
const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1', NODE_TEST_CONTEXT: undefined };
const dir = newFolder();
const log = path.join(dir, 'slow.log');

const PAUSE = 'await new Promise((resolve) => setTimeout(resolve, 300));';
const FILES = {
  'package.json': '{}',
  'instrumentation.js': fs.readFileSync(path.join(ROOT, 'examples/next-instrumentation.js')),
  // Turbopack follows links to packages only below its root.
  'next.config.js': `module.exports = {
    serverExternalPackages: ['windowprof'],
    basePath: '/shop',
    output: 'standalone',
    experimental: { serverSourceMaps: true },
    turbopack: { root: '/' },
    rewrites: async () => [{ source: '/old/:slug', destination: '/blog/:slug' }],
  };`,
  'app/layout.js': 'export default ({ children }) => <html><body>{children}</body></html>;',
  'app/blog/[slug]/page.js': `export default async function Post() { ${PAUSE} return 'ok'; }`,
  'app/(docs)/docs/[[...path]]/page.js': `import { notFound } from 'next/navigation';
    export default async function Docs() { ${PAUSE} notFound(); }`,
  'app/customers/[name]/orders/route.js': `import fs from 'node:fs';
    export async function GET() {
      const deadline = Date.now() + 20_000;
      while (!/"hang".*"inFlight":\\[\\{/.test(fs.readFileSync('slow.log', 'utf8')) && Date.now() < deadline);
      ${PAUSE}
      for (const end = Date.now() + 200; Date.now() < end; );
      ${PAUSE}
      return new Response('ok');
    }`,
  'app/orders/route.js': `import pg from 'pg';
    const db = new pg.Pool({ connectionString: process.env.DATABASE });
    export async function POST() {
      const { rows } = await db.query('select pg_sleep(0.6) from pg_am limit 1');
      return Response.json(rows);
    }`,
  'pages/users/[name].js': `export default () => 'ok';
    export async function getServerSideProps({ query }) {
      ${PAUSE}
      if (query.fail) throw new Error('no');
      return { props: {} };
    }`,
  'pages/api/teams/[team].js': `export default async (req, res) => { ${PAUSE} res.end(); };`,
};

before(() => {
  for (const [name, text] of Object.entries(FILES)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), text);
  }
  const modules = path.join(dir, 'node_modules');
  for (const part of ['package.json', 'lib', 'build/Release/windowprof.node']) {
    fs.cpSync(path.join(ROOT, part), path.join(modules, 'windowprof', part), { recursive: true });
  }
  for (const name of ['next', 'react', 'react-dom', 'pg', 'node-gyp-build']) {
    const folder = path.dirname(require.resolve(`${name}/package.json`));
    fs.symlinkSync(folder, path.join(modules, name), 'junction');
  }
  execFileSync(process.execPath, [NEXT, 'build'], { cwd: dir, env, stdio: 'pipe' });
});

const records = () => (fs.existsSync(log) ? parseLog(fs.readFileSync(log)) : []);
const slowLabels = () =>
  records().flatMap(({ trigger, label }) => (trigger === 'slow' ? label : []));

/** Waits until the server is ready, and has opened its log. */
async function portOf(child, file) {
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  await until(() => output.includes('Ready') && fs.existsSync(file));
  return /127\.0\.0\.1:(\d+)/.exec(output)[1];
}

/** Runs `next start` until the test ends. Returns a function that makes a slow request. */
async function start(t, variables) {
  fs.rmSync(log, { force: true });
  const child = spawn(process.execPath, [NEXT, 'start', '-p', '0', '-H', '127.0.0.1'], {
    cwd: dir,
    env: { ...env, ...variables },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(child, 'close');
  t.after(() => child.kill('SIGKILL') && closed);
  const port = await portOf(child, log);
  return async (line) => {
    const count = slowLabels().length;
    await request(port, line);
    await until(() => slowLabels().length > count);
    return slowLabels().at(-1);
  };
}

test('the recipe labels pages and handlers of both routers', async (t) => {
  const ask = await start(t);
  const build = fs.readFileSync(path.join(dir, '.next/BUILD_ID'), 'utf8');
  for (const [target, label] of [
    ['/shop/blog/someone', 'GET /blog/[slug]'],
    ['/shop/old/someone', 'GET /blog/[slug]'],
    ['/shop/docs/someone/else', 'GET /docs/[[...path]]'],
    ['/shop/users/someone', 'GET /users/[name]'],
    ['/shop/users/someone?fail=1', 'GET /users/[name]'],
    [`/shop/_next/data/${build}/users/someone.json`, 'GET /users/[name]'],
    ['/shop/api/teams/someone', 'GET /api/teams/[team]'],
  ]) {
    assert.equal(await ask(`GET ${target}`), label, target);
  }
  assert.doesNotMatch(fs.readFileSync(log, 'utf8'), /someone/);
});

test('a standalone build names the query, and its line through the maps of the build', async (t) => {
  const database = await startPostgres();
  const cwd = path.join(dir, '.next/standalone', dir);
  const child = spawn(process.execPath, ['server.js'], {
    cwd,
    env: { ...env, DATABASE: database.url, HOSTNAME: '127.0.0.1', PORT: await freePort() },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(child, 'close');
  t.after(() => child.kill('SIGKILL') && closed.then(database.stop));
  const file = path.join(cwd, 'slow.log');
  await request(await portOf(child, file), 'POST /shop/orders');
  await until(() => parseLog(fs.readFileSync(file)).some(({ trigger }) => trigger === 'slow'));
  assert.match(
    cli(['list', file, '--trigger', 'slow', '--source-maps'], { cwd: dir }).stdout,
    /POST \/orders +waited \d+ ms for postgres \S+ \(SELECT pg_am\) in \S+, \S*app\/orders\/route\.js:4/,
  );
});

test('preloaded, a first request that hangs has its template in every record', async (t) => {
  fs.writeFileSync(path.join(dir, '.next/server/instrumentation.js'), ''); // In place of the recipe.
  const ask = await start(t, {
    NODE_OPTIONS: '--require windowprof/register',
    WINDOWPROF_FILE: log,
    WINDOWPROF_SLOW_MS: '250',
    WINDOWPROF_STALL_MS: '100',
    WINDOWPROF_HANG_MS: '500',
    WINDOWPROF_ATTRIBUTE: 'true',
  });
  await ask('GET /shop/customers/someone/orders');
  assertLabelled(records(), 'GET /customers/[name]/orders', { attribute: true });
});
