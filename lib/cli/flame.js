// `windowprof flame`: one offline page that explains an incident.

/** @import { Entry } from '../reader/model' */
/** @import { Flags } from './input' */
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { InvalidArgumentError } = require('commander');
const { causeOf, InputError, NoMatchError } = require('../reader/errors');
const {
  addInputOptions,
  filesOrDefault,
  nonNegative,
  readEntries,
  readProfile,
} = require('./input');
const { note, warn } = require('./terminal');

/** A page's data is one string, and V8's strings end at 512 MB. */
const MAX_NUMBERS = 40_000_000;
/** A header takes about as much room as this many numbers. */
const NUMBERS_PER_HEADER = 150;

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const OPENERS = { darwin: 'open', win32: 'explorer.exe' };

/** @param {string} value */
function percentage(value) {
  const percent = nonNegative(value.replace(/%$/, ''));
  if (percent <= 100) return percent;
  throw new InvalidArgumentError('It must be a percentage, from 0 to 100.');
}

/** @param {string[]} inputs @param {Flags} flags */
function checkOutput(inputs, { output, open }) {
  if (output === '-') {
    if (open) throw new InputError('--open needs a file: name one with -o');
    return;
  }
  /** @param {string} file */
  const identity = (file) => {
    const stats = fs.existsSync(file) ? fs.statSync(file, { bigint: true }) : undefined;
    return stats?.isFile() ? `${stats.dev}:${stats.ino}` : '';
  };
  if (identity(output) && inputs.map(identity).includes(identity(output))) {
    throw new InputError(`will not write over ${output}: it is one of the inputs`);
  }
}

/** The page's reader did not see the command, so it says which stacks are missing. @param {Flags} flags */
function describeStackFilters({ include = [], exclude = [], idle }) {
  const given = [
    ...include.map((/** @type {string} */ pattern) => `--include ${pattern}`),
    ...exclude.map((/** @type {string} */ pattern) => `--exclude ${pattern}`),
    ...(idle ? [] : ['--no-idle']),
  ];
  if (given.length === 0) return [];
  return [
    `Stacks were filtered with ${given.join(' ')}. Durations and verdicts are of whole records.`,
  ];
}

/** @param {string[]} files @param {Flags} flags */
async function collect(files, flags) {
  /** @type {Entry[]} */
  const entries = [];
  let numbers = 0;
  await readEntries(files, flags, (entry) => {
    entries.push(entry);
    if (entry.header)
      numbers += NUMBERS_PER_HEADER + 2 * entry.nodes.length + entry.timeline.length;
    if (numbers > MAX_NUMBERS) {
      throw new InputError(
        `too much for one page after ${entries.length} records: choose fewer with --since, --label or --min-ms`,
      );
    }
  });

  const counts = entries.find(({ unit }) => unit === 'samples');
  if (counts && entries.some(({ unit }) => unit === 'ms')) {
    flags.onWarning(`${counts.file} has no unit: its weights are added as milliseconds`);
  }
  const plain = entries.find(({ header }) => !header);
  if (plain && entries.some(({ header }) => header)) {
    flags.onWarning(
      `${plain.file} has no records: its stacks are shown only while nothing is selected`,
    );
  }
  return entries;
}

/** @param {string} file @param {Flags} flags */
async function readBaseline(file, flags) {
  // An id or a time picks out the incident, which the baseline is not expected to hold.
  const timeless = { ...flags, id: undefined, since: undefined, until: undefined };
  try {
    return { file, profile: await readProfile([file], timeless) };
  } catch (error) {
    if (error instanceof NoMatchError) error.message += ` in ${file}`;
    throw error;
  }
}

/** @param {string} file */
function openInBrowser(file) {
  const opener = OPENERS[process.platform] ?? 'xdg-open';
  const child = spawn(opener, [path.resolve(file)], { detached: true, stdio: 'ignore' });
  child.on('error', (error) => warn(`cannot open a browser with ${opener}: ${causeOf(error)}`));
  child.unref();
}

/** @param {string[]} given @param {Flags} flags */
async function flame(given, flags) {
  const { pack } = require('../report/pack');
  const { renderHtml } = require('../report/html');
  const files = filesOrDefault(given);
  checkOutput(flags.baseline ? [...files, flags.baseline] : files, flags);

  const notes = describeStackFilters(flags);
  /** @param {string} message */
  const onWarning = (message) => {
    warn(message);
    notes.push(message);
  };
  const noting = { ...flags, onWarning };
  const entries = await collect(files, noting);
  const baseline =
    flags.baseline === undefined ? undefined : await readBaseline(flags.baseline, noting);

  const { title, reverse, minWidth, output } = flags;
  const html = renderHtml(
    pack(entries, { title, reverse, minWidth, baseline, notes, onMerged: note }),
  );
  if (output === '-') {
    process.stdout.write(html);
    return;
  }
  try {
    fs.writeFileSync(output, html);
  } catch (error) {
    throw new InputError(`cannot write ${output}: ${causeOf(error)}`);
  }
  note(`wrote ${output}`);
  if (flags.open) openInBrowser(output);
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('flame')
    .description('write one offline page: incidents, flame graphs and call trees')
    .option('-o, --output <file>', 'the page, or - for standard output', 'windowprof.html')
    .option('--title <text>', "the page's title (default: the files' names)")
    .option('--baseline <file>', 'compare with this log or profile')
    .option('--reverse', 'start from the running functions and show their callers')
    .option(
      '--min-width <percent>',
      'merge narrower frames (default: only as size requires)',
      percentage,
    )
    .option('--open', 'open the page in a browser');
  addInputOptions(command)
    .addHelpText(
      'after',
      `
Examples:
  windowprof flame slow.log -o report.html
  windowprof flame slow.log --since 10:30 --until 10:35 --title 'Checkout outage' --open
  windowprof flame after.log --baseline before.log
  windowprof flame app.cpuprofile --reverse`,
    )
    .action(flame);
}

module.exports = { register };
