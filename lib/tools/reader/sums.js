/** Weights added up by node of a stack tree. */
class Sums {
  #byNode = new Float64Array(256);

  /** @param {ArrayLike<number>} nodes @param {ArrayLike<number>} weights */
  add(nodes, weights, count = nodes.length) {
    for (let i = 0; i < count; i++) {
      if (nodes[i] >= this.#byNode.length) this.#byNode = this.byNode(nodes[i] * 2);
      this.#byNode[nodes[i]] += weights[i];
    }
  }

  /** A copy with one sum for each of `size` nodes. @param {number} size */
  byNode(size) {
    const copy = new Float64Array(size);
    copy.set(this.#byNode.subarray(0, size));
    return copy;
  }

  /** The nodes that have any weight. */
  stacks() {
    const nodes = [];
    const weights = [];
    for (let node = 1; node < this.#byNode.length; node++) {
      if (this.#byNode[node] === 0) continue;
      nodes.push(node);
      weights.push(this.#byNode[node]);
    }
    return { nodes, weights };
  }
}

module.exports = { Sums };
