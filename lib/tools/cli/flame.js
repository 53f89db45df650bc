// `windowprof flame`: one offline page that explains an incident.

/** @import { Entry } from '../reader/model' */
/** @import { Flags } from './input' */
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { InvalidArgumentError } = require('commander');
const { labelOrTrigger } = require('../../analysis/label');
const { requestsOf } = require('../../analysis/requests');
const { formatCount } = require('../../analysis/wording');
const { causeOf, InputError, NoMatchError } = require('../reader/errors');
const { isAmong } = require('../reader/files');
const { leavesGaps, matcher } = require('../reader/filters');
const { addInputOptions, filesOrDefault, nonNegative, readEntries } = require('./input');
const { baselineFilters } = require('./sides');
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
  if (isAmong(output, inputs)) {
    throw new InputError(`will not write over ${output}: it is one of the inputs`);
  }
}

/** The flags that choose records, by commander's names for them. */
const RECORD_FILTERS = [
  'id',
  'label',
  'trigger',
  'cause',
  'status',
  'since',
  'until',
  'minMs',
  'tag',
];

/**
 * Some flags as they were typed.
 * @param {Flags} flags @param {string[]} names
 */
function spell(flags, names) {
  return names.flatMap((name) => {
    const flag = name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    return [flags[name] ?? []].flat().map((value) => `--${flag} ${value}`);
  });
}

/**
 * The page's reader did not see the command, so the page says what is missing.
 * @param {Flags} flags @param {{ total: number, passed: number }} counts
 */
function describeFilters(flags, { total, passed }) {
  const notes = [];
  if (passed < total) {
    const given = spell(flags, [...RECORD_FILTERS, 'include']).join(' ');
    const left = `${formatCount(total - passed)} of ${formatCount(total)} records`;
    notes.push(`Not the whole log: ${given || 'the filters'} left out ${left}.`);
  }
  const onStacks = [...spell(flags, ['include', 'exclude']), ...(flags.idle ? [] : ['--no-idle'])];
  if (onStacks.length > 0) {
    notes.push(
      `Stacks were filtered with ${onStacks.join(' ')}. Durations and verdicts are of whole records.`,
    );
  }
  return notes;
}

/**
 * What the page must know of the filters, to count as the other commands do.
 * @param {Entry[]} entries @param {Flags} flags
 */
function filtersForPage(entries, flags) {
  const labels = entries.flatMap(({ header }) =>
    flags.label && header
      ? [labelOrTrigger(header), ...requestsOf(header).map((one) => one.label)]
      : [],
  );
  return {
    ids: flags.id,
    gaps: leavesGaps(flags),
    labels: flags.label && [...new Set(labels)].filter(matcher(flags.label)),
  };
}

/**
 * @param {string[]} files @param {Flags} flags
 * @param {number} [numbers] How much the page holds already.
 */
async function collect(files, flags, numbers = 0) {
  /** @type {Entry[]} */
  const entries = [];
  const counts = await readEntries(files, { ...flags, counting: true }, (entry) => {
    entries.push(entry);
    if (entry.header)
      numbers += NUMBERS_PER_HEADER + 2 * entry.nodes.length + entry.timeline.length;
    if (numbers > MAX_NUMBERS) {
      throw new InputError(
        `too much for one page after ${entries.length} records of ${entry.file}: choose fewer with --since, --label or --min-ms`,
      );
    }
  });

  const unitless = entries.find(({ unit }) => unit === 'samples');
  if (unitless && entries.some(({ unit }) => unit === 'ms')) {
    flags.onWarning(`${unitless.file} has no unit: its weights are added as milliseconds`);
  }
  const plain = entries.find(({ header }) => !header);
  if (plain && entries.some(({ header }) => header)) {
    flags.onWarning(
      `${plain.file} has no records: its stacks are shown only while nothing is selected`,
    );
  }
  return { entries, counts, numbers };
}

/** @param {string} file @param {Flags} flags @param {number} numbers As for collect(). */
async function readBaseline(file, flags, numbers) {
  try {
    return (await collect([file], baselineFilters(flags), numbers)).entries;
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
  const { pack } = require('../../page/pack');
  const { renderHtml } = require('../../page/html');
  const files = filesOrDefault(given);
  checkOutput(flags.baseline ? [...files, flags.baseline] : files, flags);

  /** @type {string[]} */
  const warnings = [];
  /** @param {string} message */
  const onWarning = (message) => {
    warn(message);
    warnings.push(message);
  };
  const noting = { ...flags, onWarning };
  const { entries, counts, numbers } = await collect(files, noting);
  const baseline =
    flags.baseline === undefined ? undefined : await readBaseline(flags.baseline, noting, numbers);

  const { title, reverse, minWidth, output } = flags;
  const notes = [...describeFilters(flags, counts), ...warnings];
  const filters = filtersForPage(entries, flags);
  const html = renderHtml(
    pack(entries, { title, reverse, minWidth, baseline, filters, notes, onMerged: note }),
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
    .description('write one offline page: problems, records, flame graphs and call trees')
    .option('-o, --output <file>', 'the page, or - for standard output', 'windowprof.html')
    .option('--title <text>', "the page's title (default: the files' names)")
    .option('--baseline <file>', 'compare with this log or profile')
    .option('--reverse', 'start from the running functions and show their callers')
    .option(
      '--min-width <percent>',
      'merge narrower frames (default: only as size requires)',
      percentage,
    )
    .option('--allocations', 'show the stacks that allocated what was still alive, in bytes')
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
