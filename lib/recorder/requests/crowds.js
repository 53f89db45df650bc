// The labels that have far more slow requests than will ever be written, as in an outage. A few of
// their requests are watched, and stand for the rest.

const WINDOW_MS = 5000;
/** So many slow requests of one label in a window make a crowd. */
const CROWD = 250;
/** How often one of a crowd is watched. */
const GAP_MS = 100;
const MAX_LABELS = 1000;

class Crowds {
  /** Slow requests in this window. @type {Map<string, number>} */
  #counts = new Map();
  /** When each crowd last had one watched. @type {Map<string, number>} */
  #watchedAt = new Map();
  #windowAt = 0;

  /** @param {string} label Of a slow request. @param {number} time */
  add(label, time) {
    this.#roll(time);
    const count = (this.#counts.get(label) ?? 0) + 1;
    if (count > 1 || this.#counts.size < MAX_LABELS) this.#counts.set(label, count);
    if (count === CROWD) this.#watchedAt.set(label, -Infinity);
  }

  /** Whether to watch it. @param {{ name(): string }} work Is named only while there is a crowd. @param {number} time */
  admits(work, time) {
    this.#roll(time);
    if (this.#watchedAt.size === 0) return true;
    const label = work.name();
    const last = this.#watchedAt.get(label);
    if (last === undefined) return true;
    if (time - last < GAP_MS) return false;
    this.#watchedAt.set(label, time);
    return true;
  }

  /** @param {{ name(): string }} work */
  has(work) {
    return this.#watchedAt.size > 0 && this.#watchedAt.has(work.name());
  }

  /** @param {number} time */
  #roll(time) {
    const windows = (time - this.#windowAt) / WINDOW_MS;
    if (windows < 1) return;
    for (const label of this.#watchedAt.keys())
      if ((this.#counts.get(label) ?? 0) < CROWD * windows) this.#watchedAt.delete(label);
    this.#counts.clear();
    this.#windowAt = time;
  }
}

module.exports = { Crowds };
