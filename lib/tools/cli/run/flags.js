// The options of start() as flags of `windowprof run`.

const { Option } = require('commander');
const { parseOption, variableOf } = require('../../../recorder/environment');
const { RULES } = require('../../../recorder/options');

/** What follows each option's flag, and what it means. @type {Record<string, [string, string]>} */
const HELP = {
  file: ['<path>', 'the log: %p is the pid, %i the thread, %t the start time, - standard output'],
  verdicts: ['<path>', "also write each record's verdict there, as one small JSON line"],
  format: ['<name>', 'collapsed, or json for one record a line'],
  tags: ['<key=value,...>', 'added to every record'],
  intervalMs: ['<ms>', 'the time between samples, from 1 to 100'],
  historyMs: ['<ms>', 'how far back a record can reach'],
  maxMemoryMb: ['<mb>', 'the most memory that each thread keeps for its history and records'],
  slowMs: ['<ms|false|auto>', "log a request that takes this long; auto goes by its route's times"],
  slowMsByLabel: ['<json>', 'thresholds for single labels, such as {"GET /export":5000}'],
  stallMs: ['<ms|false>', 'log a turn of the event loop that took this long, when it ends'],
  hangMs: ['<ms|false>', 'log a turn that has taken this long, while it still runs'],
  attribute: [
    '[auto|true|false]',
    "tell a request's own time from its neighbours'; auto does so on Node 24 and later",
  ],
  awaits: ['[true|false]', 'with attribution, find the await at which a slow request waits'],
  ownPackages: ['<name,...>', "packages whose code counts as the application's, such as @acme/*"],
  allocations: [
    '[auto|true|false]',
    'sample allocations; auto does so while the heap keeps growing',
  ],
  maxRecordsPerMinute: ['<n>', 'the limit on slow records, and separately on stall records'],
  maxRecordKb: ['<kb>', 'shrink a record that would be larger'],
  maxFileMb: ['<mb|false>', 'rotate the log at this size'],
  keepFiles: ['<n>', 'how many rotated logs to keep'],
  signal: ['<name>', 'log the whole history on this signal, such as SIGUSR2'],
  perfMap: ['[true|false]', 'keep the file that lets Linux perf name JavaScript frames'],
};

/** After a switch, these are meant as its value, if not always a valid one. All else is the command. */
const SWITCH_VALUE = /^(?:auto|true|false|[01]|yes|no|on|off)$/i;

/** @param {string} option */
const flagOf = (option) => `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/**
 * Joins each switch to its value, so that `--attribute node app.js` does not take `node` for one.
 * @param {string[]} args
 */
function withSwitchValues(args) {
  const types = new Map(Object.entries(RULES).map(([option, { type }]) => [flagOf(option), type]));
  const rest = [...args];
  const flags = [];
  while (rest[0]?.startsWith('-') && rest[0] !== '--') {
    const type = types.get(rest[0]);
    if (type === 'boolean') {
      flags.push(`${rest.shift()}=${SWITCH_VALUE.test(rest[0] ?? '') ? rest.shift() : true}`);
    } else {
      flags.push(...rest.splice(0, type ? 2 : 1));
    }
  }
  return [...flags, ...rest];
}

/** @param {import('commander').Command} command */
function addFlags(command) {
  for (const [option, { type, initial }] of Object.entries(RULES)) {
    const [value, meaning] = HELP[option];
    const flag = flagOf(option);
    const help = initial === undefined ? meaning : `${meaning} (default: ${initial})`;
    command.addOption(new Option(`${flag} ${value}`, help));
    if (type === 'boolean' && initial !== false) {
      command.addOption(new Option(flag.replace('--', '--no-'), `the same as ${flag} false`));
    }
  }
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (args) => parseOptions(withSwitchValues(args));
}

/**
 * The flags that were given, checked, as environment variables.
 * @param {Record<string, string | boolean | undefined>} flags
 * @returns {Record<string, string>}
 */
function variablesOf(flags) {
  const given = Object.entries(RULES).filter(([option]) => flags[option] !== undefined);
  for (const [option, rule] of given) parseOption(flagOf(option), rule, String(flags[option]));
  return Object.fromEntries(given.map(([option]) => [variableOf(option), String(flags[option])]));
}

module.exports = { addFlags, variablesOf };
