// `windowprof top`: where the time went, by function, file or package.

const { Option } = require('commander');
const { GROUPINGS, totals } = require('../analysis/totals');
const { NoMatchError } = require('../reader/errors');
const { matcher } = require('../reader/filters');
const { counted } = require('../reader/log');
const { addInputOptions, readProfile, wholeNumber } = require('./input');
const { paint, print, printTable, toJson } = require('./terminal');

/** @typedef {import('../analysis/totals').Row} Row */
/** @typedef {import('../reader/model').Profile} Profile */
/** @typedef {import('./input').Flags} Flags */

const DEFAULT_ROWS = 20;

/** @param {number} value */
const rounded = (value) => Number(value.toFixed(3));
/** @param {number} value */
const amount = (value) => String(Number(value.toFixed(Math.abs(value) < 1 ? 3 : 1)));
/** @param {number} value @param {number} whole */
const percent = (value, whole) => `${((100 * value) / whole).toFixed(1)}%`;

/** @param {Profile} profile */
function summary({ total, unit, records }) {
  const sum = `${amount(total)} ${unit}`;
  if (records < 2) return records ? `${sum} in 1 record` : sum;
  return `${sum}, summed over ${counted(records, 'record')} whose windows may overlap`;
}

/** @template T @param {T[]} rows @param {Flags} flags */
function limited(rows, flags) {
  const limit = flags.limit ?? (flags.json ? 0 : DEFAULT_ROWS);
  return limit ? rows.slice(0, limit) : rows;
}

/** @param {unknown[]} shown @param {unknown[]} all */
function printRest(shown, all) {
  if (shown.length < all.length)
    print(paint('dim', `and ${all.length - shown.length} more (-n 0 shows all)`));
}

/** What a row is of, in JSON. @param {Row} row @param {Flags} flags */
function identity({ key, frame }, flags) {
  return flags.by === 'function' ? { frame: key, ...frame } : { name: key };
}

/** @param {Profile} profile @param {Flags} flags */
function showTotals(profile, flags) {
  /** @type {'self' | 'total'} */
  const order = flags.sort;
  const all = totals(profile, GROUPINGS[flags.by]);
  all.sort((a, b) => b[order] - a[order] || b.total - a.total);
  const rows = limited(all, flags);
  if (flags.json) {
    for (const row of rows) {
      const weights = { self: rounded(row.self), total: rounded(row.total), unit: profile.unit };
      print(toJson({ ...identity(row, flags), ...weights }));
    }
    return;
  }
  print(summary(profile));
  /** @param {number} value */
  const cells = (value) => [amount(value), percent(value, profile.total)];
  printTable(
    ['>SELF', '>%', '>TOTAL', '>%', flags.by.toUpperCase()],
    rows.map((row) => [...cells(row.self), ...cells(row.total), row.key]),
  );
  printRest(rows, all);
}

/** @param {Profile} profile @param {Flags} flags */
function showCallers(profile, flags) {
  /** @type {Map<Row, Map<string, number>>} */
  const calls = new Map();
  const all = totals(profile, GROUPINGS[flags.by], (row, weight, caller) => {
    const callers = calls.get(row) ?? new Map();
    const key = caller?.key ?? '(no caller)';
    calls.set(row, callers.set(key, (callers.get(key) ?? 0) + weight));
  });
  const matches = matcher([flags.callers]);
  const named = all.filter(
    (row) => flags.callers === (flags.by === 'function' ? row.frame.name : row.key),
  );
  const chosen = named.length > 0 ? named : all.filter((row) => matches(row.key));
  if (chosen.length === 0) throw new NoMatchError(`no ${flags.by} matches ${flags.callers}`);

  if (!flags.json) print(summary(profile));
  const shown = limited(
    chosen.sort((a, b) => b.total - a.total),
    flags,
  );
  for (const row of shown) {
    const callers = [...(calls.get(row) ?? [])].sort((a, b) => b[1] - a[1]);
    const rows = limited(callers, flags);
    if (flags.json) {
      for (const [caller, total] of rows) {
        print(toJson({ callee: row.key, caller, total: rounded(total), unit: profile.unit }));
      }
      continue;
    }
    print(`\n${paint('bold', row.key)}: ${amount(row.total)} in total, ${amount(row.self)} self`);
    printTable(
      ['>TOTAL', '>%', 'CALLED FROM'],
      rows.map(([caller, total]) => [amount(total), percent(total, row.total), caller]),
    );
    printRest(rows, callers);
  }
  printRest(shown, chosen);
}

