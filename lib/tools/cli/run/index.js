// `windowprof run -- node app.js`: runs a command with windowprof/register in every Node under it.

const { spawn } = require('node:child_process');
const { signals } = require('node:os').constants;
const { isatty } = require('node:tty');
const { note } = require('../terminal');
const { spawnable } = require('./batch-file');
const { addFlags, variablesOf } = require('./flags');
const { recipientsOf } = require('./recipients');

/** @type {NodeJS.Signals[]} */
const FORWARDED = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'];

/** A terminal sends these to the child itself, and twice would mean "hurry" to many programs. */
const FROM_KEYBOARD = ['SIGINT', 'SIGQUIT'];

/** @param {Record<string, string | boolean | undefined>} flags */
function environmentWith(flags) {
  const preload = `--require "${require.resolve('../../../register').replace(/["\\]/g, '\\$&')}"`;
  const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} ${preload}`.trim();
  return { ...process.env, ...variablesOf(flags), NODE_OPTIONS };
}

/** @param {number} child @param {NodeJS.Signals} signal */
function askForRecords(child, signal) {
  const recipients = recipientsOf(child, signal);
  if (recipients.length === 0) note(`no profiled process is listening for ${signal}`);
  for (const pid of recipients) {
    try {
      process.kill(pid, signal);
    } catch (/** @type {any} */ error) {
      if (error.code !== 'ESRCH') note(`cannot pass ${signal} to process ${pid}: ${error.code}`);
    }
  }
}

/** @param {string[]} commandLine @param {NodeJS.ProcessEnv} env */
function run(commandLine, env) {
  const { command, args, verbatim } = spawnable(commandLine, env);
  const wanted = /** @type {NodeJS.Signals} */ (env.WINDOWPROF_SIGNAL);
  const forwarded = [...new Set([...FORWARDED, wanted])].filter(
    (name) => name in signals && !/KILL|STOP/.test(name),
  );
  for (const signal of forwarded) {
    process.on(signal, () => {
      if (isatty(0) && FROM_KEYBOARD.includes(signal)) return;
      if (signal === wanted && child.pid) askForRecords(child.pid, signal);
      else child.kill(signal);
    });
  }
  const child = spawn(command, args, { env, stdio: 'inherit', windowsVerbatimArguments: verbatim });
  child.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
    process.stderr.write(`windowprof: cannot run ${JSON.stringify(command)}: ${error.code}\n`);
    process.exit(error.code === 'ENOENT' ? 127 : 126);
  });
  child.on('exit', (code, signal) => {
    process.exitCode = signal ? 128 + signals[signal] : (code ?? 1);
    // Node would start its inspector on the one, and ignores the other.
    if (!signal || signal === 'SIGUSR1' || signal === 'SIGPIPE') return;
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('run')
    .summary('run a command with the profiler in every Node process that it starts')
    .description('Runs a command with the profiler on, and passes on signals and the exit code.')
    .argument('<command...>', 'the command and its arguments')
    .passThroughOptions()
    .addHelpText(
      'after',
      `
Each flag is also an environment variable: --slow-ms is WINDOWPROF_SLOW_MS.

Examples:
  windowprof run -- node app.js
  windowprof run --file slow-%p.log --slow-ms 250 --attribute -- npm start`,
    );
  addFlags(command);
  command.action((commandLine, flags) => {
    try {
      run(commandLine, environmentWith(flags));
    } catch (error) {
      command.error(/** @type {Error} */ (error).message, { exitCode: 2 });
    }
  });
}

module.exports = { register };
