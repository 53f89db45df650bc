/** @import { FunctionRow } from '../types' */
/** @import { Profile } from './profile' */
const { ROOT } = require('./prefix-tree');

/**
 * Sums nodes into rows. A stack counts once in a row's total, however often it recurses.
 * @param {Profile} profile
 * @param {(node: number) => number | undefined} rowOf The frame whose row a node belongs in.
 * @returns {FunctionRow[]}
 */
function sumRows(profile, rowOf) {
  const { parents } = profile.tree;
  const { order, ends } = preorder(parents);
  /** @type {Map<number, FunctionRow & { coveredUntil: number }>} */
  const rows = new Map();
  for (let position = 1; position < order.length; position++) {
    const node = order[position];
    const frame = rowOf(node);
    if (frame === undefined || profile.total[node] + profile.baseTotal[node] === 0) continue;
    let row = rows.get(frame);
    if (!row) {
      row = { frame, self: 0, total: 0, baseSelf: 0, baseTotal: 0, coveredUntil: 0 };
      rows.set(frame, row);
    }
    row.self += profile.self[node];
    row.baseSelf += profile.baseSelf[node];
    if (position < row.coveredUntil) continue;
    row.total += profile.total[node];
    row.baseTotal += profile.baseTotal[node];
    row.coveredUntil = ends[node];
  }
  return [...rows.values()];
}

/**
 * The nodes in depth-first order, and the position at which each one's subtree ends.
 * @param {number[]} parents
 */
function preorder(parents) {
  const sizes = new Int32Array(parents.length).fill(1);
  for (let node = parents.length - 1; node > ROOT; node--) sizes[parents[node]] += sizes[node];
  const order = new Int32Array(parents.length);
  // Grows from just past a node's own position to the end of its subtree, as children are placed.
  const ends = new Int32Array(parents.length).fill(1);
  for (let node = 1; node < parents.length; node++) {
    const position = ends[parents[node]];
    order[position] = node;
    ends[node] = position + 1;
    ends[parents[node]] += sizes[node];
  }
  return { order, ends };
}

/** @param {Profile} profile */
function functionRows(profile) {
  return sumRows(profile, (node) => profile.tree.frames[node]);
}

/**
 * A function's time by who called it, and by what it called.
 * @param {Profile} profile
 * @param {number} frame
 */
function neighbours(profile, frame) {
  const { parents, frames } = profile.tree;
  return {
    callers: sumRows(profile, (node) =>
      frames[node] === frame && parents[node] !== ROOT ? frames[parents[node]] : undefined,
    ),
    callees: sumRows(profile, (node) =>
      frames[parents[node]] === frame ? frames[node] : undefined,
    ),
  };
}

module.exports = { functionRows, neighbours };
