/** @import { Branch } from '../types' */
/** @import { Profile } from './profile' */
const { ROOT } = require('./prefix-tree');

/**
 * The profile from callers to callees. Branches are made only when something looks at them.
 * @param {Profile} profile
 * @returns {Branch}
 */
function callTree(profile) {
  const { parents, frames } = profile.tree;
  const firstChild = new Int32Array(parents.length);
  const nextSibling = new Int32Array(parents.length);
  for (let node = parents.length - 1; node > ROOT; node--) {
    nextSibling[node] = firstChild[parents[node]];
    firstChild[parents[node]] = node;
  }

  /**
   * @param {number} node
   * @param {Branch} [parent]
   */
  function branchAt(node, parent) {
    /** @type {Branch[] | undefined} */
    let children;
    /** @type {Branch} */
    const branch = {
      parent,
      depth: parent ? parent.depth + 1 : 0,
      frame: frames[node],
      waiting: parent?.waiting || frames[node] === profile.waitingFrame,
      self: profile.self[node],
      total: profile.total[node],
      baseSelf: profile.baseSelf[node],
      baseTotal: profile.baseTotal[node],
      children: () => (children ??= calleesOf(node, branch)),
      reaches: (matches) => matches.below[node] === 1,
    };
    return branch;
  }

  /**
   * @param {number} node
   * @param {Branch} branch
   */
  function calleesOf(node, branch) {
    const callees = [];
    for (let child = firstChild[node]; child !== ROOT; child = nextSibling[child]) {
      if (profile.total[child] + profile.baseTotal[child] > 0)
        callees.push(branchAt(child, branch));
    }
    return callees.sort((a, b) => profile.width(b) - profile.width(a));
  }

  return branchAt(ROOT);
}

module.exports = { callTree };
