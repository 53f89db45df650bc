// `windowprof list`: a row for each record, or for each label.

const { Option } = require('commander');
const { isMoment, labelOf, timeOf } = require('../../analysis/label');
const { LabelSummaries } = require('../../analysis/label-summary');
const { foldedCount } = require('../../analysis/requests');
const { verdict } = require('../../analysis/verdict');
const { NoMatchError } = require('../reader/errors');
const { leavesGaps, matcher } = require('../reader/filters');
const { addInputOptions, noticesFor, readRecords } = require('./input');
const { drained, LongTable } = require('./long-table');
const { recordAsJson } = require('./record-json');
const { print, printTable, toJson } = require('./terminal');
const { formatTime } = require('./time');

/** @typedef {import('./input').Flags} Flags */

/** @param {string[]} files @param {Flags} flags */
async function listAsJson(files, flags) {
  await readRecords(files, { ...flags, drain: drained }, (record) => {
    print(recordAsJson(record, flags));
  });
}

/** @param {import('../../index').Header} header */
function labelCell(header) {
  const folded = foldedCount(header);
  const parts = [header.startup && '(start-up)', labelOf(header), folded > 0 && `(+${folded})`];
  return parts.filter(Boolean).join(' ');
}

/** @param {string[]} files @param {Flags} flags */
async function listAsTable(files, flags) {
  const table = new LongTable(['START', '>MS', 'TRIGGER', 'ID', 'LABEL', 'VERDICT']);
  await readRecords(files, flags, (record) => {
    const { header } = record;
    const { ms, trigger, id } = header;
    const start = timeOf(header);
    const cells = [
      formatTime(start),
      isMoment(header) ? '' : String(ms),
      trigger,
      id,
      labelCell(header),
      verdict(record).text,
    ];
    table.add(start, cells, noticesFor(header, flags));
  });
  await table.print();
}

/** @param {string[]} files @param {Flags} flags */
async function listByLabel(files, flags) {
  const summaries = new LabelSummaries({ gaps: leavesGaps(flags) });
  await readRecords(files, { ...flags, counting: true }, (record) => {
    const { cause, culprit } = verdict(record);
    summaries.add({ header: record.header, cause, culprit });
  });
  const wanted = flags.label ? matcher(flags.label) : () => true;
  const groups = summaries.finish().filter(({ label, count }) => count > 0 || wanted(label));
  if (groups.length === 0) throw new NoMatchError('nothing matches the filters');
  if (flags.json) {
    for (const { causes, ...group } of groups) print(toJson(group));
    return;
  }
  printTable(
    [
      '>REQUESTS',
      '>WAITED MS',
      '>RECORDS',
      '>MEDIAN MS',
      '>WORST MS',
      'WORST ID',
      'LABEL',
      'TOP CULPRIT',
    ],
    groups.map((group) => [
      ...[group.requests, group.waitedMs, group.count].map(String),
      ...[group.medianMs, group.worstMs].map((ms) => (group.count > 0 ? String(ms) : '')),
      group.worstId,
      group.label,
      group.culprit && `${group.culprit} (${group.culpritCount} of ${group.count})`,
    ]),
  );
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('list')
    .description('show each record with its verdict')
    .addOption(
      new Option('--by <what>', 'what a row is').choices(['record', 'label']).default('record'),
    )
    .option('--json', 'one object a line')
    .addHelpText(
      'after',
      `
Examples:
  windowprof list slow.log --since 10:30 --until 10:35
  windowprof list slow.log* --by label
  windowprof list slow.log --id 4bf92f3577b34da6a3ce929d0e0e4736 --json`,
    );
  addInputOptions(command).action((files, flags) => {
    if (flags.by === 'label') return listByLabel(files, flags);
    return flags.json ? listAsJson(files, flags) : listAsTable(files, flags);
  });
}

module.exports = { register };
