// `windowprof top`: where the time went, by function, file or package.

const { Option } = require('commander');
const { addLeaves, leavesByFunction } = require('../../analysis/leaves');
const { changes, rates } = require('../../analysis/compare');
const { Delays } = require('../../analysis/delays');
const { Sums } = require('../reader/sums');
const { functionKey, GROUPINGS, profileOf, totals } = require('../../analysis/totals');
const { waitTotals } = require('../../analysis/waits');
const { counted, formatCount } = require('../../analysis/wording');
const { InputError, NoMatchError } = require('../reader/errors');
const { matcher } = require('../reader/filters');
const { sourceReader } = require('../reader/source-lines');
const { addInputOptions, noticesFor, readProfile, repeatable, wholeNumber } = require('./input');
const { readSides } = require('./sides');
const { note, paint, print, printTable, toJson } = require('./terminal');

/** @typedef {import('../../analysis/totals').Row} Row */
/** @typedef {import('../reader/model').Profile} Profile */
/** @typedef {import('./input').Flags} Flags */

const DEFAULT_ROWS = 20;
/** How many waits follow a table of functions. */
const WAITS_SHOWN = 3;

/** Rates per request can be far below a thousandth. @param {number} value */
const rounded = (value) => Number(Math.abs(value) < 0.1 ? value.toPrecision(3) : value.toFixed(3));
/** @param {number} value */
const amount = (value) => String(Math.abs(value) < 1 ? rounded(value) : Number(value.toFixed(1)));
/** @param {number} value @param {number} whole */
const percent = (value, whole) => `${((100 * value) / whole).toFixed(1)}%`;

