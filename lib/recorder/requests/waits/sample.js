// One look at a request's calls: those that are open have lasted until now, and the rest are filed.

const { addon } = require('../../engine/binary');
const { LEAST_POOL_MS, SWEEP_MS, Wait } = require('./call');

/** @import { Family } from '../family' */
/** @import { Call } from './call' */

const TIMED_OUT = /time[ds]?[ _-]?out|deadline|time limit/i;

/** What the callback of a time limit does, as its name or its source shows. */
const RAISES = /\b(?:rej|abort|destroy|throw\b)|Error\b|Timeout$|\b(?:408|50[34])\b/;
/** One that can resolve is a retry or a poll, and a long one does more than raise. */
const RESOLVES = /\bresolve\b/;
const MAX_SOURCE = 1000;

/** A statement that is longer than this is not kept for its words. */
const MAX_KEPT_LENGTH = 4096;

/** Nothing of the error is kept. @param {any} error */
const isTimeOut = (error) =>
  [error, error?.cause].some(
    (one) => one && TIMED_OUT.test(`${one.name} ${one.code} ${one.message ?? one}`.slice(0, 300)),
  );

/** A timer's `subject` is Node's own, and its `detail` the callback. @param {Call} call */
function purposeOf({ subject, detail }) {
  const source = Function.prototype.toString.call(detail);
  const raises = source.length <= MAX_SOURCE && RAISES.test(source) && !RESOLVES.test(source);
  if (raises || RAISES.test(detail.name)) return 'raises';
  return subject.hasRef() ? undefined : 'background';
}

