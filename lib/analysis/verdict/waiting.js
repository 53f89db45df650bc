// The verdict on time in which a record waited.

const { describeFrame, frameParser, parseFrame } = require('../../format/frames');
const { isDriver } = require('../../format/packages');
const { culpritAmong } = require('../culprit');
const { formatCount } = require('../wording');
const { waitAt } = require('../waits');
const {
  NOTHING,
  UNANSWERED,
  describeHolder,
  describePools,
  describeSite,
  phraseOf,
} = require('./places');
const { describeCulprit, percent, share, sum } = require('./words');

/** @import { Await, Header } from '../../index' */
/** @import { Stacks, Suspect } from '../culprit' */
/** @import { Verdict } from '../verdict' */

/** @typedef {Await & { sited?: number }} Entry */

/** So many calls are a loop, in which making them can take as long as waiting for them. */
const MANY_CALLS = 20;

/** `790 ms for postgres db:5432 (SELECT orders) in listOrders, src/orders.js:41`. @param {Entry} entry */
function describeAwait({ what, site, near, count, ms, sited }) {
  const where = site ? ` in ${describeSite(site)}${near ? ' or just before' : ''}` : '';
  const times =
    count > 1
      ? `, ${formatCount(count)} times${where && ','}${sited ? ` at least ${sited} of them` : ''}`
      : '';
  return `${Math.round(ms)} ms${what ? ` for ${phraseOf(what)}` : ''}${times}${where}`;
}

/** The line is left out, so that an edit above it makes no new problem. @param {Pick<Await, 'what' | 'site'>} entry */
function culpritOf({ what, site }) {
  const where = site && describeFrame({ ...parseFrame(site), line: 0 });
  return what && where ? `${what} in ${where}` : (what ?? `an await in ${where}`);
}

/** The heaviest stack that shows this wait. @param {Stacks} stacks @param {Await} entry */
function nodeOf({ tree, nodes }, { what, site }) {
  const name = site && parseFrame(site).name;
  return Array.from(nodes).find((node) => {
    const wait = waitAt(tree, node);
    return wait && wait.what === what && (wait.site && frameParser(tree)(wait.site).name) === name;
  });
}

/** The cause and the culprit of a wait. @param {Pick<Await, 'what' | 'site'>} place @returns {Pick<Verdict, 'cause' | 'culprit' | 'place'>} */
function causeOf(place) {
  const { what } = place;
  if (what === NOTHING) return { cause: 'idle', culprit: 'no answer', place };
  if (what && /^https?:/.test(what)) return { cause: 'upstream', culprit: what, place };
  return {
    cause: what?.startsWith('client ') ? 'client' : 'wait',
    culprit: culpritOf(place),
    place,
  };
}

/** How a request's longest wait came out. @param {Header} header @param {Await} entry */
function openingOf({ http }, { pending, timedOut }) {
  if (timedOut) return 'timed out after waiting';
  if (!pending) return 'waited';
  return http?.aborted ? 'aborted after waiting' : 'still waiting after';
}

/**
 * @param {Header} header @param {Await[]} awaits @param {Stacks} stacks @param {number} ms
 * @param {number} callingMs @returns {Verdict}
 */
function atAwaits(header, awaits, stacks, ms, callingMs) {
  const [first, second] = awaits;
  const named =
    second && second.ms >= Math.max(first.ms / 2, header.ms / 4) ? [first, second] : [first];
  let text = `${openingOf(header, first)} ${named.map(describeAwait).join(', and ')}`;
  if (first.what === NOTHING) text = UNANSWERED;
  if (callingMs >= header.ms / 10)
    text += `, and ran ${Math.round(callingMs)} ms to make those calls and read their replies`;
  const rest = ms - sum(named);
  if (rest >= header.ms / 4)
    text += `, and ${Math.round(rest)} ms ${sum(awaits) - sum(named) > rest / 2 ? 'elsewhere' : 'for something unknown'}`;
  const holder = header.holders?.[0];
  const holders = first.what?.startsWith('pool')
    ? describePools(header.holders)
    : (header.holders ?? [])
        .slice(0, 1)
        .map((ahead) => `it was queued on its connection behind ${describeHolder(ahead)}`);
  return {
    ...causeOf(first),
    text: [text, ...holders].join('; '),
    ms: ms + callingMs,
    blocker: holder && { label: holder.label, what: holder.waiting },
    node: nodeOf(stacks, first),
  };
}

/** Whether a function is a driver's or Node's. @param {import('../../format/frames').Frame} frame */
const isPlumbing = (frame) =>
  frame.kind === 'node' || (frame.kind !== 'own' && isDriver(frame.package));

/**
 * Of a request's own stacks, those that make the calls of a loop or read their replies: a driver's work
 * or Node's, under the waiting function or under nobody's.
 * @param {Header} header @param {Stacks} stacks @param {Suspect[]} own
 */
