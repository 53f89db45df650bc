// Real database servers, each on a free loopback port with its data in a temporary folder.
//
//   const { host, port, url, stop } = await startPostgres(); // Or startMariadb(), and so on.
//
// `url` is all that a driver needs. A server that was not stopped ends when this process exits.

const { execFile, execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');

const HOST = '127.0.0.1';
const START_LIMIT_MS = 60_000;

// Death by a signal would skip the 'exit' listeners that end the servers.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/** Debian keeps these servers' programs off a user's PATH. */
function searchPath() {
  const base = '/usr/lib/postgresql';
  const versions = fs.existsSync(base) ? fs.readdirSync(base) : [];
  const folders = versions.map((version) => path.join(base, version, 'bin'));
  return [process.env.PATH, '/usr/sbin', ...folders].join(path.delimiter);
}

/** PostgreSQL and MariaDB refuse to run as root. */
function account() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort() {
  const server = net.createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** `prepare` and `serve` give command lines, which run in the folder. `signal` ends it at once. */
async function start({ prepare, serve, ready, signal, url }) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-db-'));
  const options = { cwd, env: { PATH: searchPath(), LC_ALL: 'C' }, ...account() };
  if (options.uid) fs.chownSync(cwd, options.uid, options.gid);
  let child;
  function discard() {
    child?.kill(signal);
    fs.rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  }
  process.on('exit', discard);

  if (prepare) {
    const [program, ...args] = prepare(cwd);
    await promisify(execFile)(program, args, options);
  }
  const port = await freePort();
  const [program, ...args] = serve(cwd, port);
  child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = once(child, 'close');
  await new Promise((resolve, reject) => {
    let output = '';
    const fail = () => reject(new Error(`${program} did not start:\n${output}`));
    const limit = setTimeout(() => child.kill(signal), START_LIMIT_MS).unref();
    closed.then(fail, reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output = (output + text).slice(-10_000);
        if (ready.test(output)) resolve(clearTimeout(limit));
      });
    }
  });

  async function stop() {
    child.kill(signal);
    await closed;
    process.off('exit', discard);
    discard();
  }
  return { host: HOST, port, url: url(`${HOST}:${port}`), stop };
}

const words = (line) => line.split(' ');

const startPostgres = () =>
  start({
    prepare: () => words('initdb -D data -U test -A trust -E UTF8 --no-sync'),
    serve: (dir, port) => [...words(`postgres -D data -F -h ${HOST} -p ${port} -k`), dir],
    ready: /ready to accept connections/,
    signal: 'SIGQUIT',
    url: (address) => `postgres://test@${address}/postgres`,
  });

const mariadbOptions = (dir) => [
  '--no-defaults',
  `--datadir=${dir}/data`,
  `--tmpdir=${dir}`,
  ...words('--innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --skip-name-resolve'),
];

const startMariadb = () =>
  start({
    prepare: (dir) => [
      'mariadb-install-db',
      ...mariadbOptions(dir),
      '--auth-root-authentication-method=normal',
    ],
    serve: (dir, port) => [
      'mariadbd',
      ...mariadbOptions(dir),
      `--socket=${dir}/socket`,
      ...words(`--bind-address=${HOST} --port=${port}`),
    ],
    ready: /ready for connections/,
    signal: 'SIGKILL',
    url: (address) => `mysql://root@${address}/test`,
  });

/** `hz` is how often it looks for a BLPOP that has timed out. */
const startRedis = () =>
  start({
    serve: (_dir, port) => [
      ...words(`redis-server --bind ${HOST} --port ${port} --hz 500 --save`),
      '',
    ],
    ready: /Ready to accept connections/,
    signal: 'SIGKILL',
    url: (address) => `redis://${address}`,
  });

const startMongodb = () =>
  start({
    serve: (dir, port) => [
      ...words(`mongod --bind_ip ${HOST} --port ${port} --nounixsocket --dbpath`),
      dir,
      '--setParameter=enableTestCommands=1',
    ],
    ready: /Waiting for connections/,
    signal: 'SIGKILL',
    url: (address) => `mongodb://${address}/test`,
  });

module.exports = { freePort, searchPath, startMongodb, startMariadb, startPostgres, startRedis };