/** When the first call from `time` on was made. @param {Call[]} calls In order. @param {number} time */
function nextStart(calls, time) {
  let [low, high] = [0, calls.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (calls[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return calls[low]?.start ?? Infinity;
}

/**
 * @param {Family} family
 * @param {number} time
 * @param {number} polled What is still open was not ready when the loop last polled, which was then.
 * @param {number} stepMs How far apart the looks at one request are meant to be.
 * @param {boolean} isLast The request has just ended.
 */
function sample(family, time, polled, stepMs, isLast) {
  const last = family.sampledAt;
  // A timer that was cleared, or that repeats, has held nothing up.
  const calls = family.calls.filter(
    ({ kind, subject }) => kind.role !== 'timer' || (subject._idleTimeout >= 0 && !subject._repeat),
  );
  const open = new Set(calls.filter((call) => call.isOpen));
  const real = calls.filter(({ kind }) => kind.role !== 'await');
  const asked = real.filter(({ kind }) => kind.role === 'call' || kind.role === 'pool');
  // What shows that the call before it was over. A timer that outlasts the next call may be a time limit.
  const steps = real.filter(
    ({ kind: { role }, start, subject }) =>
      role === 'call' ||
      role === 'pool' ||
      (role === 'timer' && start + subject._idleTimeout - 1 <= nextStart(asked, start)),
  );
  // Calls that came and went since the last look stand for that time only if this look finds one open.
  const isSampled = isLast || real.some((call) => call.start > last && open.has(call));
  family.calls = [...open].filter(({ kind }) => kind.role !== 'yield' || asked.length === 0);
  family.sampledAt = time;
  family.movedAt = Math.max(family.movedAt, real.at(-1)?.start ?? 0);

  for (const call of calls) {
    const { role } = call.kind;
    const wasSeen = call.start <= last;
    if (role === 'await' && !wasSeen && !open.has(call)) continue;
    // A driver puts off its writes for a turn.
    if (role === 'yield' && asked.length > 0) continue;
    const wait = Wait.of(call);
    const due =
      role === 'timer'
        ? call.start + call.subject._idleTimeout
        : role === 'yield'
          ? call.start
          : undefined;
    if (role === 'timer' && wait.ready === Infinity) wait.purpose = purposeOf(call);
    if (open.has(call)) {
      wait.until = time;
      wait.ready = due ?? Math.max(polled, call.start) + stepMs;
      continue;
    }
    if (wait.heardAt <= last) {
      const end = Math.min(
        nextStart(due === undefined ? steps : real, Math.max(call.start, last, (due ?? 0) - 1)),
        time,
      );
      wait.until = wasSeen || isSampled ? end : call.start;
      if (!wasSeen) wait.ready = due ?? call.start + stepMs;
    }
    file(family, call, wait);
  }
}

/** @param {Family} family @param {Call} call Which has ended. @param {Wait} wait */
function file(family, call, wait) {
  if (wait.until - wait.from >= SWEEP_MS && call.promise)
    wait.timedOut ||= isTimeOut(addon.promiseReason(call.promise));
  call.promise = undefined;
  call.ended = true;
  if (wait.role === 'await' && wait.until - wait.from < 2 * SWEEP_MS) return;
  if (wait.purpose === 'background' && !wait.chain) return; // A library's housekeeping.
  if (wait.role === 'pool' && !call.hasQueued && wait.until - wait.from < LEAST_POOL_MS) return;
  if (wait.role !== 'call' || call.detail?.length > MAX_KEPT_LENGTH) wait.settle();
  family.addWait(wait);
}

/**
 * Makes room in a long list. The rounds of a loop or a fan-out, which are short or have others like them, are added up by
 * what they waited for and where, and laid end to end over the loop's time. If that is not enough, the shortest waits go.
 * @param {Family} family @param {number} room
 */
function compact(family, room) {
  /** @type {Wait[][]} */
  const runs = [];
  /** @type {Map<string | undefined, number>} */
  const alike = new Map();
  for (const { what, count } of family.waits.map((wait) => wait.settle()))
    alike.set(what, (alike.get(what) ?? 0) + count);
  // One that timed out, or that a neighbour held up for long, has more to tell by itself.
  const isOrdinary = (/** @type {Wait} */ { role, chain, from, ready, until, timedOut }) =>
    (role !== 'timer' || chain) && !timedOut && until - ready < (until - from) / 2;
  const isRound = (/** @type {Wait} */ wait) =>
    wait.until - wait.from < 2 * SWEEP_MS ||
    wait.count > 1 ||
    (wait.what && alike.get(wait.what) !== 1 && isOrdinary(wait));
  for (const wait of family.waits.sort((a, b) => a.from - b.from)) {
    const last = runs.at(-1)?.at(-1);
    const goesOn =
      last &&
      isRound(last) &&
      isRound(wait) &&
      last.work === wait.work &&
      wait.from - last.until < 2 * SWEEP_MS;
    if (goesOn) runs[runs.length - 1].push(wait);
    else runs.push([wait]);
  }
  family.waits = runs.flatMap((run) => (run.length > 1 ? joined(run) : run));
  if (family.waits.length <= Math.ceil(room * 0.75)) return;
  family.waits.sort((a, b) => b.until - b.from - (a.until - a.from));
  const all = family.waits;
  family.waits = all.slice(0, Math.ceil(room / 2));
  for (const wait of all.slice(family.waits.length)) {
    const heir = family.waits.find(({ what }) => what === wait.what);
    if (heir) heir.count += wait.count;
    else if (family.waits.length < room * 0.75 - 1) family.waits.push(wait);
  }
  family.coarse = true;
}

/** @param {Wait[]} run In the order of their starts. */
function joined(run) {
  /** @type {Map<string, { wait: Wait, ms: number }>} */
  const sums = new Map();
  for (const wait of run) {
    const key = `${wait.role}${wait.purpose}\n${wait.what}\n${wait.stack?.place}`;
    const sum = sums.get(key) ?? { wait: wait.with({ count: 0 }), ms: 0 };
    sums.set(key, sum);
    sum.wait.count += wait.count;
    sum.wait.lead ??= wait.lead;
    sum.ms += wait.until - wait.from;
  }
  let at = run[0].from;
  const span = run.reduce((end, wait) => Math.max(end, wait.until), at) - at;
  const scale = span / ([...sums.values()].reduce((total, { ms }) => total + ms, 0) || 1);
  return Array.from(sums.values(), ({ wait, ms }) => {
    const from = at;
    at += ms * scale;
    return Object.assign(wait, { from, until: at, ready: wait.role === 'yield' ? from : Infinity });
  });
}

module.exports = { compact, isTimeOut, sample };
