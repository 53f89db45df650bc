// The share of the thread's time that stack traces and the promise hook may take, saved up to a limit.

const SHARE = 0.002;
const MOST_MS = 200;

/** This much is kept for requests that are about to be slow. */
const RESERVE_MS = MOST_MS / 2;

class Budget {
  #leftMs = MOST_MS;
  #countedAt = 0;

  /** @param {number} time @param {boolean} isNeeded If not, it is wanted only on the off chance. */
  allows(time, isNeeded) {
    this.#leftMs = Math.min(this.#leftMs + Math.max(time - this.#countedAt, 0) * SHARE, MOST_MS);
    this.#countedAt = Math.max(time, this.#countedAt);
    return this.#leftMs > (isNeeded ? 0 : RESERVE_MS);
  }

  /** @param {number} ms */
  spend(ms) {
    this.#leftMs -= ms;
  }
}

module.exports = { Budget };
