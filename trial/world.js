// An application's surroundings: its install outside the checkout, its database, and a slow service. All
// of them are on loopback.

const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { localHeaders } = require('../scripts/tools');
const { freePort } = require('../test/system/databases');

const WEBHOOK_MS = 1200;
const BOOT_LIMIT_MS = 180_000;

/** Returns the folder, which is kept for the next run. */
function install(name, manifest) {
  const dir = path.join(os.tmpdir(), 'windowprof-trial', name);
  const [file, text] = [
    path.join(dir, 'package.json'),
    JSON.stringify({ private: true, ...manifest }),
  ];
  const isDone = fs.existsSync(path.join(dir, 'package-lock.json'));
  if (isDone && fs.readFileSync(file, 'utf8').trim() === text) return dir;
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(file, text);
  const env = { ...process.env, ...localHeaders() };
  const npm = (...args) => execFileSync('npm', args, { cwd: dir, env, stdio: ['ignore', 2, 2] });
  npm('install', '--ignore-scripts', '--no-audit', '--no-fund');
  // Only a package that is pinned for this Node has to be compiled.
  for (const addon of Object.keys(manifest.overrides ?? {})) npm('rebuild', addon);
  return dir;
}

class Server {
  #agent = new http.Agent({ keepAlive: true });
  /** Sent with each request. */
  headers = {};

  /** @param {string[]} before What goes ahead of the application on its command line. */
  static async start(application, world, before, env) {
    const port = await freePort();
    const command = application.command(world, port);
    const [program, ...args] = [...before, ...command.args];
    const child = spawn(program, args, {
      cwd: world.dir,
      env: { PATH: process.env.PATH, NODE_ENV: 'production', ...command.env, ...env },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const kill = () => child.kill('SIGKILL');
    process.on('exit', kill);
    child.once('exit', () => process.off('exit', kill));
    const server = Object.assign(new Server(), { child, port });
    for (const limit = Date.now() + BOOT_LIMIT_MS; ; await sleep(200)) {
      if (child.exitCode !== null || Date.now() > limit)
        throw new Error(`${application.title} did not start`);
      if (
        await server.send(application.health).then(
          () => true,
          () => false,
        )
      )
        break;
    }
    await application.signIn(server);
    return server;
  }

  /** Rejects unless the answer is a success. @param {string} request Such as `GET /users`. */
  async send(request, body) {
    const [method, path] = request.split(' ');
    const headers = { 'content-type': 'application/json', ...this.headers };
    const options = {
      host: '127.0.0.1',
      port: this.port,
      method,
      path,
      headers,
      agent: this.#agent,
    };
    const [response] = await once(http.request(options).end(JSON.stringify(body)), 'response');
    const text = Buffer.concat(await response.toArray()).toString();
    if (response.statusCode >= 400 || text.startsWith('{"errors"'))
      throw new Error(`${request}: ${response.statusCode} ${text.slice(0, 300)}`);
    return { text, headers: response.headers };
  }

  async stop() {
    this.#agent.destroy();
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
  }
}

async function openWorld(dir, application) {
  const database = await application.startDatabase();
  const service = http.createServer((req, res) =>
    setTimeout(
      () =>
        req.resume() && res.setHeader('content-type', 'application/json').end('{"success":true}'),
      WEBHOOK_MS,
    ),
  );
  await once(service.listen(0, '127.0.0.1'), 'listening');
  const world = {
    dir,
    url: database.url,
    webhook: `http://127.0.0.1:${service.address().port}`,
    /** A package of the application's. */
    need: require('node:module').createRequire(path.join(dir, 'package.json')),
    async close() {
      service.close();
      await database.stop();
    },
  };
  await application.fill(world);
  return world;
}

/** Runs a PostgreSQL script in a session of its own. */
async function sql(world, script) {
  const client = new (world.need('pg').Client)(world.url);
  await client.connect();
  await client.query(script).finally(() => client.end());
}

const atOnce = (count, fn) => Promise.all(Array.from({ length: count }, (_, i) => fn(i)));

async function inTurn(count, fn) {
  for (let i = 0; i < count; i++) await fn(i).then(() => sleep(300));
}

/** A search for all of these reads a large table for well over `slowMs`, on a fast machine too. */
const ABSENT = ['nobody', 'nothing', 'nowhere', 'never', 'none'];

module.exports = { ABSENT, Server, atOnce, inTurn, install, openWorld, sql };
