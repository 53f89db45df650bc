// The arguments and filters that every reading command shares.

const { InvalidArgumentError } = require('commander');
const reader = require('../reader');
const { InputError, NoMatchError } = require('../reader/errors');
const { clearProgress, showProgress, warn } = require('./terminal');
const { formatTime, parseTime } = require('./time');

/** @typedef {import('../reader/model').Entry} Entry */
/** @typedef {import('../reader/model').ReadOptions} ReadOptions */
/** @typedef {Record<string, any>} Flags What commander hands to a command's action. */

const TRIGGERS = ['manual', 'slow', 'stall', 'hang', 'signal', 'crash'];

/** @param {string} value @param {string[]} [earlier] */
const repeatable = (value, earlier = []) => [...earlier, value];

/** @param {string} value @param {string[]} [earlier] */
function triggers(value, earlier = []) {
  const names = value.split(',');
  if (names.every((name) => TRIGGERS.includes(name))) return [...earlier, ...names];
  throw new InvalidArgumentError(`Triggers are ${TRIGGERS.join(', ')}.`);
}

/** Parses a flag's value. @param {string} value */
function nonNegative(value) {
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a number, 0 or more.');
}

/** Parses a flag's value. @param {string} value */
function wholeNumber(value) {
  if (/^\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a whole number, 0 or more.');
}

/**
 * Adds the `[files...]` argument, the filters and `--source-maps`. Call it after the command's own
 * options. The action then gets `(files, flags)`.
 * @param {import('commander').Command} command
 */
function addInputOptions(command) {
  return command
    .argument('[files...]', 'logs or profiles, or - for standard input (default: windowprof.log)')
    .option('--source-maps [dir]', 'show original sources, from maps beside the scripts or in dir')
    .optionsGroup('Filters:')
    .option('--id <id>', 'a record, trace or request id', repeatable)
    .option('--label <pattern>', 'records whose label has this text or expression', repeatable)
    .option('--trigger <name>', TRIGGERS.join(', '), triggers)
    .option('--since <time>', 'from 10:32, 10m (ago) or 2026-12-25T10:32:00Z')
    .option('--until <time>', 'up to such a time')
    .option('--min-ms <ms>', 'records at least this long', nonNegative)
    .option('--tag <key[=value]>', 'records with this tag', repeatable)
    .option('--include <pattern>', 'only stacks with a frame that matches', repeatable)
    .option('--exclude <pattern>', 'no stacks with a frame that matches', repeatable)
    .option('--no-idle', 'leave out the time spent waiting');
}

/** @param {string[]} files */
function filesOrDefault(files) {
  return files.length > 0 ? [...new Set(files)] : ['windowprof.log'];
}

/**
 * @param {Flags} flags Warnings go to its `onWarning`, or else to the terminal.
 * @returns {ReadOptions}
 */
function readOptions(flags) {
  const now = Date.now();
  const since = flags.since === undefined ? undefined : parseTime('--since', flags.since, now);
  const until =
    flags.until === undefined ? undefined : parseTime('--until', flags.until, now, since);
  if (since !== undefined && until !== undefined && until < since) {
    throw new InputError(`--until ${formatTime(until)} is before --since ${formatTime(since)}`);
  }
  return { onWarning: warn, ...flags, since, until, onProgress: showProgress };
}

/**
 * @template T
 * @param {Flags} flags
 * @param {(options: ReadOptions) => Promise<T>} read
 */
async function withOptions(flags, read) {
  const options = readOptions(flags);
  try {
    return await read(options);
  } catch (error) {
    if (error instanceof NoMatchError) {
      // A time of day may have meant another day than the one that it was taken for.
      if (options.since !== undefined) error.message += ` since ${formatTime(options.since)}`;
      if (options.until !== undefined) error.message += ` until ${formatTime(options.until)}`;
    }
    throw error;
  } finally {
    clearProgress();
  }
}

/**
 * The reader's readEntries() under a command's flags. Let its errors reach main.js.
 * @param {string[]} files @param {Flags} flags @param {(entry: Entry) => void} onEntry
 */
function readEntries(files, flags, onEntry) {
  return withOptions(flags, (options) =>
    reader.readEntries(filesOrDefault(files), options, onEntry),
  );
}

/**
 * Likewise, for a command that has no use for stacks without a header.
 * @param {string[]} files @param {Flags} flags
 * @param {(entry: import('../reader/model').RecordEntry) => void} onRecord
 */
function readRecords(files, flags, onRecord) {
  return readEntries(files, { ...flags, recordsOnly: true }, /** @type {any} */ (onRecord));
}

/**
 * The reader's readProfile() under a command's flags.
 * @param {string[]} files @param {Flags} flags @param {(entry: Entry) => void} [onEntry]
 */
function readProfile(files, flags, onEntry) {
  return withOptions(flags, (options) =>
    reader.readProfile(filesOrDefault(files), options, onEntry),
  );
}

module.exports = {
  addInputOptions,
  filesOrDefault,
  readOptions,
  readEntries,
  readRecords,
  readProfile,
  repeatable,
  nonNegative,
  wholeNumber,
};
