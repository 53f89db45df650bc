// From all the waits that were seen in a request's context to those that held it.
//
// Waits overlap: Promise.all, a heartbeat, a call that nobody awaits. So the story is read backwards.
// The last wait held the request from its start. Whatever ended last before that start is what set
// it going, and so on. Everything else ran beside these, and cost the request nothing.

const { Wait } = require('./wait');
const { CLIENT } = require('./words');

/** @import { Place, Story } from '../../engine/native' */
/** @import { Stack } from './stacks' */

/** A driver may tell of a call's end only after the next one has begun. */
const CALL_SLACK_MS = 1.5;

/** A request that was kept from running for less than this was not held by anybody. */
const LEAST_DELAY_MS = 25;
const LEAST_DELAY_OF_SHORT_WAIT_MS = 10;

/** In a gap this short the request ran, and the samples will say so if it matters. */
const SHORT_GAP_MS = 10;

/** So many waits for the same thing are a loop, in which a few stacks stand for the rest. */
const LOOP = 5;

const MAX_MADE = 4;
const MAX_PLACES = 100;

/** @typedef {{ wait: Wait, from: number, until: number, stack?: Stack, count: number }} Step */

/** @param {Wait} wait */
const isCall = ({ kind }) => kind !== 'seen';

/** @param {Stack} stack */
const isNamed = ({ waiter }) => !waiter.startsWith('(anonymous)');

/**
 * The function that awaits a call names it, and the call's own stack has its exact line. The one
 * that made the call names it instead when a library awaits it, or a function that has no name.
 * @param {Wait} wait @param {Stack} [awaiting]
 */
function stackOf({ found, kind, what }, awaiting = found.stack) {
  // What speaks a database's protocol from the application's own files is a driver in a bundle.
  const isBundled = found.caller?.isDirect && kind === 'socket' && !what?.startsWith('socket');
  const caller = (isBundled ? undefined : found.caller) ?? awaiting?.made?.get(what);
  if (!caller || !awaiting) return awaiting ?? caller ?? found.around;
  const same = caller.callers?.get(awaiting.waiter);
  if (same && (isNamed(awaiting) || !isNamed(caller))) return awaiting.near ? same : awaiting;
  // Few calls have their stack taken, and the rest should read the same.
  awaiting.made ??= new Map();
  if (same && awaiting.made.size < MAX_MADE) awaiting.made.set(what, caller);
  return caller;
}

/** Each wait's stack, its own or that of the nearest round of its loop. @param {Wait[]} waits */
function stacksOf(waits) {
  /** @type {Map<string | undefined, Wait[]>} */
  const kinds = new Map();
  for (const wait of waits) kinds.get(wait.what)?.push(wait) ?? kinds.set(wait.what, [wait]);
  /** @type {Map<Wait, Stack | undefined>} */
  const stacks = new Map();
  for (const [what, alike] of kinds) {
    const isLoop =
      what !== undefined && alike.reduce((sum, { found }) => sum + found.count, 0) >= LOOP;
    let lender = isLoop
      ? (alike.find(({ found }) => found.stack) ?? alike.find(({ found }) => found.caller))
      : undefined;
    for (const wait of alike) {
      if (isLoop && wait.found.stack) lender = wait;
      const own = wait.found.stack || wait.found.caller || wait.found.around;
      stacks.set(
        wait,
        own ? stackOf(wait, wait.found.stack ?? lender?.found.stack) : lender && stackOf(lender),
      );
    }
  }
  return stacks;
}

/**
 * While a client does not read, whatever feeds the response stands still because of that.
 * @param {Wait[]} waits
 */
function withoutBackPressure(waits) {
  const clogs = waits.filter(({ what }) => what === CLIENT.download);
  if (clogs.length === 0) return waits;
  const cut = waits.flatMap((wait) => {
    const feeds = wait.kind !== 'query' && wait.kind !== 'pool' && wait.what !== CLIENT.download;
    const during = feeds
      ? clogs.filter((clog) => clog.from < wait.until && clog.until > wait.from)
      : [];
    if (during.length === 0) return wait;
    const [head, tail] = [
      wait.over(wait.from, during[0].from),
      wait.over(during[during.length - 1].until, wait.until),
    ];
    return [head, tail].filter(({ from, until }) => until > from);
  });
  return cut.sort((a, b) => a.until - b.until);
}

