// Functions, callers and callees as rows. The sums are those of `windowprof top`.

/** @import { FunctionRow, Report } from '../types' */
/** @import { Profile } from './profile' */
const { GROUPINGS, totals } = require('../../../analysis/totals');
const { ALL, NO_CALLER } = require('./reserved');

/** @typedef {{ key: string, self: number, total: number }} Sum */

/**
 * Sums each side of a profile, and pairs the results.
 * @param {Report} report
 * @param {Profile} profile
 * @param {(side: Parameters<typeof totals>[0]) => Sum[]} sum
 * @returns {FunctionRow[]}
 */
function bothSides({ texts, frameByText }, profile, sum) {
  const tree = { parent: profile.tree.parents, frame: profile.tree.frames, frames: texts };
  /** @type {Map<string, FunctionRow>} */
  const rows = new Map();
  /** @param {string} key */
  function rowOf(key) {
    const empty = { self: 0, total: 0, baseSelf: 0, baseTotal: 0 };
    const row = rows.get(key) ?? { frame: frameByText.get(key) ?? ALL, ...empty };
    rows.set(key, row);
    return row;
  }
  for (const { key, self, total } of sum({ tree, self: profile.self })) {
    const row = rowOf(key);
    row.self += self;
    row.total += total;
  }
  for (const { key, self, total } of sum({ tree, self: profile.baseSelf })) {
    const row = rowOf(key);
    row.baseSelf += self;
    row.baseTotal += total;
  }
  return [...rows.values()].filter((row) => row.frame !== ALL);
}

/** @param {Parameters<typeof totals>[0]} side */
const byFunction = (side) => totals(side, GROUPINGS.function);

/**
 * @param {Report} report
 * @param {Profile} profile
 */
function functionRows(report, profile) {
  return bothSides(report, profile, byFunction);
}

/**
 * A function's time by who called it, and by what it called.
 * @param {Report} report
 * @param {Profile} profile
 * @param {number} frame
 */
function neighbours(report, profile, frame) {
  const callers = bothSides(report, profile, (side) => {
    /** @type {Sum[]} */
    const calls = [];
    totals(side, GROUPINGS.function, ({ key }, total, caller) => {
      if (key === report.texts[frame])
        calls.push({ key: caller?.key ?? report.texts[NO_CALLER], self: 0, total });
    });
    return calls;
  });
  // In a recursion, time goes to what the innermost call was calling.
  const { parents, frames } = profile.tree;
  const callees = frames.map(() => ALL);
  for (let node = 1; node < frames.length; node++) {
    const parent = parents[node];
    callees[node] =
      frames[node] === frame ? ALL : frames[parent] === frame ? frames[node] : callees[parent];
  }
  /** @type {Parameters<typeof bothSides>[2]} */
  const byCallee = ({ self }) =>
    callees.flatMap((callee, node) =>
      self[node] > 0 ? { key: report.texts[callee], self: 0, total: self[node] } : [],
    );
  return { callers, callees: bothSides(report, profile, byCallee) };
}

module.exports = { functionRows, neighbours };
