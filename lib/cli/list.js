// `windowprof list`: a row for each record, or for each label.

const { Option } = require('commander');
const { heaviest } = require('../analysis/culprit');
const { labelOf } = require('../analysis/label');
const { verdict } = require('../analysis/verdict');
const { addInputOptions, readRecords } = require('./input');
const { print, printTable, toJson } = require('./terminal');
const { formatTime } = require('./time');

/** @typedef {import('./input').Flags} Flags */

/** @param {string[]} files @param {Flags} flags */
async function listAsJson(files, flags) {
  await readRecords(files, flags, (record) => {
    const { cause, text, culprit } = verdict(record);
    print(toJson({ ...record.header, cause, culprit, verdict: text }));
  });
}

/** @param {string[]} files @param {Flags} flags */
async function listAsTable(files, flags) {
  /** @type {{ start: number, cells: string[] }[]} */
  const rows = [];
  await readRecords(files, flags, (record) => {
    const { start, ms, trigger, id, also = [] } = record.header;
    const label = labelOf(record.header);
    const others = also.filter((event) => event.label !== undefined && event.label !== label);
    const what = others.length > 0 ? `${label} (+${others.length})` : (label ?? '');
    const cells = [formatTime(start), String(ms), trigger, id, what, verdict(record).text];
    rows.push({ start: Date.parse(start), cells });
  });
  rows.sort((a, b) => a.start - b.start);
  const titles = ['START', '>MS', 'TRIGGER', 'ID', 'LABEL', 'VERDICT'];
  printTable(
    titles,
    rows.map((row) => row.cells),
  );
}

/** @param {string} label @param {{ id: string, ms: number, culprit: string }[]} records */
function summarize(label, records) {
  records.sort((a, b) => a.ms - b.ms);
  const middle = (records.length - 1) / 2;
  const worst = records[records.length - 1];
  const top = heaviest(records, (record) => record.culprit);
  return {
    label,
    count: records.length,
    medianMs: (records[Math.floor(middle)].ms + records[Math.ceil(middle)].ms) / 2,
    worstMs: worst.ms,
    worstId: worst.id,
    totalMs: records.reduce((total, record) => total + record.ms, 0),
    culprit: top?.key ?? '',
    culpritCount: top?.items.length ?? 0,
  };
}

/** @param {string[]} files @param {Flags} flags */
async function listByLabel(files, flags) {
  /** @type {Map<string, { id: string, ms: number, culprit: string }[]>} */
  const byLabel = new Map();
  await readRecords(files, flags, (record) => {
    const { id, ms, trigger } = record.header;
    const label = labelOf(record.header) ?? trigger;
    const records = byLabel.get(label) ?? [];
    records.push({ id, ms, culprit: verdict(record).culprit });
    byLabel.set(label, records);
  });
  const groups = [...byLabel].map(([label, records]) => summarize(label, records));
  groups.sort((a, b) => b.totalMs - a.totalMs);
  if (flags.json) {
    for (const group of groups) print(toJson(group));
    return;
  }
  printTable(
    ['>COUNT', '>MEDIAN MS', '>WORST MS', 'WORST ID', 'LABEL', 'TOP CULPRIT'],
    groups.map((group) => [
      ...[group.count, group.medianMs, group.worstMs].map(String),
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
