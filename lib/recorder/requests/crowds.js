// The labels that have far more slow requests than will ever be written, as in an outage. A few of
// their requests are watched, in rounds, and stand for the rest.

const WINDOW_MS = 5000;
/** So many slow requests of one label in a window make a crowd. */
const CROWD = 250;
const MAX_LABELS = 1000;

/** A round watches so many, this far apart. It is well within the time for which a cause is lent. */
const ROUND_MS = 4000;
const PER_ROUND = 10;
const GAP_MS = 100;

class Crowd {
  #roundAt = -Infinity;
  #nextAt = -Infinity;
  #left = 0;

  /** Whether to watch one more. @param {number} time */
  admits(time) {
    if (time - this.#roundAt >= ROUND_MS) {
      this.#roundAt = time;
      this.#left = PER_ROUND;
    }
    if (this.#left === 0 || time < this.#nextAt) return false;
    this.#left--;
    this.#nextAt = time + GAP_MS;
    return true;
  }

  /** One has told what holds them. */
  endRound() {
    this.#left = 0;
  }
}

class Crowds {
  /** Slow requests in this window. @type {Map<string, number>} */
  #counts = new Map();
  /** @type {Map<string, Crowd>} */
  #crowds = new Map();
  #windowAt = 0;

  /** @param {string} label Of a slow request. @param {number} time */
  add(label, time) {
    this.#roll(time);
    const count = (this.#counts.get(label) ?? 0) + 1;
    if (count > 1 || this.#counts.size < MAX_LABELS) this.#counts.set(label, count);
    if (count === CROWD && !this.#crowds.has(label)) this.#crowds.set(label, new Crowd());
  }

  /** @param {{ name(): string }} work Is named only while there is a crowd. @param {number} time */
  of(work, time) {
    this.#roll(time);
    return this.#crowds.size > 0 ? this.#crowds.get(work.name()) : undefined;
  }

  /** @param {number} time */
  #roll(time) {
    const windows = (time - this.#windowAt) / WINDOW_MS;
    if (windows < 1) return;
    for (const label of this.#crowds.keys())
      if ((this.#counts.get(label) ?? 0) < CROWD * windows) this.#crowds.delete(label);
    this.#counts.clear();
    this.#windowAt = time;
  }
}

module.exports = { Crowd, Crowds };
