// Puts a baseline's stacks into the tree of the profile that it is compared with.

/** @import { Tree } from './prune' */
const { PrefixTree } = require('./browser/model/prefix-tree');

/**
 * @param {Tree} tree
 * @param {Tree} other The baseline's.
 * @returns {{ tree: Tree, nodeOf: Uint32Array }} A tree of both, in which `tree`'s nodes keep their
 *   ids, and where each of the baseline's nodes is in it.
 */
function graft(tree, other) {
  const joined = new PrefixTree();
  for (let node = 1; node < tree.size; node++) joined.child(tree.parent[node], tree.frame[node]);
  const frames = [...tree.frames];
  const frameByText = new Map(frames.map((text, frame) => [text, frame]));
  const newFrames = other.frames.map(
    (/** @type {string} */ text) => frameByText.get(text) ?? frames.push(text) - 1,
  );

  const nodeOf = new Uint32Array(other.size);
  for (let node = 1; node < other.size; node++) {
    nodeOf[node] = joined.child(nodeOf[other.parent[node]], newFrames[other.frame[node]]);
  }
  const { parents: parent, frames: frame } = joined;
  return { tree: { parent, frame, frames, size: parent.length }, nodeOf };
}

module.exports = { graft };
