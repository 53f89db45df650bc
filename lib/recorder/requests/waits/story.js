// From all the waits that were seen in a request's context to those that held it.
//
// Waits overlap: Promise.all, a time limit, a call that nobody awaits. So the story is read backwards.
// The last wait held the request from its start. Whatever ended last before that start is what set
// it going, and so on. Everything else ran beside these, and cost the request nothing.

const { SWEEP_MS } = require('./call');
const { TOGETHER_MS, holding, likeliest, withTimeOuts } = require('./unfinished');
const { CLIENT } = require('./words');

/** @import { Place } from '../../engine/native' */
/** @import { Wait } from './call' */
/** @import { Stack } from './stacks' */

/** A part of the request's time, and the wait that held it then. @typedef {{ wait: Wait, from: number, until: number, stack?: Stack }} Step */

/**
 * How a request stood when its story was asked for.
 * @typedef {object} Outcome
 * @property {number} since
 * @property {number} until
 * @property {number} ranMs
 * @property {boolean} isPending It was aborted, or is still open.
 * @property {boolean} saysTimeOut Its status does.
 */

/** A request that was kept from running for less than this was not held by anybody. */
const LEAST_DELAY_MS = 25;

/** In a gap this short the request ran, and the samples will say so if it matters. */
const SHORT_GAP_MS = 10;

const MAX_PLACES = 100;

/** @param {Wait[]} waits @param {number} until @returns {Step[]} In time order. */
function criticalPath(waits, until) {
  /** @type {Step[]} */
  const path = [];
  let cursor = until;
  /** @param {Wait | undefined} wait */
  function take(wait) {
    if (!wait || wait.from >= cursor) return;
    path.push({ wait, from: wait.from, until: Math.min(wait.until, cursor), stack: wait.stack });
    cursor = wait.from;
  }
  /** A loop that went on past the cursor had some round end there, so it can fill a gap. @type {Wait | undefined} */
  let loop;
  // Of those that were last seen at the same time, one that is known to be awaited, and then the latest.
  const latestFirst = waits.toSorted(
    (a, b) =>
      Number(b.pending) - Number(a.pending) ||
      b.until - a.until ||
      Number(Boolean(b.chain)) - Number(Boolean(a.chain)) ||
      b.from - a.from,
  );
  for (const wait of latestFirst) {
    if (wait.until < cursor - TOGETHER_MS) take(loop);
    if (wait.until <= cursor + TOGETHER_MS || path.length === 0) take(wait);
    else if (wait.count > 1 && wait.from < (loop?.from ?? cursor)) loop = wait;
  }
  take(loop);
  return path.reverse();
}

/**
 * Puts waits that say more over the parts of a path that they explain.
 * @param {Step[]} path @param {Wait[]} inner @param {(step: Step) => boolean} explains
 */
function overlaid(path, inner, explains) {
  const overlay = criticalPath(inner, Infinity);
  return path.flatMap((step) => {
    const pieces = [];
    let at = step.from;
    for (const { wait, from, until } of explains(step) ? overlay : []) {
      if (until <= at || from >= step.until) continue;
      pieces.push(
        { ...step, from: at, until: from },
        { wait, from: Math.max(from, at), until: Math.min(until, step.until), stack: step.stack },
      );
      at = until;
    }
    return [...pieces, { ...step, from: at }].filter(({ from, until }) => until > from);
  });
}

/**
 * Pending `await`s tell where the request was in the path's gaps, and in waits that have no function.
 * @param {Step[]} path @param {Wait[]} awaits @param {Outcome} outcome
 */
