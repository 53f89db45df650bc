// The arguments and filters that every reading command shares.

const v8 = require('node:v8');
const { InvalidArgumentError } = require('commander');
const { describeMatch, findId, idIn } = require('../../analysis/requests');
const { CAUSES } = require('../../analysis/verdict');
const { isPattern } = require('../../format/packages');
const reader = require('../reader');
const { InputError, NoMatchError } = require('../reader/errors');
const { clearProgress, showProgress, warn } = require('./terminal');
const { formatTime, parseTime } = require('./time');

/** @typedef {import('../reader/model').Entry} Entry */
/** @typedef {import('../reader/model').ReadOptions} ReadOptions */
/** @typedef {Record<string, any>} Flags What commander hands to a command's action. */

const TRIGGERS = ['manual', 'slow', 'stall', 'hang', 'signal', 'crash', 'memory', 'counts'];

/** @param {string} value @param {string[]} [earlier] */
const repeatable = (value, earlier = []) => [...earlier, value];

/**
 * A parser for a flag that takes several values, with commas or by being repeated.
 * @param {(name: string) => boolean} isValid @param {string} advice
 * @returns {(value: string, earlier?: string[]) => string[]}
 */
const several =
  (isValid, advice) =>
  (value, earlier = []) => {
    const names = value.split(',');
    if (names.every(isValid)) return [...earlier, ...names];
    throw new InvalidArgumentError(advice);
  };

const triggers = several((name) => TRIGGERS.includes(name), `Triggers are ${TRIGGERS.join(', ')}.`);
const causes = several((name) => CAUSES.includes(name), `Causes are ${CAUSES.join(', ')}.`);
const packages = several(isPattern, 'Give the name of a package, or how such names begin and *.');
const statuses = several(
  (name) => /^([1-9](\d\d|xx)|aborted)$/.test(name),
  'A status is a code such as 503, a class such as 5xx, or aborted.',
);

/** A request id may itself look like something pasted, so both are kept. @param {string} value @param {string[]} [earlier] */
const ids = (value, earlier = []) => [...new Set([...earlier, value, idIn(value)])];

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
    .option(
      '--own <pattern>',
      "a package that counts as the application's, such as @acme/*",
      packages,
    )
    .optionsGroup('Filters:')
    .option('--id <id>', 'a record, trace or request id, or a traceparent', ids)
    .option('--label <pattern>', 'records whose label has this text or expression', repeatable)
    .option('--trigger <name>', TRIGGERS.join(', '), triggers)
    .option('--cause <name>', CAUSES.join(', '), causes)
    .option('--status <code>', 'an HTTP status such as 503 or 5xx, or aborted', statuses)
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
  // Nearly all that such a read allocates is garbage at once. Left alone, V8 sizes its heap by
  // that rate, to 200 MB for 30 MB of sums, and is no faster for it.
  v8.setFlagsFromString('--semi-space-growth-factor=1');
  v8.setFlagsFromString('--heap-growing-percent=25');
  return readEntries(files, { ...flags, recordsOnly: true }, /** @type {any} */ (onRecord));
}

/**
 * The reader's readProfile() under a command's flags.
 * @param {string[]} files @param {Flags} flags @param {(entry: Entry, counted: number[]) => void} [onEntry]
 */
function readProfile(files, flags, onEntry) {
  return withOptions(flags, (options) =>
    reader.readProfile(filesOrDefault(files), options, onEntry),
  );
}

/**
 * What `--id` found in a record.
 * @param {import('../../index').Header} header @param {Flags} flags
 * @returns {(import('../../analysis/requests').Match & { text: string })[]}
 */
function matchesIn(header, flags) {
  return /** @type {string[]} */ (flags.id ?? []).flatMap((id) => {
    const match = findId(header, id);
    return match ? [{ ...match, text: describeMatch(match) }] : [];
  });
}

/**
 * A sentence for each request that `--id` found in another's record.
 * @param {import('../../index').Header | null} header @param {Flags} flags
 */
function noticesFor(header, flags) {
  const matches = header ? matchesIn(header, flags) : [];
  return matches.filter(({ relation }) => relation !== 'own').map(({ text }) => text);
}

module.exports = {
  matchesIn,
  noticesFor,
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
