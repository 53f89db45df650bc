const ROOT = 0;

/**
 * Stacks pooled by their common prefixes. A node is a number, the root is 0, and a parent always
 * has a lower number than its children, so one pass in either direction visits a whole tree.
 */
class PrefixTree {
  parents = [ROOT];
  frames = [0];
  /** An open-addressed table of nodes. Several times faster than a Map at these sizes. */
  #slots = new Int32Array(1024);

  /**
   * The node for `frame` called from `parent`, added if it is new.
   * @param {number} parent
   * @param {number} frame
   */
  child(parent, frame) {
    const slot = this.#find(parent, frame);
    if (this.#slots[slot] !== ROOT) return this.#slots[slot];
    const node = this.parents.push(parent) - 1;
    this.frames.push(frame);
    this.#slots[slot] = node;
    if (node * 2 > this.#slots.length) this.#grow();
    return node;
  }

  /**
   * @param {number} parent
   * @param {number} frame
   */
  #find(parent, frame) {
    const mask = this.#slots.length - 1;
    const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(frame, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const node = this.#slots[slot];
      if (node === ROOT || (this.parents[node] === parent && this.frames[node] === frame)) {
        return slot;
      }
    }
  }

  #grow() {
    this.#slots = new Int32Array(this.#slots.length * 4);
    for (let node = 1; node < this.parents.length; node++) {
      this.#slots[this.#find(this.parents[node], this.frames[node])] = node;
    }
  }
}

/**
 * Each node's own weight plus that of everything it calls.
 * @param {ArrayLike<number>} parents
 * @param {Float64Array} self
 */
function inclusive(parents, self) {
  const total = self.slice();
  for (let node = total.length - 1; node > ROOT; node--) total[parents[node]] += total[node];
  return total;
}

module.exports = { ROOT, PrefixTree, inclusive };
