// `windowprof tail`: explains records as they are written.

const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { isAppendable } = require('../reader/bytes');
const { Follower, withoutRotated } = require('../reader/follow');
const { Seen } = require('../reader/seen');
const { card } = require('./card');
const {
  addInputOptions,
  filesOrDefault,
  noticesFor,
  readOptions,
  readRecords,
  wholeNumber,
} = require('./input');
const { recordAsJson } = require('./record-json');
const { note, print } = require('./terminal');

/** @typedef {import('../reader/model').RecordEntry} RecordEntry */
/** @typedef {import('./input').Flags} Flags */

const DEFAULT_RECORDS = 10;
const POLL_MS = 100;

/** Prints records. It names their process once it has seen the records of more than one. @param {Flags} flags */
function printer(flags) {
  /** @type {import('../../index').Header | undefined} */
  let first;
  let showProcess = false;
  return {
    /** @param {import('../../index').Header} header */
    onHeader(header) {
      first ??= header;
      showProcess ||= header.pid !== first.pid || header.host !== first.host;
    },
    /** @param {RecordEntry} record */
    show(record) {
      if (flags.json) print(recordAsJson(record, flags));
      else print(card(record, { showProcess, notices: noticesFor(record.header, flags) }));
    },
  };
}

/** @param {string} file */
const isPipe = (file) => file === '-' || fs.statSync(file, { throwIfNoEntry: false })?.isFIFO();

/** Keeps the records that ended last. */
class Backlog {
  /** @type {{ end: number, record: RecordEntry }[]} */
  #kept = [];
  #limit;

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
  }

  /** @param {RecordEntry} record */
  add(record) {
    this.#kept.push({ end: Date.parse(record.header.start) + record.header.ms, record });
    if (this.#kept.length > 2 * this.#limit) this.#trim();
  }

  /** Gives them up, oldest first. */
  take() {
    this.#trim();
    return this.#kept.splice(0).map(({ record }) => record);
  }

  #trim() {
    this.#kept.sort((a, b) => a.end - b.end).splice(0, this.#kept.length - this.#limit);
  }
}

/** @param {string[]} given @param {Flags} chosen */
async function tail(given, chosen) {
  const { onHeader, show } = printer(chosen);
  /** @type {Flags} */
  const flags = { ...chosen, onHeader, seen: new Seen() };
  const files = filesOrDefault(given);
  const searching = flags.since !== undefined || flags.id !== undefined;
  const backlog = new Backlog(
    flags.last ?? (searching ? Number.POSITIVE_INFINITY : DEFAULT_RECORDS),
  );
  const logs = flags.follow ? files.filter(isAppendable) : [];
  const streams = flags.follow ? files.filter(isPipe) : [];
  const finished = files.filter((file) => !logs.includes(file) && !streams.includes(file));
  if (finished.length > 0) await readRecords(finished, flags, (record) => backlog.add(record));

  const options = readOptions(flags);
  const live = withoutRotated(logs);
  const followers = live.map((file) => {
    const follower = new Follower(
      file,
      options,
      searching || live.length < logs.length ? [] : 'live',
    );
    if (!follower.exists) note(`waiting for ${file} to appear`);
    for (const { record, done } of follower.poll(false)) {
      backlog.add(record);
      done();
    }
    if (follower.foreign) note(`no windowprof records in ${file} yet`);
    return follower;
  });
  for (const record of backlog.take()) show(record);

  const follow = async () => {
    while (followers.length > 0) {
      await sleep(POLL_MS);
      for (const { record, done } of followers.flatMap((follower) => [...follower.poll(false)])) {
        show(record);
        done();
      }
    }
  };
  await Promise.all([follow(), streams.length > 0 && readRecords(streams, flags, show)]);
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('tail')
    .description('follow the log, and explain each record in a few lines')
    .option(
      '-n, --last <records>',
      `how many earlier records to show (default: ${DEFAULT_RECORDS}, or all with --since or --id)`,
      wholeNumber,
    )
    .option('-f, --follow', 'wait for more records', true)
    .option('--no-follow', 'exit at the end of the log')
    .option('--json', 'one object a line, as list --json gives')
    .addHelpText(
      'after',
      `
Examples:
  windowprof tail slow.log
  windowprof tail slow.log --since 10:32 --until 10:33 --no-follow
  windowprof tail slow.log -n 0 --json --cause wait,upstream --status 5xx
  kubectl logs -f web-1 | windowprof tail -`,
    );
  addInputOptions(command).action(tail);
}

module.exports = { register };
