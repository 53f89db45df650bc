// Chooses records by their headers, and stacks by their frames.

const { labelOf } = require('../../analysis/label');
const { HIDDEN } = require('../../analysis/timeline');
const { verdict } = require('../../analysis/verdict');

/** @typedef {import('../../index').Header} Header */
/** @typedef {import('./model').Entry} Entry */
/** @typedef {import('./tree').StackTree} StackTree */

/**
 * @typedef {object} ForCommands
 * @property {boolean} [counting] For a command that counts requests. Rate-limited ones are counted
 *   by whichever record came next: if the filters leave that out, it comes as a `counts` record.
 * @property {(header: Header) => void} [onHeader] Sees every record, chosen or not.
 */
/** @typedef {import('./model').Filters & ForCommands} Filters */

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

/** @param {string[]} wanted @returns {(header: Header) => boolean} */
function statusMatcher(wanted) {
  return ({ http }) => {
    const status = String(http?.status);
    const names = [status, `${status[0]}xx`, http?.aborted && 'aborted'];
    return wanted.some((name) => names.includes(name));
  };
}

/** Whether any filter needs a header. @param {Filters} filters */
function choosesRecords({ id, label, trigger, since, until, minMs, tag, cause, status }) {
  const all = [id, label, trigger, since, until, minMs, tag, cause, status];
  return all.some((value) => value !== undefined);
}

/**
 * Whether the filters pick among the records that one run wrote for one label, and not just a
 * stretch of them. This is the `gaps` of analysis/counter.js.
 * @param {Filters} filters
 */
function leavesGaps({ id, minMs, cause, status, include }) {
  return [id, minMs, cause, status, include].some((value) => value !== undefined);
}

/** @typedef {{ trigger: string, label?: string, ms: number, ids: unknown[] }} Event */

/**
 * A record's own trigger, and those that were folded into it.
 * @param {Header} header
 * @param {boolean} withLimited Also the rate-limited requests, which it only counts.
 * @returns {Event[]}
 */
function eventsOf(header, withLimited) {
  const { trigger, http, also = [], continued = [] } = header;
  const ms = header.ms + (header.afterMs ?? 0);
  const folded = [...(header.folded ?? []), ...continued];
  /** @type {Event[]} */
  const events = [{ trigger, label: header.label, ms, ids: [http?.traceId, http?.requestId] }];
  if (labelOf(header) !== header.label) events.push({ ...events[0], label: labelOf(header) });
  for (const event of also) events.push({ ...event, ids: [event.traceId, event.requestId] });
  for (const { label, requests, ms, relation, ids = [] } of folded) {
    if (relation === 'limit' && !withLimited) continue;
    events.push({ trigger: 'slow', label, ms: ms / requests, ids: [] });
    for (const [ms, ...own] of ids) events.push({ trigger: 'slow', label, ms, ids: own });
  }
  return events;
}

/**
 * The filters on headers, in two parts: where and when it was written, and what it is about.
 * @param {Filters} filters
 */
function headerTests(filters) {
  const { id, trigger, minMs, since = -Infinity, until = Infinity } = filters;
  const hasLabel = filters.label && matcher(filters.label);
  const hasStatus = filters.status && statusMatcher(filters.status);
  const hasTags = tagMatcher(filters.tag ?? []);
  /** @param {Header} header */
  const isInScope = (header) => {
    const start = Date.parse(header.start);
    return start <= until && start + header.ms >= since && hasTags(header);
  };
  /** @param {Header} header */
  const isWanted = (header) => {
    if (hasStatus && !hasStatus(header)) return false;
    if (!id && !trigger && !hasLabel && minMs === undefined) return true;
    return eventsOf(header, id !== undefined || header.trigger === 'counts').some(
      (event) =>
        event.ms >= (minMs ?? 0) &&
        (!trigger || trigger.includes(event.trigger)) &&
        (!hasLabel || hasLabel(event.label ?? event.trigger)) &&
        (!id || id.some((one) => one === header.id || event.ids.includes(one))),
    );
  };
  return { isInScope, isWanted };
}

/** @param {Filters} filters @returns {(header: Header) => import('../../index').Folded[]} */
function limitedFinder({ counting, id, label, trigger }) {
  if (!counting || id || trigger?.includes('slow') === false) return () => [];
  const hasLabel = label ? matcher(label) : () => true;
  return ({ folded = [] }) =>
    folded.filter((one) => one.relation === 'limit' && hasLabel(one.label));
}

/** The filters that need only a header. @param {Filters} filters @returns {(header: Header) => boolean} */
function recordFilter(filters) {
  const { isInScope, isWanted } = headerTests(filters);
  const limitedIn = limitedFinder(filters);
  const chooses = choosesRecords(filters);
  return (header) => {
    filters.onHeader?.(header);
    return !chooses || (isInScope(header) && (isWanted(header) || limitedIn(header).length > 0));
  };
}

/**
 * The rest of the filters on records: `--cause`, which needs their stacks, and what `counting` let
 * through. A record that they refuse loses its header and its stacks.
 * @param {Filters} filters
 * @returns {(entry: Entry) => Entry}
 */
function verdictFilter(filters) {
  const { cause, counting } = filters;
  if (!choosesRecords(filters) || !(cause || counting)) return (entry) => entry;
  const { isWanted } = headerTests(filters);
  const limitedIn = limitedFinder(filters);
  return (entry) => {
    const { header } = entry;
    if (!header) return entry;
    const hasCause = !cause || cause.includes(verdict({ ...entry, header }).cause);
    if (hasCause && isWanted(header)) return entry;
    const { windowprof, id, start, since, pid, thread, host, cwd, intervalMs, tags } = header;
    const where = { windowprof, id, start, since, pid, thread, host, cwd, intervalMs, tags };
    const spent = { js: 0, gc: 0, native: 0, compile: 0, idle: 0, unsampled: 0 };
    const folded = limitedIn(header);
    /** @type {Header} */
    const counts = { ...where, trigger: 'counts', ms: 0, spent, folded };
    return {
      ...entry,
      header: folded.length > 0 ? counts : null,
      nodes: [],
      weights: [],
      timeline: [],
      lines: [],
      tiers: [],
    };
  };
}

const INCLUDED = 1;
const EXCLUDED = 2;

/** @param {Filters} filters @returns {(entry: Entry) => Entry} */
function frameFilter({ include, exclude = [], idle = true }) {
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
    /** @template Key @param {[number, Key, number][]} [leaves] @returns {[number, Key, number][] | undefined} */
    const follow = (leaves) =>
      leaves?.flatMap(([stack, key, ms]) =>
        moved[stack] === HIDDEN ? [] : [[moved[stack], key, ms]],
      );
    return {
      ...entry,
      nodes: entry.nodes.filter((_, i) => moved[i] !== HIDDEN),
      weights: entry.weights.filter((_, i) => moved[i] !== HIDDEN),
      timeline: entry.timeline.map((value, at) => (at % 2 === 0 ? moved[value] : value)),
      lines: follow(entry.lines),
      tiers: follow(entry.tiers),
      unfiltered: entry,
    };
  };
}

/** The filters that need an entry's stacks. @param {Filters} filters @returns {(entry: Entry) => Entry} */
function stackFilter(filters) {
  const byVerdict = verdictFilter(filters);
  const byFrames = frameFilter(filters);
  return (entry) => byFrames(byVerdict(entry));
}

module.exports = { matcher, tagMatcher, choosesRecords, leavesGaps, recordFilter, stackFilter };
