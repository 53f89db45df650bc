// `windowprof summary`: a log's problems, worst first, on one screen.

const { Problems } = require('../../analysis/problems');
const { judge } = require('../../analysis/judge');
const {
  counted,
  markOf,
  remarksOn,
  describeOnly,
  describeRoute,
  formatCount,
  formatDuration,
} = require('../../analysis/wording');
const { NoMatchError } = require('../reader/errors');
const { choosesRecords, leavesGaps, matcher } = require('../reader/filters');
const {
  addInputOptions,
  filesOrDefault,
  noticesFor,
  readRecords,
  wholeNumber,
} = require('./input');
const { note, paint, print, toJson } = require('./terminal');
const { formatTime } = require('./time');

/** @import { Problem, Ranking } from '../../analysis/problems' */
/** @import { Flags } from './input' */

/** At five lines each, these fit 24 rows. */
const DEFAULT_PROBLEMS = 4;
const BARS = '▁▂▃▄▅▆▇█';
const INDENT = '   ';

/** @param {Problem[]} problems @param {'requests' | 'waitedMs'} field */
const sum = (problems, field) => problems.reduce((total, problem) => total + problem[field], 0);

/** @param {number[]} columns */
function sparkline(columns) {
  const highest = Math.max(...columns);
  return columns
    .map((value) => BARS[Math.ceil((BARS.length * value) / highest) - 1] ?? '·')
    .join('');
}

/** Leaves out the dates that the reader already has. @param {number} from @param {number} to @param {boolean} dated */
function span(from, to, dated) {
  const [start, end] = [from, to].map((at) => formatTime(at).slice(0, -4).split(' '));
  const first = dated ? start.join(' ') : start[1];
  if (start.join() === end.join()) return `at ${first}`;
  return `${first} to ${start[0] === end[0] ? end[1] : end.join(' ')}`;
}

/** As many of a problem's routes as fit on the line, and one at least. @param {Problem} problem */
function whoWaited({ requests, records, routes, labels }) {
  const width = (process.stdout.columns || 100) - INDENT.length - ', and 99 more'.length;
  const items = requests > 0 ? routes.filter(({ heldUp }) => !heldUp).map(describeRoute) : labels;
  const count =
    requests > 0 ? counted(requests, 'request') : `${counted(records, 'record')}, no slow request`;
  let line = items.length > 0 ? `${count}  ${items[0]}` : count;
  let shown = 1;
  while (shown < items.length && line.length + items[shown].length + 2 <= width) {
    line += `, ${items[shown++]}`;
  }
  return shown < items.length ? `${line}, and ${items.length - shown} more` : line;
}

/** A word that a POSIX shell takes as it is. @param {string} word */
const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** @param {Problem} problem @param {string[]} files @param {Flags} flags */
function exampleCommand({ exampleId, exampleFile = '' }, files, flags) {
  const file = exampleFile.replace(/^-/, './-');
  const source = exampleFile === 'standard input' && files.includes('-') ? '-' : file;
  const words = ['windowprof', 'tail', source, '--no-follow', '--id', exampleId];
  if (flags.sourceMaps) words.push('--source-maps');
  if (typeof flags.sourceMaps === 'string') words.push(flags.sourceMaps);
  for (const pattern of flags.own ?? []) words.push('--own', pattern);
  return words.map(quoted).join(' ');
}

/** What the screen leaves out. @param {Ranking} ranking @param {Problem[]} rest */
function footnotes({ startups, requested, estimated }, rest) {
  const more = `and ${formatCount(rest.length)} more, ${formatDuration(sum(rest, 'waitedMs'))} in all (-n 0 shows all)`;
  const unranked = [
    startups > 0 && counted(startups, 'start-up stall'),
    requested > 0 && counted(requested, 'manual or signal record'),
  ].filter(Boolean);
  const caveats = [
    unranked.length > 0 && `Not ranked: ${unranked.join(' and ')}.`,
    estimated && 'Some records have no exact counts.',
  ];
  return [rest.length > 0 ? more : '', caveats.filter(Boolean).join(' ')].filter(Boolean);
}

