// `windowprof dump`: asks every process that writes a log what it is doing now.
//
// The request is an empty file beside the log, which src/runtime/dump_watch.c looks for. Each
// process answers in the log, once for each identity that the file has.

const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { splitId } = require('../../format/ids');
const { Cursor } = require('../reader/cursor');
const { causeOf, InputError, NoMatchError } = require('../reader/errors');
const { targetOf } = require('../reader/files');
const { Follower } = require('../reader/follow');
const { card } = require('./card');
const { recordAsJson } = require('./record-json');
const { print, warn } = require('./terminal');

/** A process notices a request within 250 ms, and waits 600 ms more for a loop that is blocked. */
const WAIT_MS = 1300;
const POLL_MS = 50;

/** @param {string} file */
function checkLog(file) {
  if (file === '-') {
    throw new InputError(
      'dump needs a log file: a process that logs to its output cannot be asked',
    );
  }
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new InputError(`cannot dump ${file}: it is not a file`);
  if (!stats && /%[pit]/.test(file)) {
    throw new InputError(`cannot find ${file}: give the log's real name, with the % filled in`);
  }
}

/** Passes over all that the log holds already, which may be long. @param {string} file @param {import('./input').Flags} flags */
function followFromEnd(file, flags) {
  const rotated = new Follower(file, {}, 'live');
  const ends = rotated.positions();
  rotated.close();
  if (fs.existsSync(file)) {
    const live = new Cursor(fs.openSync(file, 'r'), file, () => false, 'end');
    if (live.position) ends.push(live.position);
    live.close();
  }
  return new Follower(
    file,
    { sourceMaps: flags.sourceMaps, trigger: ['manual'], onWarning: warn },
    ends,
  );
}

/** @param {fs.BigIntStats | undefined} stats */
const requestIdentity = (stats) => `${stats?.ino}:${stats?.mtimeNs}`;

/**
 * Takes the place of any other request, whose answers then serve both commands. Returns a function
 * that withdraws it.
 * @param {string} file
 */
function request(file) {
  const log = targetOf(file);
  const name = path.join(path.dirname(log), `.${path.basename(log)}.dump-request`);
  const identity = () =>
    requestIdentity(fs.lstatSync(name, { bigint: true, throwIfNoEntry: false }));
  try {
    fs.rmSync(name, { force: true });
    fs.closeSync(fs.openSync(name, 'wx'));
  } catch (/** @type {any} */ error) {
    if (error.code === 'EEXIST') return () => {}; // Another command has asked just now.
    throw new InputError(`cannot ask for a dump by making ${name}: ${causeOf(error)}`);
  }
  const ours = identity();
  return () => {
    if (identity() === ours) fs.rmSync(name, { force: true });
  };
}

/** @param {string} file @param {import('./input').Flags} flags */
async function dump(file, flags) {
  checkLog(file);
  const follower = followFromEnd(file, flags);
  const withdraw = request(file);
  process.on('exit', withdraw);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      withdraw();
      process.kill(process.pid, signal);
    });
  }

  /** The runs. @type {Set<string>} */
  const answered = new Set();
  for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; ) {
    await sleep(POLL_MS);
    for (const { record, done } of follower.poll(false)) {
      const { run } = splitId(record.header.id);
      done();
      if (!record.header.requested || answered.has(run)) continue;
      answered.add(run);
      print(flags.json ? recordAsJson(record, flags) : card(record, { showProcess: true }));
    }
  }
  if (answered.size > 0) return;
  if (!follower.exists) throw new InputError(`cannot read ${file}: no such file or directory`);
  throw new NoMatchError(
    `no process answered: none is writing ${file}, or it is suspended or cannot write`,
  );
}

/** @param {import('commander').Command} program */
function register(program) {
  program
    .command('dump')
    .description('show what every process that writes a log is doing now, and its open requests')
    .argument('[file]', 'the log', 'windowprof.log')
    .option('--json', 'one object a line, as list --json gives')
    .option('--source-maps [dir]', 'show original sources, from maps beside the scripts or in dir')
    .addHelpText(
      'after',
      `
Each process appends a record to the log. This needs the right to make a file beside the log.
The exit status is 1 if no process answers.

Examples:
  windowprof dump
  windowprof dump /var/log/app/slow-4242.log --json`,
    )
    .action(dump);
}

module.exports = { register };
