// The wait that a request never saw the end of: it timed out, was aborted, or is still open.

const { addon } = require('../../engine/binary');
const { PENDING, REJECTED } = require('./line');
const { Wait } = require('./wait');
const { CLIENT } = require('./words');

/** @import { Ending, Work } from '../work' */

/** A timer that was set no later than this after a call may be its time-out. */
const SAME_MOMENT_MS = 50;

/** What a scout that has no `await` and no call open is said to wait for. */
const NOTHING = 'nothing';

/** @param {Wait} call */
const isSure = ({ kind, findings }) => kind === 'query' || kind === 'pool' || findings?.awaited;

/** The call that most likely holds a work. A socket that has never answered may be a logger's. @param {Work} work */
function heldBy(work) {
  const { family } = work;
  if (!family?.call) return undefined;
  const inside = family.within(work);
  const calls = family
    .openCalls()
    .filter(
      (call) =>
        inside(call.work) &&
        (call.kind !== 'socket' ||
          call.findings?.stack ||
          call.findings?.awaited ||
          call.detail ||
          /** @type {any} */ (call.socket).bytesRead > 0),
    );
  const asleep = family.watch?.asleep?.stack;
  return (
    calls.find((call) => call.findings?.awaited) ??
    (asleep
      ? undefined
      : (calls.findLast(({ kind }) => kind === 'connecting') ?? calls.find(isSure) ?? calls[0]))
  );
}

/** What an open work is waiting for just now, as a wait that ends at `until`. @param {Work} work @param {number} until */
function openWait(work, until) {
  const { family } = work;
  const movedAt = family?.waits.at(-1)?.until ?? 0;
  const client = work.stuckOnClient();
  const call = client === CLIENT.download ? undefined : heldBy(work);
  if (call) {
    const outer =
      call.kind === 'connecting'
        ? family?.openCalls().find(({ kind }) => kind !== 'connecting')?.findings
        : undefined;
    const { stack, caller } = outer ?? call.found;
    return call.over(call.from, until, { pending: true, stack, caller });
  }
  const asleep = family?.watch?.asleep;
  if (client)
    return Wait.seen(work, client, movedAt || work.start, until, {
      pending: true,
      stack: asleep?.stack,
    });
  if (!asleep || (asleep.stack && addon.promiseState(asleep.promise) !== PENDING)) return undefined;
  return Wait.seen(work, asleep.stack ? undefined : NOTHING, asleep.from, until, {
    pending: true,
    stack: asleep.stack,
  });
}

/**
 * A work has finished with a call still open. That may be one that nobody awaited, so it takes a
 * failure, or a chain that led to it, to say that the work gave up on it.
 * @param {Work} work @param {Ending} ending @param {number} until
 */
function abandonedWait(work, ending, until) {
  const call = heldBy(work);
  const asleep = work.family?.watch?.asleep;
  if (!call) {
    const gaveUp = asleep?.stack && addon.promiseState(asleep.promise) === PENDING;
    return gaveUp
      ? Wait.seen(work, undefined, asleep.from, until, {
          pending: true,
          timedOut: true,
          stack: asleep.stack,
        })
      : undefined;
  }
  const gaveUp =
    ending === 'failed' ||
    call.findings?.awaited ||
    (call.promise && addon.promiseState(call.promise) === REJECTED);
  return gaveUp ? call.over(call.from, until, { pending: true, timedOut: true }) : undefined;
}

/** @param {Work} work @param {Ending} ending @param {number} until */
const unfinishedWait = (work, ending, until) =>
  ending === 'open' || ending === 'aborted'
    ? openWait(work, until)
    : abandonedWait(work, ending, until);

/**
 * Puts it among the others. One that timed out takes the place of the timer that ended it.
 * @param {Wait[]} waits In the order of their ends. @param {Wait | undefined} unfinished
 */
function withUnfinished(waits, unfinished) {
  if (!unfinished) return waits;
  const { from, until, found } = unfinished;
  if (!found.timedOut) return [...waits, unfinished];
  const half = (from + until) / 2;
  const timer = waits.findLast(
    (wait) => wait.kind === 'seen' && wait.from < from + SAME_MOMENT_MS && wait.until > half,
  );
  const end = timer?.until ?? waits.find((wait) => wait.from > half)?.from ?? until;
  // What ended long after it began held the request, whatever else was open.
  if (
    !timer &&
    waits.some((wait) => wait.from < half && wait.until > end - SAME_MOMENT_MS && !found.awaited)
  )
    return waits;
  const timedOut = unfinished.over(from, end, {
    stack: found.stack ?? (found.caller ? undefined : timer?.findings?.stack),
  });
  return [...waits.filter((wait) => wait !== timer), timedOut].sort((a, b) => a.until - b.until);
}

module.exports = { isSure, openWait, unfinishedWait, withUnfinished };
