/** @import { Branch } from '../types' */
/** @import { Profile } from './profile' */
const { ALL } = require('./reserved');
const { ROOT } = require('./prefix-tree');

/**
 * Stacks that agree from their leaves up to some depth.
 * @typedef {object} Bundle
 * @property {number[]} leaves
 * @property {number[]} reached For each leaf, its caller at that depth.
 */

/**
 * The profile from the functions that were running to their callers. In full it would have a node
 * for every frame of every stack, so branches are made only when something looks at them.
 * @param {Profile} profile
 * @returns {Branch}
 */
function backtraceTree(profile) {
  const { parents, frames } = profile.tree;

  /**
   * @param {number} frame
   * @param {Bundle} bundle
   * @param {Branch} [parent]
   */
  function branchOf(frame, bundle, parent) {
    let total = 0;
    let baseTotal = 0;
    for (const leaf of bundle.leaves) {
      total += profile.self[leaf];
      baseTotal += profile.baseSelf[leaf];
    }
    const depth = parent ? parent.depth + 1 : 0;
    /** @type {Branch[] | undefined} */
    let children;
    /** @type {Branch} */
    const branch = {
      parent,
      depth,
      frame,
      total,
      baseTotal,
      self: depth === 1 ? total : 0,
      baseSelf: depth === 1 ? baseTotal : 0,
      children: () => (children ??= callersOf(bundle, branch)),
      reaches: (matches) => bundle.reached.some((node) => matches.above[node] === 1),
    };
    return branch;
  }

  /**
   * @param {Bundle} bundle
   * @param {Branch} branch
   */
  function callersOf({ leaves, reached }, branch) {
    /** @type {Map<number, Bundle>} */
    const byFrame = new Map();
    for (let i = 0; i < leaves.length; i++) {
      const node = branch.depth === 0 ? leaves[i] : parents[reached[i]];
      if (node === ROOT) continue;
      let bundle = byFrame.get(frames[node]);
      if (!bundle) {
        bundle = { leaves: [], reached: [] };
        byFrame.set(frames[node], bundle);
      }
      bundle.leaves.push(leaves[i]);
      bundle.reached.push(node);
    }
    const callers = [...byFrame].map(([frame, bundle]) => branchOf(frame, bundle, branch));
    return callers.sort((a, b) => profile.width(b) - profile.width(a));
  }

  const leaves = [];
  for (let node = 0; node < parents.length; node++) {
    if (profile.self[node] + profile.baseSelf[node] > 0) leaves.push(node);
  }
  return branchOf(ALL, { leaves, reached: leaves });
}

module.exports = { backtraceTree };
