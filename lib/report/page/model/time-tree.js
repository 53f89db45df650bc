/** @import { Branch, Stacks } from '../types' */
/** @import { Profile } from './profile' */
const { HIDDEN, exactTimeline } = require('../../../analysis/timeline');
const { DROPPED } = require('./profile');
const { ROOT } = require('./prefix-tree');

/** The times of a .cpuprofile are fractions, whose sums are not exact. */
const ROUNDING = 1e-6;

/**
 * One record in time order: a branch is an unbroken stretch during which a call was on the stack.
 * Time that is left out stays as a gap, so that the clock is still right.
 * @param {Profile} profile
 * @param {Stacks} record
 * @returns {Branch}
 */
function timeTree({ tree, destination }, record) {
  /**
   * @param {number} node
   * @param {number} at
   * @param {Branch} [parent]
   */
  function begin(node, at, parent) {
    /** @type {Branch[]} */
    const children = [];
    /** @type {Branch} */
    const branch = {
      parent,
      depth: parent ? parent.depth + 1 : 0,
      frame: tree.frames[node],
      key: at,
      at,
      self: 0,
      total: 0,
      baseSelf: 0,
      baseTotal: 0,
      children: () => children,
      reaches: (matches) => matches.below[node] === 1,
    };
    parent?.children().push(branch);
    return branch;
  }

  const timeline = exactTimeline(record);
  const root = begin(ROOT, 0);
  for (let i = 0; i < timeline.length; i += 2) {
    const at = root.total;
    const ms = timeline[i + 1];
    root.total += ms;
    const leaf = timeline[i] === HIDDEN ? DROPPED : destination[record.nodes[timeline[i]]];
    if (leaf === DROPPED) continue;

    const path = [];
    for (let node = leaf; node !== ROOT; node = tree.parents[node]) path.push(node);
    let branch = root;
    for (const node of path.reverse()) {
      const last = branch.children().at(-1);
      const continues = last?.frame === tree.frames[node] && at - last.key - last.total < ROUNDING;
      branch = continues ? last : begin(node, at, branch);
      branch.total += ms;
    }
    branch.self += ms;
  }
  return root;
}

/**
 * Whether the timeline was made coarser, so that it no longer adds up to each stack's weight.
 * @param {Stacks} record
 */
function isCoarse({ timeline, weights }) {
  const sums = weights.map(() => 0);
  for (let i = 0; i < timeline.length; i += 2) {
    if (timeline[i] !== HIDDEN) sums[timeline[i]] += timeline[i + 1];
  }
  return sums.some((sum, stack) => Math.abs(sum - weights[stack]) > ROUNDING);
}

module.exports = { timeTree, isCoarse };
