// From all the waits that were seen in a request's context to those that held it.
//
// Waits overlap: Promise.all, a heartbeat, a call that nobody awaits. So the story is read backwards.
// The last wait held the request from its start. Whatever ended last before that start is what set
// it going, and so on. Everything else ran beside these, and cost the request nothing.

/** @import { Place, Story } from '../../engine/native' */
/** @import { Work } from '../work' */
/** @import { AwaitStack } from './stack' */

/** A driver may tell of a call's end only after the next one has begun. */
const CALL_SLACK_MS = 1.5;

/** A request that was kept from running for less than this was not held by anybody. */
const LEAST_DELAY_MS = 25;
const LEAST_DELAY_OF_SHORT_WAIT_MS = 10;

/** In a gap this short the request ran, and the samples will say so if it matters. */
const SHORT_GAP_MS = 10;

const MAX_PLACES = 100;

class Wait {
  /** @type {AwaitStack | undefined} */
  stack;
  /** When the `await` that `stack` shows began. The waits since then were all part of it. */
  awaitedAt = Infinity;
  /** It began before anybody was looking, at some time before `awaitedAt`. */
  unseenAwait = false;
  /** How many waits, one after another, it stands for. */
  count = 1;
  /** It began before anybody was looking, at some time before `from`. */
  unseenStart = false;
  /**
   * `call`: a driver's, which may settle its promise a little later. `connection`: a call in which
   * the socket may have had to connect first. `connecting`: a step of that.
   * @type {'call' | 'connection' | 'connecting' | undefined}
   */
  kind;
  /** @type {object | undefined} */
  socket;

  /**
   * @param {Work} work @param {string | undefined} what
   * @param {number} from @param {number} ready When the request could have run again.
   * @param {number} until When it did.
   */
  constructor(work, what, from, ready, until) {
    this.work = work;
    this.what = what;
    this.from = from;
    this.ready = ready;
    this.until = until;
  }
}

/** @typedef {{ wait: Wait, from: number, until: number, stack?: AwaitStack, count: number }} Step */

/** @param {Wait} step @param {Wait} connection */
function isPartOf(step, connection) {
  if (step.kind !== 'connecting') return false;
  return step.socket && connection.socket
    ? step.socket === connection.socket
    : step.from >= connection.from;
}

/**
 * A library's timer can fire between a request's last await and its end.
 * @param {Wait[]} waits
 */
function lastThatMatters(waits) {
  const resumed = waits.findLastIndex(({ stack, what }) => stack || what !== 'timer');
  const stray =
    waits[resumed]?.stack && waits[waits.length - 1].until - waits[resumed].until < SHORT_GAP_MS;
  return stray ? resumed : waits.length - 1;
}

/** @param {Wait[]} waits In the order of their ends. @returns {Step[]} In time order. */
function criticalPath(waits) {
  /** @type {Step[]} */
  const path = [];
  let cursor = Infinity;
  /** The latest wait that had a stack. @type {Wait | undefined} */
  let awaited;

  /** @param {Wait} wait @param {number} from @param {number} count */
  function add(wait, from, count) {
    const until = Math.min(wait.until, cursor);
    if (wait.stack) awaited = wait;
    // A pool may hand its connection to a plain callback, so the first await is the call's on it.
    const next = path.at(-1);
    const forNext =
      wait.what?.startsWith('pool ') && next?.wait.kind && next.from - until < SHORT_GAP_MS;
    const inside = awaited && (wait.stack || until > awaited.awaitedAt);
    const stack = inside ? awaited?.stack : forNext ? next.stack : undefined;
    cursor = Math.min(from, until);
    path.push({ wait, from: cursor, until, stack, count });
  }

  /** An await may have lasted while nothing woke the request, as in a library's queue. @param {number} time */
  function fillBackTo(time) {
    const from = Math.max(awaited?.awaitedAt ?? Infinity, time);
    if (!awaited || cursor - from < SHORT_GAP_MS) return;
    const unseenStart = awaited.unseenAwait && from > time;
    add(
      Object.assign(new Wait(awaited.work, undefined, from, cursor, cursor), { unseenStart }),
      from,
      1,
    );
  }

  for (let i = lastThatMatters(waits); i >= 0; i--) {
    const wait = waits[i];
    if (wait.until > cursor + (wait.kind ? CALL_SLACK_MS : 0) || wait.from >= cursor) continue;
    fillBackTo(wait.until);
    let { count } = wait;
    for (let k = i - 1; wait.kind === 'connection' && waits[k]?.until > wait.from; k--) {
      if (!isPartOf(waits[k], wait) || waits[k].until > cursor) continue;
      add(wait, waits[k].until, count);
      add(waits[k], waits[k].from, waits[k].count);
      count = 0;
    }
    add(wait, wait.from, count);
  }
  fillBackTo(-Infinity);
  return path.reverse();
}

/** From when on the loop, and not what was waited for, held the request. @param {Step} step */
function readyAt({ wait, from, until }) {
  const ready = Math.min(Math.max(wait.ready, from), until);
  const delay = until - ready;
  const dominates = delay >= LEAST_DELAY_OF_SHORT_WAIT_MS && delay > 3 * (ready - from);
  return delay >= LEAST_DELAY_MS || dominates || wait.ready === wait.from ? ready : until;
}

/**
 * Adds up the waits at each place. V8 often gives the statement after an `await`, and in a loop that is another
 * one on the last round. So such places count as one for each function, at the longest wait's line.
 */
class Places {
  /** @type {Map<string, Place & { ms: number, longest: number }>} */
  #known = new Map();

  /** @param {Step} step @param {number} ms @returns {Place} */
  add({ wait: { what }, stack, count }, ms) {
    const { frames, site, near = false } = stack ?? {};
    const key = `${what}\n${frames}\n${near || site}`;
    const place = this.#known.get(key) ?? { what, frames, site, near, count: 0, ms: 0, longest: 0 };
    this.#known.set(key, place);
    place.count += count;
    place.ms += ms;
    if (ms > place.longest) Object.assign(place, { site, longest: ms });
    return place;
  }

  longestFirst() {
    return [...this.#known.values()].sort((a, b) => b.ms - a.ms);
  }
}

/**
 * @param {Wait[]} waits In the order of their ends. @param {number} since The request's start.
 * @returns {Story & { coarse: boolean }} Its places are longest first.
 */
function storyOf(waits, since) {
  const path = criticalPath(waits).filter(({ until }) => until > since);
  const places = new Places();
  /** @type {[from: number, ready: number, until: number, place?: Place][]} */
  const told = [];
  let waitedMs = 0;
  let end = since;
  path.forEach((step, i) => {
    const from = Math.max(step.from, end);
    if (step.wait.unseenStart && from > end) told.push([end, from, from]);
    const ready = Math.max(readyAt(step), from);
    const next = path[i + 1]?.from ?? Infinity;
    end = next - step.until < SHORT_GAP_MS ? next : step.until;
    told.push([from, ready < step.until ? ready : end, end, places.add(step, ready - from)]);
    waitedMs += ready - from;
  });

  const all = places.longestFirst();
  const kept = all.slice(0, MAX_PLACES);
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
    coarse: all.length > MAX_PLACES,
  };
}

module.exports = { LEAST_DELAY_OF_SHORT_WAIT_MS, Wait, storyOf };
