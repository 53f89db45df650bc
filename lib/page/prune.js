// Cuts a reader's tree down to what a page needs: no unused frames, and none too small to matter.
//
// A frame is judged by its widest appearance in any one profile, and is then kept in all of them or
// in none. So whatever records are added up in the page, a frame on show has its exact total.

/** @import { Stacks } from './browser/types' */
const { frameParser, parseFrame } = require('../format/frames');
const { oneTextForEachFunction } = require('../analysis/totals');
const { HIDDEN } = require('../analysis/timeline');
const { Sums } = require('../tools/reader/sums');
const { ROOT, inclusive } = require('./browser/model/prefix-tree');
const { RESERVED_FRAMES, TOO_SMALL } = require('./browser/model/reserved');

/** @typedef {import('../analysis/culprit').Tree & { size: number }} Tree */

/** A page stays quick up to about this many nodes. */
const NODE_BUDGET = 500_000;
/** The widths, in percent, that are tried in turn to get within the budget. */
const AUTOMATIC_WIDTHS = [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2];
const WIDEST_AUTOMATIC = 5;
/** Whatever the budget, a frame with this percentage of all the profiles together is kept. */
const VISIBLE_IN_SUM = 0.01;
/** The page's switches go by these, however little time they have. */
const ALWAYS_KEPT = ['label', 'idle', 'gc'];

/**
 * Each node's largest share of any one profile, in percent. 0 for a node that none of them uses.
 * @param {Tree} tree
 * @param {Stacks[]} profiles
 */
function greatestWidths({ parent, size }, profiles) {
  const widths = new Float64Array(size);
  const totals = new Float64Array(size);
  const seen = new Uint8Array(size);
  const visited = new Uint32Array(size);
  for (const { nodes, weights } of profiles) {
    // Each new stretch of a path is listed root first, so that every node comes after its caller.
    let count = 0;
    let whole = 0;
    for (let i = 0; i < nodes.length; i++) {
      totals[nodes[i]] += weights[i];
      whole += weights[i];
      for (let node = nodes[i]; node !== ROOT && !seen[node]; node = parent[node]) count++;
      for (let node = nodes[i], at = count; node !== ROOT && !seen[node]; node = parent[node]) {
        visited[--at] = node;
        seen[node] = 1;
      }
    }
    while (count > 0) {
      const node = visited[--count];
      widths[node] = Math.max(widths[node], (100 * totals[node]) / (whole || 1));
      totals[parent[node]] += totals[node];
      totals[node] = seen[node] = 0;
    }
  }
  return widths;
}

/**
 * The least width that brings the tree within the budget.
 * @param {Float64Array} widths
 */
function automaticWidth(widths) {
  /** @param {number} least */
  function fits(least) {
    let count = 0;
    for (let node = 0; node < widths.length && count <= NODE_BUDGET; node++) {
      if (widths[node] > 0 && widths[node] >= least) count++;
    }
    return count <= NODE_BUDGET;
  }
  return AUTOMATIC_WIDTHS.find(fits) ?? WIDEST_AUTOMATIC;
}

/**
 * How wide each node counts as, and the width under which it is merged.
 * @param {Tree} tree
 * @param {Stacks[]} profiles
 * @param {number} [minWidth]
 */
function measure(tree, profiles, minWidth) {
  if (minWidth) return { widths: greatestWidths(tree, profiles), least: minWidth };

  const sums = new Sums();
  for (const { nodes, weights } of profiles) sums.add(nodes, weights);
  const totals = inclusive(tree.parent, sums.byNode(tree.size));
  if (minWidth === 0 || tree.size <= NODE_BUDGET) return { widths: totals, least: 0 };

  // A frame that is a little of every record is wide in none of them, but shows in their sum.
  const visible = (totals[ROOT] * VISIBLE_IN_SUM) / 100;
  const widths = greatestWidths(tree, profiles).map((width, node) =>
    totals[node] >= visible ? 100 : width,
  );
  return { widths, least: automaticWidth(widths) };
}

/**
 * A profile with its stacks moved to other nodes, and those that land on the same one joined.
 * @param {Stacks} stacks
 * @param {Uint32Array} destination
 * @param {Uint32Array} indexByNode Scratch space, whatever it holds.
 * @returns {Stacks}
 */
function move(stacks, destination, indexByNode) {
  /** @type {number[]} */
  const nodes = [];
  /** @type {number[]} */
  const weights = [];
  for (let i = 0; i < stacks.nodes.length; i++) {
    const node = destination[stacks.nodes[i]];
    if (nodes[indexByNode[node]] === node) {
      weights[indexByNode[node]] += stacks.weights[i];
    } else {
      indexByNode[node] = nodes.push(node) - 1;
      weights.push(stacks.weights[i]);
    }
  }
  const timeline = stacks.timeline.map((value, at) =>
    at % 2 === 1 || value === HIDDEN ? value : indexByNode[destination[stacks.nodes[value]]],
  );
  return { nodes, weights, timeline };
}

/**
 * Returns a function that gives a frame of `tree` its place in `frames`: one for each function.
 * @param {Tree} tree @param {string[]} frames @param {import('../analysis/totals').KeyOf} textOf
 */
function frameNumberer(tree, frames, textOf) {
  const frameOf = frameParser(tree);
  /** @type {Map<string, number>} */
  const numbers = new Map();
  return (/** @type {number} */ frame) => {
    const text = textOf(frameOf(frame), tree.frames[frame]);
    const number = numbers.get(text) ?? frames.push(text) - 1;
    numbers.set(text, number);
    return number;
  };
}

/**
 * @param {Tree} tree
 * @param {Stacks[]} profiles
 * @param {number} [minWidth] In percent. By default, the least that keeps the page quick.
 */
function prune(tree, profiles, minWidth) {
  const { widths, least } = measure(tree, profiles, minWidth);
  const frameOf = frameParser(tree);

  const frames = RESERVED_FRAMES.map(({ text }) => text);
  const parents = [ROOT];
  const nodeFrames = [0];
  /** @type {(parent: number, frame: number) => number} */
  const addNode = (parent, frame) => {
    nodeFrames.push(frame);
    return parents.push(parent) - 1;
  };

  const newFrames = new Uint32Array(tree.frames.length);
  const textOf = oneTextForEachFunction();
  const numberFrame = frameNumberer(tree, frames, textOf);
  const destination = new Uint32Array(tree.size);
  const smallChildren = new Uint32Array(tree.size);
  let merged = 0;
  for (let node = 1; node < tree.size; node++) {
    if (widths[node] === 0) continue;
    const caller = destination[tree.parent[node]];
    const frame = tree.frame[node];
    if (nodeFrames[caller] === TOO_SMALL) {
      destination[node] = caller;
      merged++;
    } else if (widths[node] < least && !ALWAYS_KEPT.includes(frameOf(frame).kind)) {
      destination[node] = smallChildren[caller] ||= addNode(caller, TOO_SMALL);
      merged++;
    } else {
      newFrames[frame] ||= numberFrame(frame);
      destination[node] = addNode(caller, newFrames[frame]);
    }
  }

  const scratch = new Uint32Array(parents.length);
  const moved = profiles.map((stacks) => move(stacks, destination, scratch));
  /** The page's text for a frame of the log. @param {string} text */
  const pageText = (text) => textOf(parseFrame(text), text);
  return { frames, pageText, parents, nodeFrames, profiles: moved, merged, minWidth: least };
}

module.exports = { prune };
