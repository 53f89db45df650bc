// Chooses records by their headers, and stacks by their frames.

const { HIDDEN } = require('../analysis/timeline');

/** @typedef {import('../index').Header} Header */
/** @typedef {import('./model').Entry} Entry */
/** @typedef {import('./model').Filters} Filters */
/** @typedef {import('./tree').StackTree} StackTree */

/**
 * A pattern is text to look for, or a regular expression. `[own]` and `(idle)` are always text:
 * as expressions they would match far more than was meant.
 * @param {string} pattern
 * @returns {RegExp | undefined}
 */
function expressionOf(pattern) {
  if (/^\[[^\]]*\]?$|^\([\w ]*\)$/.test(pattern)) return undefined;
  try {
    return new RegExp(pattern);
  } catch {
    return undefined;
  }
}

/** @param {string[]} patterns @returns {(text: string) => boolean} */
function matcher(patterns) {
  const expressions = patterns.map(expressionOf);
  return (text) =>
    patterns.some((pattern, i) => text.includes(pattern) || expressions[i]?.test(text));
}

/** @param {string[]} wanted @returns {(header: Header) => boolean} */
function tagMatcher(wanted) {
  const pairs = wanted.map((tag) => tag.split(/=(.*)/s));
  return ({ tags = {} }) =>
    pairs.every(([key]) =>
      pairs.some(
        ([other, value]) =>
          other === key &&
          Object.hasOwn(tags, key) &&
          (value === undefined || String(tags[key]) === value),
      ),
    );
}

/** Whether any filter needs a header. @param {Filters} filters */
function choosesRecords({ id, label, trigger, since, until, minMs, tag }) {
  return [id, label, trigger, since, until, minMs, tag].some((value) => value !== undefined);
}

/** @param {Filters} filters @returns {(header: Header) => boolean} */
function recordFilter(filters) {
  if (!choosesRecords(filters)) return () => true;
  const { id, trigger, minMs = 0, since = -Infinity, until = Infinity } = filters;
  const hasLabel = filters.label && matcher(filters.label);
  const hasTags = tagMatcher(filters.tag ?? []);
  return (header) => {
    const start = Date.parse(header.start);
    if (start > until || start + header.ms < since || !hasTags(header)) return false;
    const { traceId, requestId } = header.http ?? {};
    return [{ ...header, traceId, requestId }, ...(header.also ?? [])].some(
      (event) =>
        event.ms >= minMs &&
        (!trigger || trigger.includes(event.trigger)) &&
        (!hasLabel || hasLabel(event.label ?? event.trigger)) &&
        (!id || id.some((one) => [header.id, event.traceId, event.requestId].includes(one))),
    );
  };
}

const INCLUDED = 1;
const EXCLUDED = 2;

/** @param {Filters} filters @returns {(entry: Entry) => Entry} */
function stackFilter({ include, exclude = [], idle = true }) {
  if (!include && exclude.length === 0 && idle) return (entry) => entry;
  const includes = include ? matcher(include) : () => true;
  const excludes = matcher(exclude);
  /** @param {string} frame */
  const flagsOf = (frame) =>
    (includes(frame) ? INCLUDED : 0) |
    (excludes(frame) || (!idle && frame === '(idle)') ? EXCLUDED : 0);

  /** @type {WeakMap<StackTree, { byFrame: number[], byNode: number[] }>} */
  const known = new WeakMap();
  /** The flags of each node's frame and its callers'. @param {StackTree} tree */
  function flagsByNode(tree) {
    const { byFrame, byNode } = known.get(tree) ?? { byFrame: [0], byNode: [0] };
    known.set(tree, { byFrame, byNode });
    while (byFrame.length < tree.frames.length) byFrame.push(flagsOf(tree.frames[byFrame.length]));
    for (let node = byNode.length; node < tree.size; node++) {
      byNode.push(byNode[tree.parent[node]] | byFrame[tree.frame[node]]);
    }
    return byNode;
  }

  return (entry) => {
    const flags = flagsByNode(entry.tree);
    let kept = 0;
    const moved = entry.nodes.map((node) => (flags[node] === INCLUDED ? kept++ : HIDDEN));
    return {
      ...entry,
      nodes: entry.nodes.filter((_, i) => moved[i] !== HIDDEN),
      weights: entry.weights.filter((_, i) => moved[i] !== HIDDEN),
      timeline: entry.timeline.map((value, at) => (at % 2 === 0 ? moved[value] : value)),
      unfiltered: entry,
    };
  };
}

module.exports = { matcher, choosesRecords, recordFilter, stackFilter };