/** Lines move between releases, so a function that has a name is known by it and its file. @type {import('../analysis/totals').KeyOf} */
const acrossReleases = ({ name, file }, text) =>
  file && name !== '(anonymous)' ? `${name} (${file})` : text;

/** @param {Profile} profile @param {Profile} baseline @param {Flags} flags */
function showChanges(profile, baseline, flags) {
  const perRecord = profile.records > 0 && baseline.records > 0;
  /** @type {Map<string, { row: Row, before: number, after: number }>} */
  const pairs = new Map();
  for (const [side, source] of /** @type {const} */ ([
    ['after', profile],
    ['before', baseline],
  ])) {
    for (const row of totals(
      source,
      flags.by === 'function' ? acrossReleases : GROUPINGS[flags.by],
    )) {
      const pair = pairs.get(row.key) ?? { row, before: 0, after: 0 };
      pair[side] =
        (flags.sort === 'self' ? row.self : row.total) / (perRecord ? source.records : 1);
      pairs.set(row.key, pair);
    }
  }
  const all = [...pairs.values()]
    .map((pair) => ({ ...pair, change: rounded(pair.after - pair.before) }))
    .filter(({ change }) => change !== 0)
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
  const rows = limited(all, flags).sort((a, b) => b.change - a.change);
  const unit = perRecord ? 'ms per record' : profile.unit;
  if (flags.json) {
    for (const { row, before, after, change } of rows) {
      const weights = { before: rounded(before), after: rounded(after), change, unit };
      print(toJson({ ...identity(row, flags), ...weights }));
    }
    return;
  }
  print(`Before: ${summary(baseline)}\nAfter:  ${summary(profile)}`);
  print(`${all.length > 0 ? 'Changes' : 'No change'} in ${flags.sort} time, in ${unit}`);
  if (all.length === 0) return;
  printTable(
    ['>CHANGE', '>%', '>BEFORE', '>AFTER', flags.by.toUpperCase()],
    rows.map(({ row, before, after, change }) => {
      const sign = change > 0 ? '+' : '';
      const relative = before === 0 ? 'new' : after === 0 ? 'gone' : sign + percent(change, before);
      return [sign + amount(change), relative, amount(before), amount(after), row.key];
    }),
    (i) => (rows[i].change > 0 ? 'red' : 'green'),
  );
  printRest(rows, all);
}

/** @param {string[]} files @param {Flags} flags */
async function top(files, flags) {
  const profile = await readProfile(files, flags);
  if (profile.total === 0 && !flags.baseline)
    throw new NoMatchError('the records chosen have no stacks');
  if (flags.callers !== undefined) return showCallers(profile, flags);
  if (flags.baseline === undefined) return showTotals(profile, flags);

  // The baseline is from another time, and has other ids.
  const timeless = { ...flags, id: undefined, since: undefined, until: undefined };
  const baseline = await readProfile([flags.baseline], timeless).catch((error) => {
    if (error instanceof NoMatchError) error.message += ` in ${flags.baseline}`;
    throw error;
  });
  return showChanges(profile, baseline, flags);
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('top')
    .description('rank functions by self and total time')
    .addOption(
      new Option('--by <what>', 'what a row is')
        .choices(Object.keys(GROUPINGS))
        .default('function'),
    )
    .addOption(
      new Option('--sort <time>', 'what to rank by').choices(['self', 'total']).default('self'),
    )
    .addOption(new Option('--callers <pattern>', 'show who calls this').conflicts('baseline'))
    .option('--baseline <file>', 'show what grew and shrank since this file')
    .option(
      '-n, --limit <rows>',
      `0 for all (default: ${DEFAULT_ROWS}, or all with --json)`,
      wholeNumber,
    )
    .option('--json', 'one object a line')
    .addHelpText(
      'after',
      `
Examples:
  windowprof top slow.log --label 'GET /users' --no-idle
  windowprof top slow.log --by package
  windowprof top slow.log --callers render
  windowprof top today.log --baseline yesterday.log`,
    );
  addInputOptions(command).action(top);
}

module.exports = { register };
