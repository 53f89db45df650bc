// Puts the stacks of several reads into one tree, with one table of frames.

/** @import { Entry } from '../reader/model' */
/** @import { Frame, Stacks } from './page/types' */
const { parseFrame } = require('../analysis/frames');
const { PrefixTree, ROOT } = require('./page/model/prefix-tree');
const { RESERVED_FRAMES } = require('./page/model/reserved');

/**
 * @param {string} text
 * @returns {Frame}
 */
function frameOf(text) {
  const { name, file, kind } = parseFrame(text);
  return { text, name, place: file && text.slice(name.length + 2, -1), kind };
}

class Pool {
  tree = new PrefixTree();
  /** @type {Frame[]} */
  frames = [...RESERVED_FRAMES];
  /** @type {Map<string, number>} */
  #frameByText = new Map();
  /**
   * For each tree read from, what its nodes and frames became here, or 0 if nothing yet.
   * @type {Map<Entry['tree'], { nodes: Uint32Array, frames: Uint32Array }>}
   */
  #copies = new Map();

  /**
   * @param {Pick<Entry, 'tree' | 'nodes' | 'weights' | 'timeline'>} entry From a finished read.
   * @returns {Stacks}
   */
  add({ tree, nodes, weights, timeline }) {
    const copies = this.#copies.get(tree) ?? {
      nodes: new Uint32Array(tree.size),
      frames: new Uint32Array(tree.frames.length),
    };
    this.#copies.set(tree, copies);

    /** @param {number} leaf */
    const copy = (leaf) => {
      const missing = [];
      for (let node = leaf; node !== ROOT && !copies.nodes[node]; node = tree.parent[node]) {
        missing.push(node);
      }
      for (const node of missing.reverse()) {
        const frame = tree.frame[node];
        copies.frames[frame] ||= this.#intern(tree.frames[frame]);
        copies.nodes[node] = this.tree.child(copies.nodes[tree.parent[node]], copies.frames[frame]);
      }
      return copies.nodes[leaf];
    };
    return { nodes: nodes.map(copy), weights, timeline };
  }

  /** @param {string} text */
  #intern(text) {
    const frame = this.#frameByText.get(text) ?? this.frames.push(frameOf(text)) - 1;
    this.#frameByText.set(text, frame);
    return frame;
  }
}

module.exports = { Pool };
