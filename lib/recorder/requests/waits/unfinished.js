// The waits that a request never saw the end of: it gave up on them, was aborted, or is still open.

const { SWEEP_MS } = require('./call');

/** @import { Wait } from './call' */

/** Two things that are this close in time happened together, as far as samples tell. */
const TOGETHER_MS = SWEEP_MS + 5;

/**
 * Whether one `await` waits for both a timer and a call, as with Promise.race().
 * @param {Wait} timer @param {Wait} call
 */
function isRacing(timer, call) {
  const around = [...(timer.chain?.steps ?? []), ...(timer.caller?.steps ?? [])];
  if (call.chain)
    return call.chain.steps.some(({ frame }) => around.some((step) => step.frame === frame));
  // With no promise to read, the call was made inside the awaited expression if it comes after the keyword.
  const [awaiting] = timer.chain?.steps ?? [];
  return Boolean(
    awaiting &&
      call.caller?.steps.some(
        ({ frame, position }) => frame === awaiting.frame && position >= awaiting.position,
      ),
  );
}

/** Where several are equally likely, one that is known to be awaited, and then the innermost or the latest. @param {Wait} a @param {Wait} b */
const byLikelihood = (a, b) =>
  a.role === 'await' && b.role === 'await'
    ? (a.chain?.steps.length ?? 0) - (b.chain?.steps.length ?? 0) || a.from - b.from
    : Number(b.role === 'await') - Number(a.role === 'await') ||
      Number(Boolean(a.chain)) - Number(Boolean(b.chain)) ||
      a.from - b.from;

/** @param {Wait[]} waits @returns {Wait | undefined} */
const likeliest = (waits) =>
  waits.reduce((best, wait) => (byLikelihood(wait, best) > 0 ? wait : best), waits[0]);

/** A socket that has never answered, and speaks no protocol that we know, may be a logger's. @param {Wait} wait */
const isOneWay = ({ call }) =>
  call?.subject?.bytesRead === 0 && Boolean(call.what?.startsWith('socket'));

/** Of the waits that are open, the one that holds the request. @param {Wait[]} open */
function holding(open) {
  const calls = open.filter((wait) => wait.role !== 'timer' && !isOneWay(wait));
  const call = likeliest(calls);
  const timers = open.filter(
    (wait) =>
      wait.role === 'timer' &&
      (wait.chain
        ? !call || !isRacing(wait, call)
        : !wait.purpose && (!call || call.role === 'await')),
  );
  const first =
    calls.find(({ role }) => role === 'client') ?? calls.find(({ role }) => role === 'connect');
  return first ?? likeliest(call ? [call, ...timers] : timers);
}

/**
 * Finds the timers that were time limits. Each gives way to the wait that it ended, marked as timed out,
 * or else stands for an unknown one.
 * @param {Wait[]} ended
 * @param {Wait[]} open Those that had not ended when the request did.
 * @param {(timer: Wait) => boolean} movedAfter Whether the request went on as soon as a timer fired.
 * @param {boolean} saysTimeOut The response's status does.
 */
function withTimeOuts(ended, open, movedAfter, saysTimeOut) {
  let waits = ended;
  for (const timer of ended) {
    const ms = timer.until - timer.from;
    if (timer.role !== 'timer' || ms < 2 * SWEEP_MS || !movedAfter(timer)) continue;
    // A library's housekeeping can begin under any function, and end beside any call.
    if (timer.purpose === 'background' && !timer.chain) continue;
    const isLimit = timer.purpose === 'raises' || (saysTimeOut && !timer.chain);
    const victims = [...waits, ...open].filter((wait) => {
      const wasOpen = wait.from < timer.ready && wait.until > timer.until - TOGETHER_MS;
      if (wait.role === 'timer' || wait.count > 1 || !wasOpen || isOneWay(wait)) return false;
      if (timer.until - wait.from < ms / 2 && !open.includes(wait)) return false;
      const endedWithIt = !open.includes(wait) && wait.until < timer.until + TOGETHER_MS;
      if (endedWithIt) return timer.purpose === 'raises';
      return isRacing(timer, wait) || (isLimit && (!wait.chain || saysTimeOut));
    });
    const victim = holding(victims);
    if (!victim && !isLimit) continue;
    const timedOut = victim
      ? victim.with({
          until: timer.until,
          ready: timer.ready,
          role: victim.role === 'await' ? 'call' : victim.role,
          pending: open.includes(victim),
        })
      : timer.with({ role: 'call', words: undefined, call: undefined });
    timedOut.timedOut = true;
    waits = [...waits.filter((wait) => wait !== timer && wait !== victim), timedOut];
  }
  return waits;
}

module.exports = { TOGETHER_MS, holding, likeliest, withTimeOuts };
