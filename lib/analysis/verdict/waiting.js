// The verdict on time in which a record waited. No Node imports: the page uses this too.

const { describeFrame, frameParser, parseFrame } = require('../../format/frames');
const { waitAt } = require('../waits');
const { share, sum } = require('./words');

/** @import { Await, Header } from '../../index' */
/** @import { Stacks } from '../culprit' */
/** @import { Verdict } from '../verdict' */

/** @typedef {Await & { sited?: number }} Entry */

/** How each kind of `what` reads after "waited for". @type {[RegExp, string][]} */
const PHRASES = [
  [/^timer$/, 'a timer'],
  [/^client upload$/, 'the client to send its request'],
  [/^client download$/, 'the client to read the response'],
  [/^pool$/, 'a connection from a pool'],
  [/^pool (.+)/, 'a connection from the pool for $1'],
  [/^thread pool (.+)/, '$1 in the thread pool'],
  [/^dns$/, 'DNS'],
  [/^dns (.+)/, 'the DNS lookup of $1'],
  [/^connect$/, 'a socket to connect'],
  [/^connect (.+)/, 'a socket to connect to $1'],
  [/^socket$/, 'a reply on a socket'],
  [/^socket (.+)/, 'a reply from $1'],
  [/^(child process|worker thread)$/, 'a $1'],
  [/^(\S+ \S+) (.+)/, '$1 ($2)'],
];

/** @param {string} what */
function phraseOf(what) {
  const [pattern, phrase] = PHRASES.find(([one]) => one.test(what)) ?? [];
  return pattern && phrase ? what.replace(pattern, phrase) : what;
}

/** `790 ms for postgres db:5432 (SELECT orders) in listOrders, src/orders.js:41`. @param {Entry} entry */
function describeAwait({ what, site, near, count, ms, sited }) {
  const where = site
    ? ` in ${describeFrame(parseFrame(site))}${near ? ' or just before' : ''}`
    : '';
  const times =
    count > 1 ? `, ${count} times${where && ','}${sited ? ` at least ${sited} of them` : ''}` : '';
  return `${Math.round(ms)} ms${what ? ` for ${phraseOf(what)}` : ''}${times}${where}`;
}

/** The line is left out, so that an edit above it makes no new problem. @param {Await} entry */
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

/** @param {Header} header @param {Await[]} awaits @param {Stacks} stacks @param {number} ms @returns {Verdict} */
function atAwaits(header, awaits, stacks, ms) {
  const [first, second] = awaits;
  const named =
    second && second.ms >= Math.max(first.ms / 2, header.ms / 4) ? [first, second] : [first];
  let text = `waited ${named.map(describeAwait).join(', and ')}`;
  const rest = ms - sum(named);
  if (rest >= header.ms / 4)
    text += `, and ${Math.round(rest)} ms ${sum(awaits) - sum(named) > rest / 2 ? 'elsewhere' : 'for something unknown'}`;
  const node = nodeOf(stacks, first);
  if (first.what && /^https?:/.test(first.what))
    return { cause: 'upstream', text, culprit: first.what, ms, node };
  return {
    cause: first.what?.startsWith('client ') ? 'client' : 'wait',
    text,
    culprit: culpritOf(first),
    ms,
    node,
  };
}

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

/** @param {Header} header @param {Stacks} stacks @param {number} ms How long it waited. @returns {Verdict} */
function waiting(header, stacks, ms) {
  const awaits = header.coarse ? withSites(header.awaits ?? []) : (header.awaits ?? []);
  if (awaits.length > 0 && sum(awaits) >= ms / 3) return atAwaits(header, awaits, stacks, ms);
  const targets = waitsByTarget(header);
  if (targets.length === 0 || sum(targets) < ms / 2) {
    return { cause: 'idle', text: share(ms, header, 'waiting'), culprit: 'waiting', ms };
  }
  const named = targets.slice(0, 2).filter((wait) => wait.ms >= targets[0].ms / 2);
  const calls = named.map((wait) => `${Math.round(wait.ms)} ms for ${wait.target}`).join(' and ');
  const whose = targets[0].own ? '' : " (the whole thread's calls, not only this request's)";
  return { cause: 'upstream', text: `waited ${calls}${whose}`, culprit: targets[0].target, ms };
}

module.exports = { waiting };
