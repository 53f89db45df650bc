// Dates profiles so that Pyroscope keeps them.

const { createHash } = require('node:crypto');

const MINUTE_MS = 60_000;
/** By default Pyroscope takes a profile that is dated from an hour ago to ten minutes ahead. */
const MAX_AGE_MS = 60 * MINUTE_MS;
const MAX_LEAD_MS = 10 * MINUTE_MS;
/** For the time on the way, and for clocks that differ. */
const MARGIN_MS = 5 * MINUTE_MS;
const MAX_REMEMBERED = 100_000;

/**
 * What a server with the default limits will make of a date.
 * @param {number} at @param {number} now
 * @returns {'inside' | 'outside' | 'borderline'}
 */
function outlookOf(at, now) {
  const excess = Math.max(now - at - MAX_AGE_MS, at - now - MAX_LEAD_MS);
  if (Math.abs(excess) < MARGIN_MS) return 'borderline';
  return excess < 0 ? 'inside' : 'outside';
}

/** A window's start, or its end if only that is sure to be young enough. @param {import('../../../index').Header} header @param {number} now */
function dateOf({ start, ms }, now) {
  const from = Date.parse(start);
  const until = from + Math.floor(ms);
  const startsTooEarly = now - from > MAX_AGE_MS - MARGIN_MS;
  return startsTooEarly && now - until < MAX_AGE_MS ? until : from;
}

/** Of the profiles that have the same labels and millisecond, Pyroscope keeps one. */
class Timestamps {
  /** Oldest first. @type {Set<string>} */
  #taken = new Set();

  /** @param {string[]} stamps That an earlier run took. */
  remember(stamps) {
    for (const stamp of stamps) this.#taken.add(stamp);
    for (const oldest of this.#taken.size > MAX_REMEMBERED ? this.#taken : []) {
      this.#taken.delete(oldest);
      if (this.#taken.size <= MAX_REMEMBERED / 2) break;
    }
  }

  /** The first millisecond from `wanted` on that is free for these labels. @param {object[]} labels @param {number} wanted */
  take(labels, wanted) {
    const series = createHash('sha256').update(JSON.stringify(labels)).digest('hex').slice(0, 12);
    let at = wanted;
    while (this.#taken.has(`${series}@${at}`)) at++;
    const stamp = `${series}@${at}`;
    this.remember([stamp]);
    return { at, stamp };
  }
}

module.exports = { Timestamps, dateOf, outlookOf };
