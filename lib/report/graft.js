// Puts a baseline's stacks into the tree of the profile that it is compared with.

/** @import { Profile } from '../reader/model' */
/** @import { Stacks } from './page/types' */
/** @import { Tree } from './prune' */
const { PrefixTree } = require('./page/model/prefix-tree');

/**
 * @param {Tree} tree
 * @param {Profile} baseline
 * @returns {{ tree: Tree, stacks: Stacks }} A tree of both, in which `tree`'s nodes keep their ids.
 */
function graft(tree, { tree: other, self }) {
  const joined = new PrefixTree();
  for (let node = 1; node < tree.size; node++) joined.child(tree.parent[node], tree.frame[node]);
  const frames = [...tree.frames];
  const frameByText = new Map(frames.map((text, frame) => [text, frame]));
  const newFrames = other.frames.map(
    (/** @type {string} */ text) => frameByText.get(text) ?? frames.push(text) - 1,
  );

  const copies = new Uint32Array(other.size);
  /** @type {Stacks} */
  const stacks = { nodes: [], weights: [], timeline: [] };
  for (let node = 1; node < other.size; node++) {
    copies[node] = joined.child(copies[other.parent[node]], newFrames[other.frame[node]]);
    if (self[node] === 0) continue;
    stacks.nodes.push(copies[node]);
    stacks.weights.push(self[node]);
  }
  const { parents: parent, frames: frame } = joined;
  return { tree: { parent, frame, frames, size: parent.length }, stacks };
}

module.exports = { graft };
