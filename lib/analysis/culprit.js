// Which function a record's busy time points at.

const { frameParser } = require('../format/frames');

/** @typedef {import('../format/frames').Frame} Frame */
/** @typedef {{ parent: ArrayLike<number>, frame: ArrayLike<number>, frames: string[] }} Tree */
/** @typedef {{ tree: Tree, nodes: ArrayLike<number>, weights: ArrayLike<number>, timeline?: ArrayLike<number> } & Pick<import('../index').ProfileRecord, 'lines' | 'tiers'>} Stacks */

/**
 * @typedef {object} Suspect One busy stack.
 * @property {number} index Among the record's stacks.
 * @property {number} node
 * @property {number} ms
 * @property {string} owner Its `[own]`, `[other LABEL]` or `[no request]` frame, or ''.
 * @property {number} blamed The node of the application's last function, or failing that the leaf.
 * @property {number} callee The node that `blamed` was calling, or 0.
 */

/**
 * What is known of the first `size` nodes of a tree. Each array holds nodes, or 0 for none.
 * @typedef {object} Trails
 * @property {number} size
 * @property {Uint32Array} leaf The last frame that is code.
 * @property {Uint32Array} blamed The last frame of the application's.
 * @property {Uint32Array} callee The code that `blamed` called.
 * @property {Uint32Array} owner The bracketed frame that comes second.
 */

/** Records share most of their nodes, so each is looked at once. @type {WeakMap<Tree, Trails>} */
const known = new WeakMap();

/** @param {Tree} tree @returns {Trails} With room for all of its nodes. */
function trailsOf(tree) {
  const old = known.get(tree);
  if (old && old.leaf.length >= tree.parent.length) return old;
  const column = () => new Uint32Array(tree.parent.length);
  const trails = { size: 1, leaf: column(), blamed: column(), callee: column(), owner: column() };
  known.set(tree, trails);
  return trails;
}

/**
 * Parents come first, so filling in order always finds the caller's trail.
 * @param {Tree} tree @param {Trails} trails @param {number} last
 */
function extend(tree, trails, last) {
  const { leaf, blamed, callee, owner } = trails;
  const frameOf = frameParser(tree);
  for (let node = trails.size; node <= last; node++) {
    const parent = tree.parent[node];
    const { kind, package: name } = frameOf(tree.frame[node]);
    if (kind === 'label' && parent !== 0 && tree.parent[parent] === 0) {
      owner[node] = node;
    } else if (kind === 'own') {
      owner[node] = owner[parent];
      leaf[node] = blamed[node] = node;
    } else {
      // The recorder's own work, and the builtins that it calls, are nobody's culprit.
      const isOurs =
        name === 'windowprof' ||
        (kind === 'native' && frameOf(tree.frame[parent]).package === 'windowprof');
      const isCode = !isOurs && (kind === 'dependency' || kind === 'node' || kind === 'native');
      owner[node] = owner[parent];
      leaf[node] = isCode ? node : leaf[parent];
      blamed[node] = blamed[parent];
      callee[node] = callee[parent] || (isCode && blamed[parent] ? node : 0);
    }
  }
  trails.size = last + 1;
}

/** The stacks in which code was running. @param {Stacks} stacks @returns {Suspect[]} */
function suspects({ tree, nodes, weights }) {
  const trails = trailsOf(tree);
  const { leaf, blamed, callee, owner } = trails;
  const frameOf = frameParser(tree);
  const found = [];
  for (let i = 0; i < nodes.length; i++) {
    const node = nodes[i];
    if (node >= trails.size) extend(tree, trails, node);
    if (leaf[node] === 0 || frameOf(tree.frame[node]).kind === 'idle') continue;
    found.push({
      index: i,
      node,
      ms: weights[i],
      owner: owner[node] ? tree.frames[tree.frame[owner[node]]] : '',
      blamed: blamed[node] || leaf[node],
      callee: callee[node],
    });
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
 * @property {number} [line] Where much of that time went.
 * @property {number} unoptimizedMs How long it was seen running in the interpreter or as baseline code.
 */

/** A line is named if it has this much of a function's time. */
const HOT = 0.4;

/** @param {Stacks} stacks @param {Suspect[]} among @returns {Culprit | undefined} */
function culpritAmong({ tree, lines = [], tiers = [] }, among) {
  const top = heaviest(among, (suspect) => tree.frame[suspect.blamed]);
  if (!top) return undefined;
  const frameOf = frameParser(tree);
  const its = new Map(top.items.map((suspect) => [suspect.index, suspect]));
  const lined = lines.flatMap(([index, line, ms]) => (its.has(index) ? { line, ms } : []));
  const hot = heaviest(lined, ({ line }) => line);
  const call = heaviest(top.items, (suspect) => tree.frame[suspect.callee]);
  const unoptimized = tiers.filter(
    ([index, tier]) => tier !== 'optimized' && its.get(index)?.callee === 0,
  );
  return {
    text: tree.frames[top.key],
    frame: frameOf(top.key),
    ms: top.ms,
    callee: call?.key && call.ms > top.ms / 2 ? frameOf(call.key) : undefined,
    node: (call ?? top).items.reduce((a, b) => (b.ms > a.ms ? b : a)).node,
    line: hot && hot.ms >= top.ms * HOT && frameOf(top.key).kind === 'own' ? hot.key : undefined,
    unoptimizedMs: unoptimized.reduce((total, [, , ms]) => total + ms, 0),
  };
}

/** The application's functions in a stack, innermost first, each once in a row. @param {Tree} tree @param {number} node */
function ownFrames(tree, node) {
  const frameOf = frameParser(tree);
  /** @type {number[]} */
  const frames = [];
  for (; node !== 0; node = tree.parent[node]) {
    const frame = tree.frame[node];
    if (frameOf(frame).kind === 'own' && frame !== frames.at(-1)) frames.push(frame);
  }
  return frames;
}

module.exports = { suspects, heaviest, culpritAmong, ownFrames };
