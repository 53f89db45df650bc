// One line for each distinct stack, as flamegraph.pl and its kin read.

/**
 * @param {import('../reader/model').Profile} profile
 * @param {boolean} reverse Leaf first.
 * @returns {Generator<string>}
 */
function* toCollapsed({ tree, self }, reverse) {
  const nodes = [];
  for (let node = 1; node < self.length; node++) if (self[node] > 0) nodes.push(node);
  for (const node of nodes.sort((a, b) => self[b] - self[a])) {
    const frames = reverse ? tree.path(node).reverse() : tree.path(node);
    // Sums of fractions gather noise in their last digits.
    const weight = Number.isInteger(self[node]) ? self[node] : Number(self[node].toPrecision(12));
    // flamegraph.pl takes a stack that ends in a number for two columns of weights.
    yield `${frames.join(';').replace(/ (?=\d+(\.\d*)?$)/, '_')} ${weight}\n`;
  }
}

module.exports = { toCollapsed };