/** @param {Ranking} ranking @param {Problem[]} shown @param {string[]} files @param {Flags} flags */
function printRanking(ranking, shown, files, flags) {
  const { problems, from, to } = ranking;
  const real = problems.filter(({ kind }) => kind !== 'routine');
  const waitedMs = sum(real, 'waitedMs');
  const cost = `${counted(sum(real, 'requests'), 'slow request')}, ${formatDuration(waitedMs)} waited`;
  const found =
    problems.length > 0 ? `${counted(problems.length, 'problem')}, ${cost}` : 'No problems';
  const lost =
    ranking.lost.records > 0
      ? ` (and ${formatCount(ranking.lost.requests)} more in lost records)`
      : '';
  print(`${found}${lost}, ${span(from, to, true)}${shown.length > 0 ? '\n' : ''}`);

  const severalDays = formatTime(from).slice(0, 10) !== formatTime(to).slice(0, 10);
  for (const [i, problem] of shown.entries()) {
    const { cause, culprit, chart, first, last, only } = problem;
    const share = Math.round((100 * problem.waitedMs) / (waitedMs || 1));
    const time = `${formatDuration(problem.waitedMs)} (${problem.kind === 'routine' ? 'routine' : `${share}%`})`;
    const cost = [markOf(problem), (problem.waitedMs > 0 || !markOf(problem)) && time]
      .filter(Boolean)
      .join('  ');
    const when = [paint('cyan', sparkline(chart)), span(first, last, severalDays)];
    if (only.length > 0) when.push(paint('yellow', describeOnly(only)));
    const lines = [
      paint('bold', `${i + 1}. ${cost}  ${cause}  ${culprit}`),
      ...(problem.verdict ? [paint('red', problem.verdict)] : []),
      paint('', whoWaited(problem)),
      ...remarksOn(problem).map((remark) => paint('', remark)),
      when.join('  '),
      paint('dim', exampleCommand(problem, files, flags)),
    ];
    print(lines.join(`\n${INDENT}`));
  }
  for (const line of footnotes(ranking, problems.slice(shown.length))) print(paint('dim', line));
}

/** @param {Problem} problem */
function asJson(problem) {
  const { cause, culprit, labels, requests, waitedMs, exampleId, records, routes, only } = problem;
  const [first, last] = [problem.first, problem.last].map((at) => new Date(at).toISOString());
  return toJson({
    cause,
    culprit,
    labels,
    requests,
    waitedMs,
    first,
    last,
    exampleId,
    records,
    routes,
    only,
    kind: problem.kind,
    verdict: problem.verdict,
    callers: problem.callers,
    estimated: problem.estimated,
    open: problem.open,
  });
}

/** @param {string[]} given @param {Flags} flags */
async function summary(given, flags) {
  const files = filesOrDefault(given);
  // A cause chooses among the problems. What sets one apart is judged against the whole log.
  const filters = { ...flags, cause: undefined, counting: true };
  const problems = new Problems({
    gaps: leavesGaps(filters),
    wantsLabel: flags.label && matcher(flags.label),
  });
  await readRecords(files, filters, (record) => {
    const { header, file } = record;
    problems.add({ ...judge(record), file });
    for (const notice of noticesFor(header, flags)) note(notice);
  });

  const ranking = problems.finish();
  if (flags.cause)
    ranking.problems = ranking.problems.filter((problem) =>
      [problem, ...problem.routes].some(({ cause }) => flags.cause.includes(cause)),
    );
  if (ranking.problems.length === 0 && choosesRecords(flags)) {
    throw new NoMatchError('no problem matches the filters');
  }
  const limit = flags.limit ?? (flags.json ? 0 : DEFAULT_PROBLEMS);
  const shown = limit ? ranking.problems.slice(0, limit) : ranking.problems;
  if (!flags.json) return printRanking(ranking, shown, files, flags);
  for (const problem of shown) print(asJson(problem));
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('summary')
    .description('rank problems by the time that people waited')
    .option(
      '-n, --limit <problems>',
      `0 for all (default: ${DEFAULT_PROBLEMS}, or all with --json)`,
      wholeNumber,
    )
    .option('--json', 'one object a line, worst first')
    .addHelpText(
      'after',
      `
Examples:
  windowprof summary slow.log* --since 12h
  windowprof summary web-*/slow.log --cause wait,upstream
  windowprof summary slow.log --tag release=1.1 --json`,
    );
  addInputOptions(command).action(summary);
}

module.exports = { register };
