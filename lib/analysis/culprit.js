// Which function a record's busy time points at.

const { frameParser } = require('../format/frames');
const { isDriver } = require('../format/packages');

/** @typedef {import('../format/frames').Frame} Frame */
/** @typedef {{ parent: ArrayLike<number>, frame: ArrayLike<number>, frames: string[], own?: string[] }} Tree */
/** @typedef {{ tree: Tree, nodes: ArrayLike<number>, weights: ArrayLike<number>, timeline?: ArrayLike<number> } & Pick<import('../index').ProfileRecord, 'lines' | 'tiers'>} Stacks */

/**
 * @typedef {object} Suspect One busy stack.
 * @property {number} index Among the record's stacks.
 * @property {number} node
 * @property {number} ms
 * @property {string} owner Its `[own]`, `[other LABEL]` or `[no request]` frame, or ''.
 * @property {number} blamed The node of the application's last function, or else the last named one outside a driver, or else the leaf.
 * @property {number} callee The node that `blamed` was calling, or 0.
 */

/**
 * What is known of the first `size` nodes of a tree. Each array holds nodes, or 0 for none.
 * @typedef {object} Trails
 * @property {number} size
 * @property {string[]} [own] The tree's, when they were worked out.
 * @property {Uint32Array} leaf The last frame that is code.
 * @property {Uint32Array} source The last of those that has a file.
 * @property {Uint32Array} blamed As in a Suspect, but 0 for the leaf.
 * @property {Uint32Array} callee The code that `blamed` called.
 * @property {Uint32Array} owner The bracketed frame that comes second.
 */

/** Records share most of their nodes, so each is looked at once. @type {WeakMap<Tree, Trails>} */
const known = new WeakMap();

/** @param {Tree} tree @returns {Trails} With room for all of its nodes. */
function trailsOf(tree) {
  const old = known.get(tree);
  if (old && old.own === tree.own && old.leaf.length >= tree.parent.length) return old;
  const column = () => new Uint32Array(tree.parent.length);
  const trails = {
    size: 1,
    own: tree.own,
    leaf: column(),
    source: column(),
    blamed: column(),
    callee: column(),
    owner: column(),
  };
  known.set(tree, trails);
  return trails;
}

/** Whether a function can be named where none is the application's. @param {Frame} frame */
const isStandIn = (frame) =>
  frame.kind === 'dependency' &&
  frame.name !== '(anonymous)' &&
  frame.package !== 'windowprof' &&
  !isDriver(frame.package);

/**
 * Parents come first, so filling in order always finds the caller's trail.
 * @param {Tree} tree @param {Trails} trails @param {number} last
 */
function extend(tree, trails, last) {
  const { leaf, source, blamed, callee, owner } = trails;
  const frameOf = frameParser(tree);
  for (let node = trails.size; node <= last; node++) {
    const parent = tree.parent[node];
    const frame = frameOf(tree.frame[node]);
    const { kind, package: name } = frame;
    const standsIn =
      isStandIn(frame) &&
      frameOf(tree.frame[blamed[parent]]).kind !== 'own' &&
      !isDriver(frameOf(tree.frame[leaf[parent]]).package);
    if (kind === 'label' && parent !== 0 && tree.parent[parent] === 0) {
      owner[node] = node;
    } else if (kind === 'own' || standsIn) {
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
      source[node] = isCode && frame.file ? node : source[parent];
      blamed[node] = blamed[parent];
      callee[node] = callee[parent] || (isCode && blamed[parent] ? node : 0);
    }
  }
  trails.size = last + 1;
}

/** The stacks in which code was running. @param {Stacks} stacks @returns {Suspect[]} */
function suspects({ tree, nodes, weights }) {
  const trails = trailsOf(tree);
  const { leaf, source, blamed, callee, owner } = trails;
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
      blamed: blamed[node] || source[node] || leaf[node],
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
 * @property {Frame} [within] For a function with no name, the application's nearest that has one.
 * @property {string} [module] Node's own, if most of that time went into one.
 * @property {number} node Its heaviest stack.
 * @property {number} [line] Where much of that time went.
 * @property {number} unoptimizedMs How long it was seen running in the interpreter or as baseline code.
 */

/** `tls` for `node:internal/tls/wrap`. @param {Frame} frame */
const moduleOf = ({ file }) => /^node:(?:internal\/(?:deps\/)?)?_?([a-z\d]+)/.exec(file)?.[1];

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
  const { node } = (call ?? top).items.reduce((a, b) => (b.ms > a.ms ? b : a));
  const inNode = heaviest(top.items, ({ callee, blamed }) =>
    moduleOf(frameOf(tree.frame[callee || blamed])),
  );
  const callers = frameOf(top.key).name === '(anonymous)' ? ownFrames(tree, node).map(frameOf) : [];
  return {
    within: callers.find(({ name }) => name !== '(anonymous)'),
    module: inNode && inNode.ms > top.ms / 2 ? inNode.key : undefined,
    text: tree.frames[top.key],
    frame: frameOf(top.key),
    ms: top.ms,
    callee: call?.key && call.ms > top.ms / 2 ? frameOf(call.key) : undefined,
    node,
    line: hot && hot.ms >= top.ms * HOT && frameOf(top.key).kind === 'own' ? hot.key : undefined,
    unoptimizedMs: unoptimized.reduce((total, [, , ms]) => total + ms, 0),
  };
}

/**
 * The deepest named function that holds most of the time with all that it calls: the application's, or else a package's.
 * @param {Tree} tree @param {Suspect[]} among
 */
function commonCaller(tree, among) {
  const frameOf = frameParser(tree);
  /** @type {Map<number, { frame: Frame, ms: number, last?: Suspect }>} */
  const totals = new Map();
  let all = 0;
  for (const suspect of among) {
    all += suspect.ms;
    // Inner functions get their entries first, and so win a tie.
    for (let node = suspect.blamed; node !== 0; node = tree.parent[node]) {
      const total = totals.get(tree.frame[node]) ?? { frame: frameOf(tree.frame[node]), ms: 0 };
      if (total.last !== suspect) total.ms += suspect.ms;
      total.last = suspect;
      totals.set(tree.frame[node], total);
    }
  }
  const most = [...totals.values()].filter(({ ms }) => ms > all / 2).sort((a, b) => a.ms - b.ms);
  const own = most.filter(({ frame }) => frame.kind === 'own');
  return (
    own.find(({ frame }) => frame.name !== '(anonymous)') ??
    own[0] ??
    most.find(({ frame }) => isStandIn(frame))
  );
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

module.exports = { suspects, heaviest, commonCaller, culpritAmong, ownFrames };
