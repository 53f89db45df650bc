// Starting with no change to the code: windowprof/register and `windowprof run`.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { optionsFromEnvironment } = require('../../lib/recorder/environment');
const { RULES } = require('../../lib/recorder/options');
const { until } = require('../support/kit');
const { parseLog } = require('../support/log');
const { launch, newFolder, scenario } = require('../support/scenario');
const { test } = require('../support/test');

const register = require.resolve('../../lib/register.js');
const run = (...args) => [
  process.execPath,
  require.resolve('../../lib/tools/cli/main.js'),
  'run',
  ...args,
  process.execPath,
];

test('every option has a variable', () => {
  const variables = {
    FILE: ['false', false],
    VERDICTS: ['-', '-'],
    FORMAT: ['json', 'json'],
    TAGS: ['a=b, c=d=e', { a: 'b', c: 'd=e' }],
    INTERVAL_MS: ['5', 5],
    HISTORY_MS: ['1e4', 10_000],
    MAX_MEMORY_MB: ['8', 8],
    SLOW_MS: ['0', 0],
    SLOW_MS_BY_LABEL: ['{"GET /a":false}', { 'GET /a': false }],
    STALL_MS: ['false', false],
    HANG_MS: ['9', 9],
    ATTRIBUTE: ['auto', 'auto'],
    AWAITS: ['1', true],
    OWN_PACKAGES: ['@acme/*, cms', ['@acme/*', 'cms']],
    ALLOCATIONS: ['false', false],
    MAX_RECORDS_PER_MINUTE: ['6', 6],
    MAX_RECORD_KB: ['7', 7],
    MAX_FILE_MB: ['0.5', 0.5],
    KEEP_FILES: ['0', 0],
    SIGNAL: ['SIGUSR2', 'SIGUSR2'],
    PERF_MAP: ['0', false],
  };
  const env = Object.fromEntries(
    Object.entries(variables).map(([name, [text]]) => [`WINDOWPROF_${name}`, text]),
  );
  const values = Object.values(variables).map(([, value]) => value);
  assert.deepEqual(
    optionsFromEnvironment(env),
    Object.fromEntries(Object.keys(RULES).map((name, i) => [name, values[i]])),
  );
  assert.deepEqual(optionsFromEnvironment({ WINDOWPROF_TAGS: '{"a":1}', WINDOWPROF_FILE: '' }), {
    tags: { a: 1 },
  });
});

async function everywhere({ spin, once }) {
  const cluster = require('node:cluster');
  const { isMainThread, Worker } = require('node:worker_threads');
  if (cluster.isPrimary && isMainThread) {
    await Promise.all([new Worker(__filename), cluster.fork()].map((one) => once(one, 'exit')));
  }
  await new Promise(setImmediate);
  (function busy() {
    return [spin(500)]; // A stall still, if the machine pauses as it begins.
  })();
  cluster.worker?.disconnect();
}

for (const flag of ['-r', '--import']) {
  test(`${flag} profiles the main thread, worker threads and cluster workers`, async () => {
    const { read } = await scenario(everywhere, {
      flags: [flag, register],
      env: { WINDOWPROF_FILE: 'all.log' },
    });
    const stalls = read('all.log').filter((record) =>
      JSON.stringify(record.stacks).includes('busy ('),
    );
    assert.equal(new Set(stalls.map(({ pid, thread }) => `${pid} ${thread}`)).size, 3);
  });
}

for (const [env, message] of [
  [{ WINDOWPROF_SLOW_MS: 'soon' }, /WINDOWPROF_SLOW_MS must be a number/g],
  [{ WINDOWPROF_FILE: '/proc/a-%i.log' }, /cannot open the log \/proc\/a-/g],
]) {
  test(`it warns once and the application runs: ${Object.values(env)}`, async () => {
    const app = async ({ once }) => {
      const { isMainThread, Worker } = require('node:worker_threads');
      if (isMainThread) await once(new Worker(__filename), 'exit');
      return 'ran';
    };
    const { code, result, stderr } = await launch(app, { flags: ['-r', register], env }).ended;
    assert.deepEqual([code, result, stderr.match(message).length], [0, 'ran', 1]);
  });
}

test('run passes on flags and the exit code', async () => {
  const app = ({ wp }) => wp.dump().then(() => process.exit(7));
  const command = run(
    '--file',
    'b.log',
    '--tags',
    'a=b',
    '--attribute',
    '--stall-ms',
    'false',
    '--',
  );
  const { code, read } = await launch(app, { command, flags: ['--no-warnings'] }).ended;
  assert.deepEqual(
    [code, read('b.log').map(({ tags, blame }) => [tags, blame.own])],
    [7, [[{ a: 'b' }, 0]]],
  );
});

test('run passes on signals, both ways', async () => {
  const started = launch(
    async ({ sleep }) => {
      process.on('SIGHUP', () => console.log('reloaded'));
      console.log('ready');
      await sleep(30_000);
    },
    { command: run() },
  );
  await until(() => started.stdout);
  started.child.kill('SIGHUP');
  await until(() => started.stdout.includes('reloaded'));
  started.child.kill('SIGTERM');
  assert.equal((await started.ended).signal, 'SIGTERM');
});

test('run names a bad flag or a missing command', async () => {
  const [flag, missing] = await Promise.all(
    [run('--slow-ms', 'soon'), run('no-such-command')].map(
      (command) => launch(() => {}, { command }).ended,
    ),
  );
  assert.deepEqual([flag.code, missing.code], [2, 127]);
  assert.match(flag.stderr, /--slow-ms must be a number/);
  assert.match(missing.stderr, /cannot run "no-such-command": ENOENT/);
});

test('with WINDOWPROF_FILE=-, a child whose output is read logs nothing there', async () => {
  const { result, stdout } = await scenario(
    async ({ wp, once }) => {
      const { execFileSync } = require('node:child_process');
      const cluster = require('node:cluster');
      const role = cluster.isWorker ? 'cluster worker' : (process.argv[2] ?? 'first');
      const run = (child, stdio) => execFileSync(process.execPath, [__filename, child], { stdio });
      await wp.dump({ label: role });
      cluster.worker?.disconnect();
      if (role === 'read') run('under the read one', 'inherit');
      if (role === 'read') console.log('42');
      if (role !== 'first') return;
      await once(cluster.fork(), 'exit');
      run('sharing', 'inherit');
      return String(run('read', 'pipe'));
    },
    {
      env: {
        NODE_OPTIONS: `--require ${JSON.stringify(register)}`,
        WINDOWPROF_FILE: '-',
        WINDOWPROF_STALL_MS: 'false',
        WINDOWPROF_HANG_MS: 'false',
      },
    },
  );
  assert.equal(result, '42\n');
  assert.deepEqual(
    parseLog(stdout).map(({ label }) => label),
    ['first', 'cluster worker', 'sharing'],
  );
});

for (const format of ['cjs', 'esm']) {
  test(`in a bundle it warns, and the application runs: ${format}`, () => {
    const outfile = path.join(newFolder(), format === 'esm' ? 'app.mjs' : 'app.cjs');
    require('esbuild').buildSync({
      stdin: {
        contents: `import ${JSON.stringify(register)}; console.log('ran');`,
        resolveDir: __dirname,
      },
      bundle: true,
      platform: 'node',
      format,
      outfile,
      logLevel: 'silent',
    });
    const { status, stdout, stderr } = spawnSync(process.execPath, [outfile], { encoding: 'utf8' });
    assert.deepEqual([status, stdout], [0, 'ran\n']);
    assert.match(stderr, /WINDOWPROF_NOT_STARTED.*as external/);
  });
}