/** @param {Wait} step @param {Wait} call */
function isPartOf(step, call) {
  if (step.kind !== 'connecting') return false;
  return step.socket && call.socket ? step.socket === call.socket : step.from >= call.from;
}

/**
 * A library's timer can fire between a request's last await and its end.
 * @param {Wait[]} waits
 */
function lastThatMatters(waits) {
  const resumed = waits.findLastIndex(({ found, what }) => found.stack || what !== 'timer');
  const stray =
    waits[resumed]?.found.stack &&
    waits[waits.length - 1].until - waits[resumed].until < SHORT_GAP_MS;
  return stray ? resumed : waits.length - 1;
}

/** @param {Wait[]} waits In the order of their ends. @param {Map<Wait, Stack | undefined>} stacks @returns {Step[]} In time order. */
function criticalPath(waits, stacks) {
  /** @type {Step[]} */
  const path = [];
  let cursor = Infinity;
  /** The latest wait that had a chain of `await`s. @type {Wait | undefined} */
  let awaited;

  /** @param {Wait} wait @param {number} from @param {number} count @param {Wait} [whole] */
  function add(wait, from, count, whole) {
    const until = Math.min(wait.until, cursor);
    if (wait.found.stack) awaited = wait;
    // A pool may hand its connection to a plain callback, so the first await is the call's on it.
    const next = path.at(-1);
    const forNext =
      wait.kind === 'pool' &&
      !wait.found.stack &&
      next &&
      isCall(next.wait) &&
      next.from - until < 3 * SHORT_GAP_MS;
    const lent = forNext
      ? next.wait.found.stack
      : awaited && until > awaited.found.awaitedAt
        ? awaited.found.stack
        : undefined;
    const own = stacks.get(whole ?? wait);
    const stack =
      wait.found.stack || !lent ? (own ?? (forNext ? next.stack : undefined)) : stackOf(wait, lent);
    cursor = Math.min(from, until);
    path.push({ wait, from: cursor, until, stack, count });
  }

  /** An await may have lasted while nothing woke the request, as in a library's queue. @param {number} time */
  function fillBackTo(time) {
    const from = Math.max(awaited?.found.awaitedAt ?? Infinity, time);
    if (!awaited || cursor - from < SHORT_GAP_MS) return;
    const unseenStart = awaited.found.unseenAwait && from > time;
    add(Wait.seen(awaited.work, undefined, from, cursor, { unseenStart }), from, 1);
  }

  for (let i = lastThatMatters(waits); i >= 0; i--) {
    const wait = waits[i];
    if (wait.until > cursor + (isCall(wait) ? CALL_SLACK_MS : 0) || wait.from >= cursor) continue;
    fillBackTo(wait.until);
    let { count } = wait.found;
    for (
      let k = i - 1;
      (wait.kind === 'http' || wait.kind === 'pool') && waits[k]?.until > wait.from;
      k--
    ) {
      if (!isPartOf(waits[k], wait) || waits[k].until > cursor) continue;
      add(wait, waits[k].until, count);
      add(waits[k], waits[k].from, waits[k].found.count, wait);
      count = 0;
    }
    add(wait, wait.from, count);
  }
  fillBackTo(-Infinity);
  return path.reverse();
}

/** From when on the loop, and not what was waited for, held the request. @param {Step} step */
function readyAt({ wait, from, until }) {
  const ready = Math.min(Math.max(wait.found.ready, from), until);
  const delay = until - ready;
  const dominates = delay >= LEAST_DELAY_OF_SHORT_WAIT_MS && delay > 3 * (ready - from);
  return delay >= LEAST_DELAY_MS || dominates || wait.found.ready === wait.from ? ready : until;
}

/**
 * Adds up the waits at each place. V8 often gives the statement after an `await`, and in a loop that is another
 * one on the last round. So such places count as one for each function, at the longest wait's line, and go
 * with an exact place there if there is just one.
 */