function callingWork(header, { tree }, own) {
  const [loop] = awaitsOf(header);
  if (!loop?.what || loop.count < MANY_CALLS) return [];
  const frameOf = frameParser(tree);
  const site = loop.site ? parseFrame(loop.site) : undefined;
  return own.filter(({ blamed, callee }) => {
    const frame = frameOf(tree.frame[blamed]);
    if (!frame.file || isPlumbing(frame)) return true;
    return (
      isPlumbing(frameOf(tree.frame[callee])) &&
      frame.name === site?.name &&
      frame.file === site.file
    );
  });
}

/**
 * The verdict on a request that a driver or Node kept busy with none of the application's functions on
 * the stack. The call that it was for says where to look.
 * @param {Header} header @param {Stacks} stacks @param {Suspect[]} own @returns {Verdict | undefined}
 */
function onBehalf(header, stacks, own) {
  const frameOf = frameParser(stacks.tree);
  const plumbing = own.filter(({ blamed }) => isPlumbing(frameOf(stacks.tree.frame[blamed])));
  const call = awaitsOf(header).find(
    ({ what }) => what && !/^(?:pool|timer|client|dns)/.test(what),
  );
  const inner = culpritAmong(stacks, plumbing);
  if (!call?.what || !inner || sum(plumbing) <= sum(own) / 2) return undefined;
  const count = awaitsOf(header).reduce(
    (most, wait) => Math.max(most, wait.what ? wait.count : 0),
    0,
  );
  const which = `${count > 1 ? `${formatCount(count)} calls, such as ` : ''}${phraseOf(call.what)}`;
  const where = call.site ? ` for ${describeSite(call.site)}` : '';
  return {
    cause: 'code',
    text: `${percent(sum(plumbing), header)} handling the data of ${which}${where}, led by ${describeCulprit(inner, header)}`,
    culprit: `the data of ${culpritOf(call)}`,
    ms: sum(own),
    node: inner.node,
  };
}

/** @param {Header} header */
const awaitsOf = ({ coarse, awaits = [] }) => (coarse ? withSites(awaits) : awaits);

/**
 * When the budget for stacks runs out in a loop, its later rounds have no site. If the same thing
 * was waited for at one site alone, they are counted with those, and `sited` says how many were seen there.
 * @param {Await[]} awaits @returns {Entry[]}
 */
function withSites(awaits) {
  const alike = (/** @type {Await} */ one) =>
    awaits.filter(({ what }) => what && what === one.what);
  return awaits
    .flatMap((entry) => {
      const [a, b, more] = alike(entry);
      if (!b || more || (a.site && b.site)) return [entry];
      return entry.site
        ? [{ ...entry, count: a.count + b.count, ms: a.ms + b.ms, sited: entry.count }]
        : [];
    })
    .sort((a, b) => b.ms - a.ms);
}

/** How much of the window had an HTTP call open, by target. @param {Header} header */
function waitsByTarget(header) {
  /** @type {Map<string, { target: string, ms: number, until: number, own: boolean }>} */
  const targets = new Map();
  const waits = (header.waits ?? []).filter((wait) => wait.own !== false);
  for (const { target, at, ms, own = false } of waits.sort((a, b) => a.at - b.at)) {
    const open = targets.get(target) ?? { target, ms: 0, until: 0, own };
    targets.set(target, open);
    const until = Math.max(open.until, Math.min(at + ms, header.ms));
    open.ms += Math.max(0, until - Math.max(at, open.until));
    open.until = until;
  }
  return [...targets.values()].sort((a, b) => b.ms - a.ms);
}

/**
 * @param {Header} header @param {Stacks} stacks @param {number} ms How long it waited.
 * @param {number} callingMs Its callingWork(). @returns {Verdict}
 */
function waiting(header, stacks, ms, callingMs) {
  const awaits = awaitsOf(header);
  if (awaits.length > 0 && (callingMs > 0 || sum(awaits) >= ms / 3))
    return atAwaits(header, awaits, stacks, ms, callingMs);
  const targets = waitsByTarget(header);
  if (targets.length === 0 || sum(targets) < ms / 2) {
    const ending = header.http?.aborted
      ? ', until it was aborted'
      : header.http?.open || header.open
        ? `, and still waiting after ${header.ms + (header.afterMs ?? 0)} ms`
        : '';
    return { cause: 'idle', text: share(ms, header, 'waiting') + ending, culprit: 'waiting', ms };
  }
  const named = targets.slice(0, 2).filter((wait) => wait.ms >= targets[0].ms / 2);
  const calls = named.map((wait) => `${Math.round(wait.ms)} ms for ${wait.target}`).join(' and ');
  const whose = targets[0].own ? '' : " (the whole thread's calls, not only this request's)";
  return { cause: 'upstream', text: `waited ${calls}${whose}`, culprit: targets[0].target, ms };
}

module.exports = { callingWork, causeOf, onBehalf, waiting };
