// The words for where requests wait, and for who holds what they wait for.

const { describeFrame, parseFrame } = require('../../format/frames');
const { counted, formatDuration } = require('../wording');

/** @import { Holder, Stuck } from '../../index' */

/** The `what` of a request for which nothing at all is pending. */
const NOTHING = 'nothing';
/** The label of a holder that is no request. */
const NOBODY = '(no request)';
const UNANSWERED = 'nothing is pending for it: its handler returned or threw without answering';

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

/** @param {string} site */
const describeSite = (site) => describeFrame(parseFrame(site));

/** `waiting for a timer in poll, src/feed.js:8`. @param {Stuck} group */
function describeStuck({ what, site, from }) {
  if (what === NOTHING) return UNANSWERED;
  const where = site
    ? ` in ${describeSite(site)}${from && !what ? `, from ${describeSite(from)}` : ''}`
    : '';
  return what || site
    ? `waiting${what ? ` for ${phraseOf(what)}` : ''}${where}`
    : 'not known where';
}

/** @param {Holder} holder */
const describeHolder = ({ label, site, waiting }) =>
  `${label === NOBODY ? 'work outside any request' : label}${site ? ` in ${describeSite(site)}` : ''}${waiting ? `, waiting for ${phraseOf(waiting)}` : ''}`;

/** Who has one pool's connections. @param {Holder[]} holders Largest first, and at least one. */
function describeHolders(holders) {
  const total = holders.reduce((sum, { count }) => sum + count, 0);
  const [{ ended, count, oldestMs }] = holders;
  const which = `${count < total ? `${count} of ` : ''}the pool's ${counted(total, 'connection')}`;
  const who = describeHolder(holders[0]);
  const verb = count === 1 ? ['was', 'is'] : ['were', 'are'];
  const state = ended
    ? `${verb[0]} taken by ${who}, and not given back`
    : `${verb[1]} held by ${who}`;
  return `${which} ${state} (oldest ${formatDuration(oldestMs)})`;
}

/** A sentence for each pool. @param {Holder[]} [holders] */
function describePools(holders = []) {
  const pools = new Set(holders.map(({ what }) => what));
  return Array.from(pools, (pool) => {
    const sentence = describeHolders(holders.filter(({ what }) => what === pool));
    return pools.size > 1 ? `${pool}: ${sentence}` : sentence;
  });
}

module.exports = {
  NOTHING,
  UNANSWERED,
  describeHolder,
  describePools,
  describeSite,
  describeStuck,
  phraseOf,
};