class Places {
  /** @type {Map<string, Place & { ms: number, longest: number, holders?: import('../situation').Group[] }>} */
  #known = new Map();
  /** @type {Map<string, Stack | null>} */
  #exact = new Map();

  /** @param {Step[]} path */
  constructor(path) {
    for (const { wait, stack } of path) {
      if (!stack || stack.near) continue;
      const key = `${wait.what}\n${stack.waiter}`;
      const known = this.#exact.get(key);
      this.#exact.set(
        key,
        known === undefined || known?.site === stack.site ? (known ?? stack) : null,
      );
    }
  }

  /** @param {Pick<Step, 'wait' | 'stack' | 'count'>} step @param {number} ms */
  add({ wait: { what, found }, stack, count }, ms) {
    const {
      frames,
      site,
      near = false,
    } = (stack && this.#exact.get(`${what}\n${stack.waiter}`)) ?? stack ?? {};
    const { pending, timedOut } = found;
    const key = `${what}\n${frames}\n${near || site}\n${pending}${timedOut}`;
    const place = this.#known.get(key) ?? {
      what,
      frames,
      site,
      near,
      pending,
      timedOut,
      count: 0,
      ms: 0,
      longest: 0,
    };
    this.#known.set(key, place);
    place.count += count;
    place.ms += ms;
    if (ms > place.longest) Object.assign(place, { site, longest: ms, holders: found.holders });
    return place;
  }

  longestFirst() {
    return [...this.#known.values()].sort((a, b) => b.ms - a.ms);
  }
}

/**
 * @param {Wait[]} all In the order of their ends. @param {number} since The request's start.
 * @returns {Omit<Story, 'places'> & { places: ReturnType<Places['longestFirst']>, coarse: boolean }} Its places are longest first.
 */
function storyOf(all, since) {
  const waits = withoutBackPressure(all);
  const stacks = stacksOf(waits);
  const path = criticalPath(waits, stacks).filter(({ until }) => until > since);
  const places = new Places(path);
  /** @type {[from: number, ready: number, until: number, place?: Place][]} */
  const told = [];
  /** The longest step for each thing. @type {Map<string | undefined, Step>} */
  const longest = new Map();
  let waitedMs = 0;
  let end = since;
  path.forEach((step, i) => {
    const from = Math.max(step.from, end);
    if (step.wait.found.unseenStart && from > end) told.push([end, from, from]);
    const ready = Math.max(readyAt(step), from);
    const next = path[i + 1]?.from ?? Infinity;
    end = next - step.until < SHORT_GAP_MS ? next : step.until;
    told.push([from, ready < step.until ? ready : end, end, places.add(step, ready - from)]);
    waitedMs += ready - from;
    const rival = longest.get(step.wait.what);
    if (!rival || step.until - step.from > rival.until - rival.from)
      longest.set(step.wait.what, step);
  });

  // Calls that were made at once held the request together.
  const onPath = new Set(path.map(({ wait }) => wait));
  for (const wait of waits) {
    const step = isCall(wait) && !onPath.has(wait) && wait.until > since && longest.get(wait.what);
    const waiter = stacks.get(wait)?.waiter;
    if (step && (!waiter || !step.stack || waiter === step.stack.waiter))
      places.add({ ...step, count: wait.found.count }, 0);
  }

  const sorted = places.longestFirst();
  const kept = sorted.slice(0, MAX_PLACES);
  /** A position past the last is an unknown place. @type {Map<Place | undefined, number>} */
  const positions = new Map(kept.map((place, position) => [place, position]));
  const fields = told.flatMap(([from, ready, until, place]) => [
    from,
    ready,
    until,
    positions.get(place) ?? MAX_PLACES,
  ]);
  return {
    waits: Float64Array.from(fields),
    places: kept,
    waitedMs,
    coarse: sorted.length > MAX_PLACES,
  };
}

module.exports = { LEAST_DELAY_OF_SHORT_WAIT_MS, stackOf, storyOf };
