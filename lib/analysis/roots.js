// One fix is one problem: files the requests that were only held up under what held them.

const { heaviest } = require('./culprit');
const { withoutPorts } = require('./judge');

/** @import { Tally } from './tally' */

/** The causes by which a request keeps the loop from others. */
const RUNNING = ['code', 'compile', 'gc'];

/** @param {Tally[]} tallies @param {string} label */
const longestFor = (tallies, label) =>
  heaviest(
    tallies.map((tally) => ({ tally, ms: tally.routes.get(label)?.waitedMs ?? 0 })),
    ({ tally }) => tally,
  )?.key;

/** The problem of whoever held a problem's requests up, if the log has one. @param {Tally} victim @param {Tally[]} all */
function rootOf(victim, all) {
  const sums = [...victim.blockers.values()];
  const most = heaviest(sums, ({ blocker }) => blocker.label);
  if (!most || most.ms <= sums.reduce((total, { ms }) => total + ms, 0) / 2) return undefined;
  const { label, code, what } = most.items.reduce((a, b) => (b.ms > a.ms ? b : a)).blocker;
  const others = all.filter(
    (one) =>
      one !== victim &&
      !['death', 'memory'].includes(one.kind) &&
      one.first <= victim.last + one.example.ms + victim.example.ms &&
      victim.first <= one.last + one.example.ms,
  );
  const theirs = others.filter(({ routes }) => routes.has(label));
  if (victim.cause === 'wait') {
    const waitsSo = (/** @type {Tally} */ one) =>
      what && one.what && withoutPorts(one.what) === withoutPorts(what);
    return (
      longestFor(theirs.filter(waitsSo), label) ??
      longestFor(
        theirs.filter(({ blockers }) => blockers.size === 0),
        label,
      )
    );
  }
  const runs = (/** @type {Tally} */ { cause }) => RUNNING.includes(cause);
  const isIt = (/** @type {Tally} */ one) =>
    runs(one) && code !== undefined && one.subject === code;
  return theirs.find(isIt) ?? longestFor(theirs.filter(runs), label) ?? others.find(isIt);
}

/** The first part of a stuck request may not know what its last part does. @param {Tally} part @param {Tally[]} all @param {Map<string, Tally>} continued */
function restOf(part, all, continued) {
  const [label, ...more] = part.routes.keys();
  const rest = !part.hasEnded && !part.what && more.length === 0 && continued.get(label);
  return rest && rest !== part && all.includes(rest) && ['idle', 'wait'].includes(part.cause)
    ? rest
    : undefined;
}

/**
 * Returns the problems that are left, each with those that it caused.
 * @param {Tally[]} tallies @param {Map<string, Tally>} continued By label: where the rest of a stuck request went.
 */
function byRoot(tallies, continued) {
  let left = tallies;
  for (const tally of tallies) {
    const rest = restOf(tally, left, continued);
    const root = rest ?? rootOf(tally, left);
    if (!root) continue;
    root.absorb(tally, !rest);
    left = left.filter((one) => one !== tally);
  }
  return left;
}

module.exports = { byRoot };
