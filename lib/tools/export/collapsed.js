// One line for each distinct stack, as flamegraph.pl and its kin read.

/** @import { Tier } from '../../index' */

/** flamegraph.pl knows the first. The others are async-profiler's. */
const SUFFIXES = { optimized: '_[j]', baseline: '_[1]', interpreted: '_[0]' };

class TierSums {
  /** @type {Map<number, Map<Tier, number>>} */
  byNode = new Map();

  /** @param {import('../reader/model').Entry} entry @param {number[]} counted */
  add({ nodes, weights, tiers = [] }, counted) {
    for (const [stack, tier, ms] of tiers) {
      const sums = this.byNode.get(nodes[stack]) ?? new Map();
      this.byNode.set(
        nodes[stack],
        sums.set(tier, (sums.get(tier) ?? 0) + (ms * counted[stack]) / (weights[stack] || 1)),
      );
    }
  }
}

/**
 * @param {import('../reader/model').Profile} profile
 * @param {boolean} reverse Leaf first.
 * @param {TierSums} [tiers]
 * @returns {Generator<string>}
 */
function* toCollapsed({ tree, self }, reverse, tiers) {
  const nodes = [];
  for (let node = 1; node < self.length; node++) if (self[node] > 0) nodes.push(node);
  for (const node of nodes.sort((a, b) => self[b] - self[a])) {
    const known = Array.from(tiers?.byNode.get(node) ?? [], ([tier, ms]) => ({
      suffix: SUFFIXES[tier],
      ms,
    }));
    const rest = known.reduce((left, { ms }) => left - ms, self[node]);
    for (const { suffix, ms } of [...known, { suffix: '', ms: rest }]) {
      if (ms <= self[node] * 1e-9) continue;
      const frames = tree.path(node);
      frames[frames.length - 1] += suffix;
      if (reverse) frames.reverse();
      // Sums of fractions gather noise in their last digits.
      const weight = Number.isInteger(ms) ? ms : Number(ms.toPrecision(12));
      // flamegraph.pl takes a stack that ends in a number for two columns of weights.
      yield `${frames.join(';').replace(/ (?=\d+(\.\d*)?$)/, '_')} ${weight}\n`;
    }
  }
}

module.exports = { TierSums, toCollapsed };