function withAwaits(path, awaits, { since, until }) {
  const named = new Set(path.filter(({ stack }) => stack).map(({ wait }) => wait.what));
  /** @param {number} from @param {number} to @param {number} share Of that time, for which it was pending. */
  const during = (from, to, share) =>
    likeliest(
      awaits.filter(
        (wait) =>
          wait.stack && Math.min(wait.until, to) - Math.max(wait.from, from) > (to - from) * share,
      ),
    );
  return [...path, undefined].flatMap((step, i) => {
    const [from, to] = [path[i - 1]?.until ?? since, step?.from ?? until];
    const wait = to - from > 2 * SWEEP_MS ? during(from, to, 0.5) : undefined;
    // Around the rounds of a loop, only an outer function's `await` lasts long enough to be seen.
    if (
      step &&
      step.wait.count === 1 &&
      step.until - step.from > SWEEP_MS &&
      !named.has(step.wait.what)
    )
      step.stack = during(step.from, step.until, 0.75)?.stack;
    const gap = wait && {
      wait,
      from: Math.max(from, wait.from),
      until: Math.min(to, wait.until),
      stack: wait.stack,
    };
    return [gap ?? [], step ?? []].flat();
  });
}

/** @param {Wait[]} ended @param {Wait[]} open @param {Outcome} outcome */
function pathOf(ended, open, outcome) {
  const { until, ranMs, isPending } = outcome;
  const all = [...ended, ...open];
  /** @param {Wait} timer */
  const movedAfter = (timer) =>
    until - timer.until <= TOGETHER_MS + ranMs ||
    all.some(
      ({ from, role }) =>
        role !== 'await' && from >= timer.ready - 1 && from <= timer.until + TOGETHER_MS,
    );
  const pending = isPending ? holding(open) : undefined;
  const waits = withTimeOuts(ended, isPending ? [] : open, movedAfter, outcome.saysTimeOut)
    // A library's own timer can fire at any time.
    .filter(
      (wait) =>
        wait.role !== 'timer' ||
        wait.chain ||
        (!wait.purpose && (wait.count > 1 || movedAfter(wait))),
    );
  if (pending) waits.push(pending.with({ until, ready: Infinity, pending: true }));
  // A reply whose body nobody reads held the request until it was last heard.
  for (const wait of open)
    if (wait.heardAt > 0 && wait !== pending) waits.push(wait.with({ until: wait.heardAt }));

  const withRole = (/** @type {string} */ role) => waits.filter((wait) => wait.role === role);
  const outer = waits.filter(
    ({ role, pending, timedOut }) =>
      role !== 'await' && (role !== 'connect' || pending || timedOut),
  );
  const pools = all.filter(({ role }) => role === 'pool');
  // A socket that no pool's wait led to is a wait of its own.
  const lone = withRole('connect').filter(
    (wait) => !pools.some(({ from, until }) => from <= wait.until && until >= wait.until - 1),
  );
  let path = criticalPath([...outer, ...lone], until);
  path = overlaid(path, withRole('connect'), ({ wait }) => wait.role === 'pool');
  // While a client does not read, whatever feeds the response stands still because of that.
  const clogs = withRole('client').filter(({ what }) => what === CLIENT.download);
  path = overlaid(path, clogs, ({ wait }) => wait.role !== 'client' && !wait.chain);
  return { path: withAwaits(path, withRole('await'), outcome), waits };
}

/** @param {Wait} wait @param {Stack | undefined} stack */
const functionOf = ({ what, pending, timedOut }, stack) =>
  `${what}\n${stack?.steps[0].frame}\n${pending}${timedOut}`;

/** The function that nearly all of these are in, if there is one. @param {Stack[]} stacks */
function usualOf(stacks) {
  const usual = stacks[stacks.length >> 1];
  const alike = stacks.filter(({ steps }) => steps[0].frame === usual.steps[0].frame);
  return alike.length >= stacks.length * 0.75 ? usual : undefined;
}

/**
 * @param {Wait[]} ended @param {Wait[]} open @param {Outcome} outcome
 * @param {(what: string) => Stack | undefined} lend Where the label's other requests wait for this.
 */
