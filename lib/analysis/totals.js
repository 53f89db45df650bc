// Self and total time by function, file or package.

const { frameParser } = require('../format/frames');

/** @typedef {import('../format/frames').Frame} Frame */
/** @typedef {{ tree: import('./culprit').Tree, self: Float64Array }} Profile */
/** @typedef {{ key: string, frame: Frame, self: number, total: number }} Row */
/** @typedef {(frame: Frame, text: string) => string} KeyOf */

/** @param {Frame} frame */
const sourceless = ({ kind, name }) =>
  kind === 'native' && name !== '(program)' ? '(native)' : name;

/**
 * V8 places a running function at its parameters, and a waiting one at its first word, which is
 * earlier by its name and at most this much.
 */
const KEYWORDS = 'export default async function* '.length;

/** Returns a function that gives a frame's text, or that of the same function at its other place. */
function oneTextForEachFunction() {
  /** @type {Map<string, { column: number, text: string }>} */
  const byLine = new Map();
  /** @type {KeyOf} */
  return ({ name, file, line, column }, text) => {
    if (line === 0 || name === '(anonymous)') return text;
    const key = `${name} ${file}:${line}`;
    const known = byLine.get(key);
    if (known && Math.abs(known.column - column) <= name.length + KEYWORDS) return known.text;
    byLine.set(key, { column, text });
    return text;
  };
}

/** @type {Record<string, KeyOf>} */
const GROUPINGS = {
  function: (_, text) => text,
  file: (frame) => frame.file || sourceless(frame),
  package: (frame) => {
    if (frame.kind === 'own') return '(application)';
    return frame.kind === 'node' ? '(node)' : frame.package || sourceless(frame);
  },
};

/**
 * What a function is known by from one release to the next. Lines move, so it is its name and its
 * file, and the functions of one file that share a name, or have none, count as one.
 * @type {KeyOf}
 */
const functionKey = ({ name, file }, text) => (file ? `${name} (${file})` : text);

/**
 * Stacks as totals() takes them.
 * @param {Profile['tree']} tree
 * @param {Iterable<{ nodes: ArrayLike<number>, weights: ArrayLike<number> }>} sources
 * @returns {Profile}
 */
function profileOf(tree, sources) {
  const self = new Float64Array(tree.parent.length);
  for (const { nodes, weights } of sources) {
    for (let i = 0; i < nodes.length; i++) self[nodes[i]] += weights[i];
  }
  return { tree, self };
}

/** Each node's weight with its callees', and links to the nodes that have any. @param {Profile} profile */
function linkWeighted({ tree, self }) {
  const weight = self.slice();
  const firstChild = new Uint32Array(self.length);
  const sibling = new Uint32Array(self.length);
  for (let node = self.length - 1; node > 0; node--) {
    if (weight[node] === 0) continue;
    const parent = tree.parent[node];
    weight[parent] += weight[node];
    sibling[node] = firstChild[parent];
    firstChild[parent] = node;
  }
  return { weight, firstChild, sibling };
}

/**
 * Visits each node that has weight, callers first. Leading bracketed frames are labels and not
 * functions, so they are passed over.
 * @param {Profile} profile
 * @param {KeyOf} keyOf
 * @param {(row: Row, weight: number, caller: Row | undefined) => void} [onCall] Sees each call
 *   that is not inside another of the same row.
 * @returns {Row[]}
 */
function totals({ tree, self }, keyOf, onCall) {
  const { weight, firstChild, sibling } = linkWeighted({ tree, self });
  const frameOf = frameParser(tree);
  const textOf = oneTextForEachFunction();
  // In the tree's order, so that every sum over it has the same text for a function.
  for (let id = 1; id < tree.frames.length; id++) textOf(frameOf(id), tree.frames[id]);
  /** @type {Map<string, Row & { open: number }>} */
  const rows = new Map();
  /** @type {(Row & { open: number })[]} */
  const rowByFrame = new Array(tree.frames.length);
  /** @param {number} id */
  function rowOf(id) {
    const key = keyOf(frameOf(id), textOf(frameOf(id), tree.frames[id]));
    const row = rows.get(key) ?? { key, frame: frameOf(id), self: 0, total: 0, open: 0 };
    rows.set(key, row);
    return row;
  }

  /** The rows of the nodes being visited. @type {((Row & { open: number }) | undefined)[]} */
  const path = [];
  /** @param {number} node */
  function enter(node) {
    const id = tree.frame[node];
    const caller = path.at(-1);
    if (!caller && self[node] === 0 && frameOf(id).kind === 'label') return undefined;
    rowByFrame[id] ??= rowOf(id);
    const row = rowByFrame[id];
    row.self += self[node];
    // A recursive function's time counts once.
    if (row.open++ === 0) {
      row.total += weight[node];
      onCall?.(row, weight[node], caller);
    }
    return row;
  }

  for (let node = firstChild[0]; node !== 0; ) {
    path.push(enter(node));
    let next = firstChild[node];
    for (; next === 0 && node !== 0; node = tree.parent[node]) {
      const row = path.pop();
      if (row) row.open--;
      next = sibling[node];
    }
    node = next;
  }
  return [...rows.values()];
}

module.exports = { GROUPINGS, functionKey, oneTextForEachFunction, profileOf, totals };
