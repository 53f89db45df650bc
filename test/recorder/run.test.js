// `windowprof run`: its flags, its way to the application behind npm, and Windows's batch files.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { Command } = require('commander');
const { spawnable } = require('../../lib/tools/cli/run/batch-file');
const { addFlags, variablesOf } = require('../../lib/tools/cli/run/flags');
const { optionsFromEnvironment } = require('../../lib/recorder/environment');
const { until } = require('../support/kit');
const { launch, newFolder } = require('../support/scenario');

const RUN = [process.execPath, require.resolve('../../lib/tools/cli/main.js'), 'run'];

/** The options that the application would get, and the command. */
function parse(line) {
  const command = new Command().argument('<command...>').passThroughOptions().exitOverride();
  addFlags(command);
  command.parse(line.split(' '), { from: 'user' });
  return [optionsFromEnvironment(variablesOf(command.opts())), command.args.join(' ')];
}

test('a switch works alone, with a value, and turned off', () => {
  const app = 'node --inspect app.js --attribute false';
  for (const [flags, options] of [
    ['--', {}],
    ['--attribute', { attribute: true }],
    ['--attribute --', { attribute: true }],
    ['--attribute true --', { attribute: true }],
    ['--attribute false', { attribute: false }],
    ['--attribute=0', { attribute: false }],
    ['--file - --perf-map --slow-ms 1', { file: '-', perfMap: true, slowMs: 1 }],

    ['--attribute auto', { attribute: 'auto' }],
    ['--no-awaits', { awaits: false }],
    ['--awaits false --no-attribute', { awaits: false, attribute: false }],
  ]) {
    assert.deepEqual(parse(`${flags} ${app}`), [options, app], flags);
  }
  assert.throws(() => parse('--attribute yes -- node app.js'), /--attribute must be .*true/);
});

test("pm2's pending variables win over its daemon's", () => {
  const pm2_env = JSON.stringify({ WINDOWPROF_SLOW_MS: 250, WINDOWPROF_STALL_MS: false });
  const env = { WINDOWPROF_SLOW_MS: '9', WINDOWPROF_FORMAT: 'json', pm2_env };
  assert.deepEqual(optionsFromEnvironment(env), { format: 'json', slowMs: 250, stallMs: false });
});

test('on Windows a batch file runs through cmd.exe, with its arguments as plain text', () => {
  const files = ['C:\\Program Files\\nodejs\\npm.cmd', 'C:\\bin\\node.exe', 'C:\\bin\\node.cmd'];
  const exists = (file) => files.some((one) => one.toLowerCase() === file.toLowerCase());
  const env = { Path: 'C:\\bin;"C:\\Program Files\\nodejs"', SystemRoot: 'D:\\Win' };
  const on = (platform, ...line) => spawnable(line, env, { platform, exists });

  for (const npm of ['npm', 'npm.CMD', 'C:/Program Files/nodejs/npm']) {
    const line = '""C:\\Program Files\\nodejs\\npm.CMD" "start" "a & b!" "" "dir\\\\""';
    assert.deepEqual(on('win32', npm, 'start', 'a & b!', '', 'dir\\'), {
      command: 'D:\\Win\\System32\\cmd.exe',
      args: ['/d', '/v:off', '/s', '/c', line],
      verbatim: true,
    });
  }
  for (const word of ['a"b', '%PATH%', 'a\nb']) {
    assert.throws(() => on('win32', 'npm', word), /cannot pass .* safely to a batch file/);
  }
  for (const [platform, command] of [
    ['win32', 'node'],
    ['win32', 'missing'],
    ['linux', 'npm'],
  ]) {
    assert.deepEqual(on(platform, command, '%"'), { command, args: ['%"'], verbatim: false });
  }
});

const skip = process.platform !== 'linux' && 'only Linux tells which processes catch a signal';
test('--signal reaches the application behind npm, and nothing else', { skip }, async () => {
  const dir = newFolder();
  // `true &&` keeps a shell between the two, which the signal would kill.
  const scripts = { start: `true && "${process.execPath}" .script-*/app.js && true` };
  fs.writeFileSync(path.join(dir, 'package.json'), JSON.stringify({ scripts }));
  const app = async ({ wp }) => {
    const alive = setInterval(() => {}, 1000);
    console.log(`pid ${process.pid}`);
    await new Promise((done) => wp.on('record', ({ trigger }) => trigger === 'signal' && done()));
    clearInterval(alive);
  };
  const command = [...RUN, '--signal', 'SIGUSR2', '--', 'npm', 'start', '--silent'];
  const run = launch(app, { command, dir, env: { npm_config_update_notifier: 'false' } });
  await until(() => run.stdout.includes('\n'));
  run.child.kill('SIGUSR2');
  const { code, stdout, records } = await run.ended;
  const dumped = records.filter(({ trigger }) => trigger === 'signal');
  assert.deepEqual([code, dumped.map(({ pid }) => `pid ${pid}\n`)], [0, [stdout]]);
});
