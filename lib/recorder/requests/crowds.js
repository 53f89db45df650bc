// The labels that have far more slow requests than will ever be written, as in an outage. A few of
// their requests are watched, in rounds, and stand for the rest.

const WINDOW_MS = 5000;
/** So many slow requests of one label in a window make a crowd. */
const CROWD = 250;
const MAX_LABELS = 1000;

/** Well within the time for which incidents.js lends a label's cause to its other requests. */
const ROUND_MS = 4000;
const GAP_MS = 100;

/** Watches one of a crowd now and then, until one has told what holds them. */
class Round {
  #nextAt = -Infinity;

  /** @param {number} since */
  constructor(since) {
    this.since = since;
  }

  /** Whether to watch one more. @param {number} time */
  admits(time) {
    if (time < this.#nextAt) return false;
    this.#nextAt = time + GAP_MS;
    return true;
  }

  end() {
    this.#nextAt = Infinity;
  }
}

class Crowds {
  /** Slow requests in this window. @type {Map<string, number>} */
  #counts = new Map();
  /** The latest of each crowd. @type {Map<string, Round>} */
  #rounds = new Map();
  #windowAt = 0;

  /** @param {string} label Of a slow request. @param {number} time */
  add(label, time) {
    this.#roll(time);
    const count = (this.#counts.get(label) ?? 0) + 1;
    if (count > 1 || this.#counts.size < MAX_LABELS) this.#counts.set(label, count);
    if (count === CROWD && !this.#rounds.has(label)) this.#rounds.set(label, new Round(time));
  }

  /** If it is one of a crowd. @param {{ name(): string }} work Is named only while there is one. @param {number} time */
  roundOf(work, time) {
    this.#roll(time);
    if (this.#rounds.size === 0) return undefined;
    const label = work.name();
    const last = this.#rounds.get(label);
    if (last && time - last.since >= ROUND_MS) this.#rounds.set(label, new Round(time));
    return this.#rounds.get(label);
  }

  /** @param {number} time */
  #roll(time) {
    const windows = (time - this.#windowAt) / WINDOW_MS;
    if (windows < 1) return;
    for (const label of this.#rounds.keys())
      if ((this.#counts.get(label) ?? 0) < CROWD * windows) this.#rounds.delete(label);
    this.#counts.clear();
    this.#windowAt = time;
  }
}

module.exports = { Crowds, Round };
