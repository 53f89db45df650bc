// Decides what the lines that end in a number are, in a file that has no records.

const { Sums } = require('./sums');

/** @typedef {import('./tree').StackTree} StackTree */
/** @typedef {{ nodes: number[], weights: number[] }} Stacks */

const FIRST_COLUMN = /^(.*\S) +\d+(?:\.\d+)?$/;

/** The first column of a differential file was read as the end of each name. @param {StackTree} tree @param {Stacks} stacks */
function withoutFirstColumn(tree, { nodes, weights }) {
  /** @param {number} node */
  const nameOf = (node) => FIRST_COLUMN.exec(tree.frames[tree.frame[node]])?.[1] ?? '';
  if (nodes.length === 0 || !nodes.every(nameOf)) return undefined;
  const sums = new Sums();
  sums.add(
    nodes.map((node) => tree.child(tree.parent[node], nameOf(node))),
    weights,
  );
  return sums.stacks();
}

/**
 * Whether the line reads as an application's: it starts with a time, has a `;` in a sentence or
 * in a colour code, or is a phrase with no `;` at all.
 * @param {StackTree} tree
 * @param {number} node
 */
function isProse(tree, node) {
  const frames = tree.path(node);
  if (/\d\d:\d\d:\d\d.* |\ufffd\[\d/.test(frames[0].slice(0, 200))) return true;
  if (frames.length > 1) return frames[1].startsWith(' ');
  return frames[0].includes(' ') && !/[)\]]$|:\d+$/.test(frames[0]);
}

/** @param {StackTree} tree @param {number[]} nodes @param {number} unreadable */
function isProfile(tree, nodes, unreadable) {
  // A thousand, evenly spread, tell as much as all.
  const step = Math.ceil(nodes.length / 1000);
  const sample = nodes.filter((_, i) => i % step === 0);
  const stacks = sample.filter((node) => !isProse(tree, node));
  const prose = sample.length - stacks.length;
  const calls = stacks.some((node) => tree.parent[node] !== 0);
  return calls ? stacks.length >= prose : prose < stacks.length && unreadable <= 2 * nodes.length;
}

/**
 * @param {StackTree} tree
 * @param {Stacks} stacks
 * @param {number} unreadable How many of the file's lines ended in no number.
 * @returns {Stacks & { notice: string }} No stacks, if it is an application's output.
 */
function plainStacks(tree, stacks, unreadable) {
  const second = withoutFirstColumn(tree, stacks);
  const { nodes, weights } = second ?? stacks;
  if (nodes.length > 0 && !isProfile(tree, nodes, unreadable)) {
    return {
      nodes: [],
      weights: [],
      notice: "it reads as an application's output, with no windowprof record",
    };
  }
  const notice = 'it has two columns of weights, as a differential file does: the second is used';
  return { nodes, weights, notice: second ? notice : '' };
}

module.exports = { plainStacks };
