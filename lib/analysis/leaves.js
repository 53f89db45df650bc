// A record's `lines` and `tiers`, by the function that each is about.

const { ownFrames } = require('./culprit');
const { blockerAt } = require('./delays');

/** @import { Tier } from '../index' */
/** @typedef {{ lines: Leaf<number>[], tiers: Leaf<Tier>[] }} Leaves */
/** @template Key @typedef {[frame: string, key: Key, ms: number, isBlocker?: boolean]} Leaf */

/**
 * @param {import('./culprit').Stacks} stacks
 * @param {ArrayLike<number>} [counted] The weights, where a sum leaves some of them out.
 * @returns {Leaves}
 */
function leavesByFunction({ tree, nodes, weights, lines = [], tiers = [] }, counted = weights) {
  const share = (/** @type {number} */ stack) => counted[stack] / (weights[stack] || 1);
  return {
    lines: lines.map(([stack, line, ms]) => [
      tree.frames[ownFrames(tree, nodes[stack])[0] ?? 0],
      line,
      ms * share(stack),
      blockerAt(tree, nodes[stack]) !== '',
    ]),
    tiers: tiers.map(([stack, tier, ms]) => [
      tree.frames[tree.frame[nodes[stack]]],
      tier,
      ms * share(stack),
      blockerAt(tree, nodes[stack]) !== '',
    ]),
  };
}

/**
 * Adds one of those lists to sums by function, and then by line or by tier.
 * @template Key @param {Map<string, Map<Key, number>>} sums @param {Leaf<Key>[]} entries
 */
function addLeaves(sums, entries) {
  for (const [frame, key, ms] of entries) {
    const own = sums.get(frame) ?? new Map();
    if (ms > 0) sums.set(frame, own.set(key, (own.get(key) ?? 0) + ms));
  }
  return sums;
}

module.exports = { addLeaves, leavesByFunction };
