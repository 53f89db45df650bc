// Which function a record's busy time points at. No Node imports: the page uses this too.

const { frameParser } = require('./frames');

/** @typedef {import('./frames').Frame} Frame */
/** @typedef {{ parent: ArrayLike<number>, frame: ArrayLike<number>, frames: string[] }} Tree */
/** @typedef {{ tree: Tree, nodes: ArrayLike<number>, weights: ArrayLike<number> }} Stacks */

/**
 * @typedef {object} Suspect One busy stack.
 * @property {number} node
 * @property {number} ms
 * @property {string} owner Its `[own]`, `[other LABEL]` or `[no request]` frame, or ''.
 * @property {number} blamed The node of the application's last function, or failing that the leaf.
 * @property {number} callee The node that `blamed` was calling, or 0.
 */

/** @typedef {{ blamed: number, callee: number, leaf: number, owner: string }} Trail */

/** @type {Trail} */
const START = { blamed: 0, callee: 0, leaf: 0, owner: '' };

/** Records share most of their nodes, so each is looked at once. @type {WeakMap<Tree, Trail[]>} */
const trails = new WeakMap();

/** @param {Tree} tree @returns {(node: number) => Trail} */
function trailFinder(tree) {
  const known = trails.get(tree) ?? [START];
  trails.set(tree, known);
  const frameOf = frameParser(tree);
  return (wanted) => {
    // Parents come first, so filling in order always finds the caller's trail.
    for (let node = known.length; node <= wanted; node++) {
      const parent = tree.parent[node];
      const above = known[parent];
      const { kind, name } = frameOf(tree.frame[node]);
      if (kind === 'label') {
        const second = parent !== 0 && tree.parent[parent] === 0;
        known.push(second ? { ...START, owner: name } : above);
      } else if (kind === 'own') {
        known.push({ blamed: node, callee: 0, leaf: node, owner: above.owner });
      } else if (kind === 'dependency' || kind === 'node' || kind === 'native') {
        const callee = above.blamed && (above.callee || node);
        known.push({ blamed: above.blamed, callee, leaf: node, owner: above.owner });
      } else {
        known.push(above);
      }
    }
    return known[wanted];
  };
}

/** The stacks in which code was running. @param {Stacks} stacks @returns {Suspect[]} */
function suspects({ tree, nodes, weights }) {
  const trailOf = trailFinder(tree);
  const found = [];
  for (let i = 0; i < nodes.length; i++) {
    const { blamed, callee, leaf, owner } = trailOf(nodes[i]);
    if (leaf) found.push({ node: nodes[i], ms: weights[i], owner, blamed: blamed || leaf, callee });
  }
  return found;
}

/**
 * The group of `items` with the most time.
 * @template {{ ms: number }} T
 * @template K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {{ key: K, ms: number, items: T[] } | undefined}
 */
function heaviest(items, keyOf) {
  /** @type {Map<K, { key: K, ms: number, items: T[] }>} */
  const groups = new Map();
  let best;
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? { key, ms: 0, items: [] };
    groups.set(key, group);
    group.ms += item.ms;
    group.items.push(item);
    if (!best || group.ms > best.ms) best = group;
  }
  return best;
}

/**
 * @typedef {object} Culprit
 * @property {string} text The frame.
 * @property {Frame} frame
 * @property {number} ms Its own time, and that of the foreign code that it called.
 * @property {Frame} [callee] The foreign function that took most of that time, if one did.
 * @property {number} node Its heaviest stack.
 */

/** @param {Tree} tree @param {Suspect[]} among @returns {Culprit | undefined} */
function culpritAmong(tree, among) {
  const top = heaviest(among, (suspect) => tree.frame[suspect.blamed]);
  if (!top) return undefined;
  const frameOf = frameParser(tree);
  const call = heaviest(top.items, (suspect) => tree.frame[suspect.callee]);
  return {
    text: tree.frames[top.key],
    frame: frameOf(top.key),
    ms: top.ms,
    callee: call?.key && call.ms > top.ms / 2 ? frameOf(call.key) : undefined,
    node: (call ?? top).items.reduce((a, b) => (b.ms > a.ms ? b : a)).node,
  };
}

module.exports = { suspects, heaviest, culpritAmong };
