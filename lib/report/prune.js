// Merges frames that are too small to be worth their place in a page.
//
// A frame is judged by its widest appearance in any one profile, and is then kept in all of them or
// in none. So whatever records are added up in the page, a frame on show has its exact total.

/** @import { Frame, Stacks } from './page/types' */
const { HIDDEN } = require('../analysis/timeline');
const { PrefixTree, ROOT } = require('./page/model/prefix-tree');
const { RESERVED_FRAMES, TOO_SMALL } = require('./page/model/reserved');

/** A page stays quick up to about this many nodes. */
const NODE_BUDGET = 200_000;
/** The widths, in percent, that are tried in turn to get within the budget. */
const AUTOMATIC_WIDTHS = [
  0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2,
];
const WIDEST_AUTOMATIC = 5;
/** The page's switches go by these, however little time they have. */
const ALWAYS_KEPT = ['label', 'idle', 'gc'];

/**
 * Each node's largest share of any one profile, in percent.
 * @param {number[]} parents
 * @param {Stacks[]} profiles
 */
function greatestWidths(parents, profiles) {
  const widths = new Float64Array(parents.length);
  const totals = new Float64Array(parents.length);
  for (const { nodes, weights } of profiles) {
    let whole = 0;
    for (let i = 0; i < nodes.length; i++) {
      whole += weights[i];
      for (let node = nodes[i]; node !== ROOT; node = parents[node]) totals[node] += weights[i];
    }
    for (const leaf of nodes) {
      for (let node = leaf; totals[node] > 0; node = parents[node]) {
        widths[node] = Math.max(widths[node], (100 * totals[node]) / whole);
        totals[node] = 0;
      }
    }
  }
  return widths;
}

/** @param {Float64Array} widths */
function automaticWidth(widths) {
  /** @param {number} least */
  function fits(least) {
    let count = 0;
    for (let node = 0; node < widths.length; node++) if (widths[node] >= least) count++;
    return count <= NODE_BUDGET;
  }
  return AUTOMATIC_WIDTHS.find(fits) ?? WIDEST_AUTOMATIC;
}

/**
 * Moves a profile's stacks to other nodes, and joins those that land on the same one.
 * @param {Stacks} stacks Changed in place.
 * @param {Uint32Array} destination
 */
function move(stacks, destination) {
  /** @type {Map<number, number>} */
  const indexByNode = new Map();
  /** @type {number[]} */
  const weights = [];
  const newIndex = stacks.nodes.map((node, i) => {
    const index = indexByNode.get(destination[node]) ?? weights.push(0) - 1;
    indexByNode.set(destination[node], index);
    weights[index] += stacks.weights[i];
    return index;
  });
  stacks.nodes = [...indexByNode.keys()];
  stacks.weights = weights;
  stacks.timeline = stacks.timeline.map((value, at) =>
    at % 2 || value === HIDDEN ? value : newIndex[value],
  );
}

/**
 * @param {{ tree: PrefixTree, frames: Frame[] }} pool
 * @param {Stacks[]} profiles Changed in place, to refer to the tree that is returned.
 * @param {number} [minWidth] In percent. By default, the least that keeps the page quick.
 * @returns {{ tree: PrefixTree, frames: Frame[], merged: number, minWidth: number }}
 */
function prune({ tree, frames }, profiles, minWidth) {
  const { parents } = tree;
  if (minWidth === 0 || (minWidth === undefined && parents.length <= NODE_BUDGET)) {
    return { tree, frames, merged: 0, minWidth: 0 };
  }
  const widths = greatestWidths(parents, profiles);
  const least = minWidth ?? automaticWidth(widths);

  const pruned = {
    tree: new PrefixTree(),
    frames: [...RESERVED_FRAMES],
    merged: 0,
    minWidth: least,
  };
  const newFrames = new Uint32Array(frames.length);
  const destination = new Uint32Array(parents.length);
  for (let node = 1; node < parents.length; node++) {
    const caller = destination[parents[node]];
    const frame = tree.frames[node];
    if (pruned.tree.frames[caller] === TOO_SMALL) {
      destination[node] = caller;
      pruned.merged++;
    } else if (widths[node] < least && !ALWAYS_KEPT.includes(frames[frame].kind)) {
      destination[node] = pruned.tree.child(caller, TOO_SMALL);
      pruned.merged++;
    } else {
      newFrames[frame] ||= pruned.frames.push(frames[frame]) - 1;
      destination[node] = pruned.tree.child(caller, newFrames[frame]);
    }
  }
  for (const stacks of profiles) move(stacks, destination);
  return pruned;
}

module.exports = { prune };
