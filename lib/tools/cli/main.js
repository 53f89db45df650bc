#!/usr/bin/env node
// The `windowprof` command. Each subcommand is a file that exports register(program).

const { Command, CommanderError } = require('commander');
const { version } = require('../../../package.json');
const { causeOf, InputError, NoMatchError } = require('../reader/errors');
const { note } = require('./terminal');

const COMMANDS = [
  'run',
  'summary',
  'tail',
  'dump',
  'list',
  'top',
  'flame',
  'export',
  'ship',
  'build',
];

const EXIT_NO_MATCH = 1;
const EXIT_TROUBLE = 2;

/** @param {any} error */
function exitCodeFor(error) {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_TROUBLE;
  if (error instanceof InputError || error.syscall || error.code?.startsWith?.('WINDOWPROF')) {
    note(error.message.replace(/^windowprof: /, ''));
  } else {
    console.error(error);
  }
  return error instanceof NoMatchError ? EXIT_NO_MATCH : EXIT_TROUBLE;
}

process.stdout.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
  if (error.code === 'EPIPE') process.exit(0);
  note(`cannot write to standard output: ${causeOf(error)}`);
  process.exit(EXIT_TROUBLE);
});

const program = new Command('windowprof')
  .description('A flight recorder for Node.js: find out why one request was slow.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  .addHelpText(
    'after',
    `
Examples:
  windowprof run -- node app.js              record an application
  windowprof summary                         rank the problems in a log
  windowprof tail                            explain slow requests as they happen
  windowprof dump                            look inside a process that is stuck
  windowprof list --since 10:30 --until 10:35
  windowprof flame -o report.html

Exit status: 0 for success, 1 if nothing matches the filters, 2 for an error.`,
  );
// A command starts sooner without the modules of the others.
const named = process.argv[2];
for (const name of COMMANDS.includes(named) ? [named] : COMMANDS) {
  require(`./${name}`).register(program);
}

program.parseAsync().catch((error) => {
  process.exitCode = exitCodeFor(error);
});