/** @param {Pick<Profile, 'total' | 'unit' | 'records'>} profile */
function summary({ total, unit, records }) {
  const sum = `${amount(total)} ${unit}`;
  if (records < 2) return records ? `${sum} in 1 record` : sum;
  return `${sum}, summed over ${counted(records, 'record')}`;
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

/** @param {Profile} profile @param {Float64Array} delay By node: how long it held other requests up. @param {Flags} flags */
function showTotals(profile, delay, flags) {
  const delays = new Map(
    totals({ ...profile, self: delay }, GROUPINGS[flags.by]).map((row) => [row.key, row.total]),
  );
  const delayOf = (/** @type {Row} */ row) => delays.get(row.key);
  /** @type {'self' | 'total'} */
  const order = flags.sort;
  const all = totals(profile, GROUPINGS[flags.by]);
  all.sort((a, b) => b[order] - a[order] || b.total - a.total);
  const rows = limited(all, flags);
  if (flags.json) {
    for (const row of rows) {
      const weights = { self: rounded(row.self), total: rounded(row.total), unit: profile.unit };
      print(toJson({ ...identity(row, flags), ...weights, delay: delayOf(row) }));
    }
    return;
  }
  print(summary(profile));
  /** @param {number} value */
  const cells = (value) => [amount(value), percent(value, profile.total)];
  printTable(
    ['>SELF', '>%', '>TOTAL', '>%', ...(delays.size > 0 ? ['>DELAY'] : []), flags.by.toUpperCase()],
    rows.map((row) => [
      ...cells(row.self),
      ...cells(row.total),
      ...(delays.size > 0 ? [amount(delayOf(row) ?? 0)] : []),
      row.key,
    ]),
  );
  printRest(rows, all);

  // By function, all waiting is the self time of one row, `(idle)`.
  const waits = flags.by === 'function' ? waitTotals(profile) : [];
  if (waits.some(({ what, site }) => what || site)) {
    print('');
    printWaits(waits.slice(0, WAITS_SHOWN), profile);
    if (waits.length > WAITS_SHOWN) {
      print(paint('dim', `and ${waits.length - WAITS_SHOWN} more (--by wait shows them)`));
    }
  }
}

/** @param {import('../../analysis/waits').WaitRow[]} rows @param {Profile} profile */
function printWaits(rows, profile) {
  printTable(
    ['>WAITED', '>%', 'WAIT'],
    rows.map(({ key, total }) => [amount(total), percent(total, profile.total), key]),
  );
}

/** @param {Profile} profile @param {Flags} flags */
function showWaits(profile, flags) {
  const all = waitTotals(profile);
  if (all.length === 0) throw new NoMatchError('the records chosen have no waiting time');
  const rows = limited(all, flags);
  if (flags.json) {
    for (const { key, what, site, total } of rows) {
      const weights = { self: rounded(total), total: rounded(total), unit: profile.unit };
      print(toJson({ name: key, what, site, ...weights }));
    }
    return;
  }
  print(summary(profile));
  printWaits(rows, profile);
  printRest(rows, all);
}

/** Those with just that name, or else those that match, heaviest first. @param {Row[]} all @param {string} pattern @param {Flags} flags */
function rowsNamed(all, pattern, flags) {
  const matches = matcher([pattern]);
  const named = all.filter(
    (row) => pattern === (flags.by === 'function' ? row.frame.name : row.key),
  );
  const chosen = named.length > 0 ? named : all.filter((row) => matches(row.key));
  if (chosen.length === 0) throw new NoMatchError(`no ${flags.by} matches ${pattern}`);
  return chosen.sort((a, b) => b.total - a.total);
}

/** @param {Profile} profile @param {Map<string, Map<number, number>>} lines @param {Set<string>} folders @param {Flags} flags */
function showLines(profile, lines, folders, flags) {
  const named = rowsNamed(totals(profile, GROUPINGS.function), flags.lines, flags);
  const chosen = [...lines].filter(([text]) =>
    named.some(({ frame }) => text.startsWith(`${frame.name} (${frame.file}:${frame.line}:`)),
  );
  if (chosen.length === 0)
    throw new NoMatchError(
      `no line of ${flags.lines} is known: only the application's own functions have lines`,
    );
  const sourceOf = sourceReader(folders);
  for (const [frame, byLine] of chosen) {
    const all = Array.from(byLine, ([line, ms]) => ({ line, ms })).sort((a, b) => b.ms - a.ms);
    const rows = limited(all, flags).map((row) => ({ ...row, source: sourceOf(frame, row.line) }));
    if (flags.json) {
      for (const { line, ms, source } of rows)
        print(toJson({ frame, line, self: rounded(ms), unit: 'ms', source: source || undefined }));
      continue;
    }
    const known = all.reduce((sum, { ms }) => sum + ms, 0);
    print(
      `${paint('bold', frame)}: ${amount(known)} ms with a known line, in it or in the packages and builtins that it called`,
    );
    printTable(
      ['>MS', '>%', '>LINE', 'SOURCE'],
      rows.map(({ line, ms, source }) => [amount(ms), percent(ms, known), String(line), source]),
    );
    printRest(rows, all);
  }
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
  const chosen = rowsNamed(all, flags.callers, flags);
  if (!flags.json) print(summary(profile));
  const shown = limited(chosen, flags);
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

/** @param {import('../../analysis/totals').Profile} profile @param {Flags} flags */
function rowsAcrossReleases(profile, flags) {
  if (flags.by === 'wait') return waitTotals(profile, functionKey);
  return totals(profile, flags.by === 'function' ? functionKey : GROUPINGS[flags.by]);
}

/** @param {string[]} files @param {Flags} flags */
async function showChanges(files, flags) {
  const sides = await readSides(files, flags);
  const scaled = rates(sides.before.side, sides.after.side);
  const [earlier, later] = /** @type {const} */ (['before', 'after']).map((when) =>
    rowsAcrossReleases(profileOf(sides[when].tree, [scaled[when]]), flags),
  );
  const all = changes(earlier, later, flags.sort).filter(
    // Equal rates can differ in their last bits.
    ({ change, after }) => Math.abs(change) > after * 1e-9,
  );
  const rows = limited(all, flags).sort((a, b) => b.change - a.change);
  const unit = scaled.per === 'total' ? sides.after.unit : `ms per ${scaled.per}`;
  if (flags.json) {
    for (const { row, before, after, change } of rows) {
      const weights = { before: rounded(before), after: rounded(after), change: rounded(change) };
      print(toJson({ ...identity(row, flags), ...weights, unit }));
    }
    return;
  }
  for (const [when, title] of /** @type {const} */ ([
    ['before', 'Before:'],
    ['after', 'After: '],
  ])) {
    const { side, unit } = sides[when];
    const traffic = scaled.requests
      ? `, out of ${formatCount(scaled.requests[when])} requests`
      : '';
    print(`${title} ${summary({ total: side.total, records: side.records, unit })}${traffic}`);
  }
  print(`${all.length > 0 ? 'Changes' : 'No change'} in ${flags.sort} time, in ${unit}`);
  if (scaled.per === 'record') {
    print(
      paint(
        'dim',
        "Per request needs `route` on both sides, and no filter that picks among a route's records.",
      ),
    );
  }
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
  if (flags.baseline !== undefined || flags.baselineTag) return showChanges(files, flags);
  if (flags.by === 'wait' && flags.callers !== undefined) {
    throw new InputError("--callers does not go with --by wait: try --callers '[postgres' alone");
  }
  const [lines, folders] = [new Map(), new Set()];
  const [ran, delay] = [new Sums(), new Sums()];
  /** @type {Delays<import('../reader/model').Entry>} */
  const delays = new Delays((entry, weights, delayed) => {
    ran.add(entry.nodes, weights);
    delay.add(entry.nodes, delayed, delayed.length);
    if (flags.lines !== undefined) addLeaves(lines, leavesByFunction(entry, weights).lines);
  });
  const read = await readProfile(files, flags, (entry, counted) => {
    for (const notice of noticesFor(entry.header, flags)) note(notice);
    folders.add(entry.header?.cwd ?? '.');
    delays.add(entry, counted, entry.tree);
  });
  delays.finish();
  const self = ran.byNode(read.self.length);
  const profile = { ...read, self, total: self.reduce((sum, ms) => sum + ms, 0) };
  if (profile.total === 0) throw new NoMatchError('the records chosen have no stacks');
  if (flags.lines !== undefined) return showLines(profile, lines, folders, flags);
  if (flags.callers !== undefined) return showCallers(profile, flags);
  return flags.by === 'wait'
    ? showWaits(profile, flags)
    : showTotals(profile, delay.byNode(self.length), flags);
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('top')
    .description('rank functions by self and total time, or where requests wait')
    .addOption(
      new Option('--by <what>', 'what a row is')
        .choices([...Object.keys(GROUPINGS), 'wait'])
        .default('function'),
    )
    .addOption(
      new Option('--sort <time>', 'what to rank by').choices(['self', 'total']).default('self'),
    )
    .addOption(
      new Option('--callers <pattern>', 'show who calls this').conflicts([
        'baseline',
        'baselineTag',
      ]),
    )
    .addOption(
      new Option('--lines <function>', 'rank the lines of this function').conflicts([
        'baseline',
        'baselineTag',
        'callers',
        'by',
      ]),
    )
    .option('--baseline <file>', 'show what grew and shrank since this file')
    .option('--baseline-tag <key=value>', 'or since the records with this tag', repeatable)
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
  windowprof top slow.log --by wait
  windowprof top slow.log --callers render
  windowprof top slow.log --lines render
  windowprof top today.log --baseline yesterday.log
  windowprof top slow.log --tag release=1.1 --baseline-tag release=1.0`,
    );
  addInputOptions(command).action(top);
}

module.exports = { register };
