// The options of start(): one table gives their defaults, their checks, and through that the
// environment variables and the flags of `windowprof run`.

const { checkNumber, checkObject, checkTags } = require('./arguments');
const { typeError } = require('../errors');
const { isPattern } = require('../format/packages');

/** @import { Options } from '../index' */
/** @typedef {Required<Omit<Options, 'tags' | 'signal' | 'attribute' | 'slowMsByLabel' | 'ownPackages'>> & Pick<Options, 'tags' | 'signal' | 'slowMsByLabel' | 'ownPackages'> & { attribute: boolean }} Settings */

/**
 * @typedef {object} Rule
 * @property {unknown} initial
 * @property {'number' | 'boolean' | 'text' | 'tags' | 'json' | 'list'} type
 * @property {(name: string, value: unknown) => unknown} check
 */

const DAY_MS = 86_400_000;
const DEFAULT_SLOW_MS = 500;

/** A listener for these is refused, breaks the sampler, hides a fault or keeps the process from ending. */
const UNUSABLE_SIGNALS = [
  'SIGKILL',
  'SIGSTOP',
  'SIGPROF',
  'SIGSEGV',
  'SIGBUS',
  'SIGFPE',
  'SIGILL',
  'SIGINT',
  'SIGTERM',
];

/** @param {number} initial @param {Parameters<typeof checkNumber>[2]} range @returns {Rule} */
function number(initial, range) {
  return {
    initial,
    type: 'number',
    check: (name, value) =>
      value === false && range.orFalse ? false : checkNumber(name, value, range),
  };
}

/**
 * @param {unknown} initial @param {Rule['type']} type @param {string} expected
 * @param {(value: any) => boolean} accepts @returns {Rule}
 */
function rule(initial, type, expected, accepts) {
  const check = (/** @type {string} */ name, /** @type {unknown} */ value) => {
    if (!accepts(value)) throw typeError(name, expected, value);
    return value;
  };
  return { initial, type, check };
}

/** @param {boolean} initial */
const flag = (initial) =>
  rule(initial, 'boolean', 'true or false', (value) => typeof value === 'boolean');

/** @param {unknown} file */
function isFile(file) {
  return file === false || (typeof file === 'string' && /^(?:[^%\0]|%[pit%])+$/.test(file));
}

/** @param {string} name */
function isSignal(name) {
  const { signals } = require('node:os').constants;
  return (
    typeof name === 'string' && Object.hasOwn(signals, name) && !UNUSABLE_SIGNALS.includes(name)
  );
}

const threshold = number(DEFAULT_SLOW_MS, { min: 0, orFalse: true });

/** @param {string} name @param {unknown} value */
function checkThresholds(name, value) {
  const entries = Object.entries(checkObject(name, value));
  return Object.fromEntries(
    entries.map(([label, ms]) => [label, threshold.check(`${name}[${JSON.stringify(label)}]`, ms)]),
  );
}

const fileRule = rule(
  'windowprof.log',
  'text',
  "a path with no % but %p, %i, %t and %%, '-' or false",
  isFile,
);

const automatic = rule(
  'auto',
  'boolean',
  "true, false or 'auto'",
  (value) => typeof value === 'boolean' || value === 'auto',
);

/** @type {Record<keyof Options, Rule>} */
const RULES = {
  file: fileRule,
  verdicts: { ...fileRule, initial: false },
  format: rule(
    'collapsed',
    'text',
    "'collapsed' or 'json'",
    (v) => v === 'collapsed' || v === 'json',
  ),
  tags: { initial: undefined, type: 'tags', check: (_, value) => checkTags(value) },
  intervalMs: number(10, { min: 1, max: 100 }),
  historyMs: number(60_000, { min: 1, max: DAY_MS }),
  maxMemoryMb: number(32, { min: 1, max: 65_536 }),
  slowMs: {
    ...threshold,
    check: (name, value) => (value === 'auto' ? value : threshold.check(name, value)),
  },
  slowMsByLabel: { initial: undefined, type: 'json', check: checkThresholds },
  stallMs: number(200, { min: 1, orFalse: true }),
  hangMs: number(5000, { min: 1, orFalse: true }),
  attribute: automatic,
  awaits: flag(true),
  ownPackages: rule(
    undefined,
    'list',
    "a list of packages, such as ['@acme/*', 'parse-server']",
    (list) => Array.isArray(list) && list.length <= 100 && list.every(isPattern),
  ),
  allocations: { ...automatic, initial: false },
  maxRecordsPerMinute: number(60, { min: 1, whole: true }),
  maxRecordKb: number(512, { min: 1, max: 1_048_576 }),
  maxFileMb: number(256, { min: 0.001, max: 1e9, orFalse: true }),
  keepFiles: number(3, { min: 0, max: 1000, whole: true }),
  signal: rule(
    undefined,
    'text',
    `the name of a signal that is free to use, such as '${process.platform === 'win32' ? 'SIGBREAK' : 'SIGUSR2'}'`,
    isSignal,
  ),
  perfMap: flag(false),
};

/** @param {unknown} options @returns {Omit<Settings, 'attribute'> & Required<Pick<Options, 'attribute'>>} */
function checkOptions(options) {
  const given = checkObject('the options', options, Object.keys(RULES));
  const entries = Object.entries(RULES).map(([name, { initial, check }]) => [
    name,
    given[name] === undefined ? initial : check(name, given[name]),
  ]);
  return Object.fromEntries(entries);
}

module.exports = { DEFAULT_SLOW_MS, RULES, checkOptions };
