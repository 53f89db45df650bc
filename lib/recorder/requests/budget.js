// A share of the thread's time that may be spent, and saved up to a limit.

class Budget {
  #share;
  #most;
  #left;
  #countedAt = 0;

  /** @param {number} share Of each millisecond. @param {number} mostMs */
  constructor(share, mostMs) {
    this.#share = share;
    this.#most = this.#left = mostMs;
  }

  /** How much of the limit is there, from 1 down. Below 0 it is overspent. @param {number} time */
  level(time) {
    this.#left = Math.min(this.#left + (time - this.#countedAt) * this.#share, this.#most);
    this.#countedAt = time;
    return this.#left / this.#most;
  }

  /** A debt is cut short, so that one burst does not blind the minutes after it. @param {number} ms */
  spend(ms) {
    this.#left = Math.max(this.#left - ms, -this.#most);
  }
}

module.exports = { Budget };