function storyOf(ended, open, outcome, lend) {
  const { path, waits } = pathOf(ended, open, outcome);
  /** Where this request was seen to wait for each thing. @type {Map<string | undefined, Stack[]>} */
  const seen = new Map();
  for (const { what, stack } of [
    ...waits,
    ...path.map((step) => step.wait.with({ chain: step.stack })),
  ])
    if (stack) (seen.get(what) ?? seen.set(what, []).get(what))?.push(stack);
  const own = new Map(Array.from(seen, ([what, stacks]) => [what, usualOf(stacks)]));
  /** @param {string | undefined} what @param {Stack} [known] */
  const stackOf = (what, known) =>
    known ?? (what === undefined ? undefined : own.has(what) ? own.get(what) : lend(what));

  /** @type {Map<string, Place & { ms: number, wait: Wait, stack?: Stack }>} */
  const places = new Map();
  const keyOf = (/** @type {Wait} */ wait, /** @type {Stack | undefined} */ stack) =>
    `${wait.what}\n${stack?.near ? stack.frames : stack?.place}\n${wait.pending}${wait.timedOut}`;
  // Of calls that were made at once, the first are known by their own line, and the rest by that of the `await`.
  const awaitIn = (/** @type {string} */ fn) =>
    waits.findLast((wait) => wait.chain && functionOf(wait, wait.chain) === fn)?.chain;
  const counted = new Set();
  let [end, waitedMs] = [outcome.since, 0];
  const told = path
    .filter((step) => step.until > outcome.since)
    .map((step, i, steps) => {
      const { wait, until } = step;
      const { what, pending, timedOut } = wait;
      // A connection is waited for just before the call that it is for.
      const after = wait.role === 'pool' ? steps[i + 1]?.stack : undefined;
      const isBurst = wait.count > 1 && !wait.chain && until - step.from < SWEEP_MS;
      const known = (isBurst && awaitIn(functionOf(wait, step.stack))) || step.stack;
      const stack = stackOf(what, known) ?? (after && { ...after, near: true });
      const place = places.get(keyOf(wait, stack)) ?? {
        what,
        frames: stack?.frames,
        site: stack?.site,
        near: stack?.near ?? false,
        pending,
        timedOut,
        count: 0,
        ms: 0,
        wait,
        stack,
      };
      places.set(keyOf(wait, stack), place);
      if (!counted.has(wait)) place.count += wait.count;
      counted.add(wait);
      const from = Math.max(step.from, end);
      const isDelayed =
        wait.role === 'yield' ||
        until - wait.ready >=
          Math.min(LEAST_DELAY_MS, Math.max(3 * (wait.ready - wait.from), SHORT_GAP_MS));
      const ready = isDelayed ? Math.max(wait.ready, from) : until;
      const next = steps[i + 1]?.from ?? Infinity;
      end = next - until < SHORT_GAP_MS ? next : until;
      if (ready - from > place.ms / 2) place.wait = wait;
      place.ms += ready - from;
      waitedMs += ready - from;
      return { times: [from, isDelayed ? ready : end, end], place };
    });
  // Calls that were made at once, or that no sweep met, count with the rest.
  const byFunction = new Map(
    Array.from(places.values(), (place) => [functionOf(place.wait, place.stack), place]),
  );
  for (const wait of waits) {
    if (counted.has(wait) || !wait.what || wait.until <= outcome.since) continue;
    const stack = stackOf(wait.what, wait.stack);
    const place = places.get(keyOf(wait, stack)) ?? byFunction.get(functionOf(wait, stack));
    if (place && place.wait.role === wait.role) place.count += wait.count;
  }

  const kept = [...places.values()].sort((a, b) => b.ms - a.ms).slice(0, MAX_PLACES);
  // A position past the last is an unknown place.
  const fields = told.flatMap(({ times, place }) => [
    ...times,
    kept.includes(place) ? kept.indexOf(place) : MAX_PLACES,
  ]);
  return {
    waits: Float64Array.from(fields),
    places: kept,
    waitedMs,
    coarse: places.size > MAX_PLACES,
  };
}

module.exports = { storyOf };
