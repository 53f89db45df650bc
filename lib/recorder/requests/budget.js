// A share of the thread's time that may be spent, and saved up to a limit.

const RATIONED_MS = 60_000;
const RATION = 1 / 16;

class Budget {
  #share;
  #most;
  #left;
  #countedAt = 0;
  #rationedUntil = 0;
  #reserveMs = 0;

  /** @param {number} share Of each millisecond. @param {number} mostMs */
  constructor(share, mostMs) {
    this.#share = share;
    this.#most = this.#left = mostMs;
  }

  /** How much of the limit is there, from 1 down. Below 0 it is overspent. @param {number} time */
  level(time) {
    const ms = time - this.#countedAt;
    const rationedMs = Math.min(Math.max(this.#rationedUntil - this.#countedAt, 0), ms);
    const earned = rationedMs * this.#share;
    const reserved = Math.min(Math.max(this.#reserveMs - this.#left, 0), earned);
    this.#left += reserved + (earned - reserved) * RATION + (ms - rationedMs) * this.#share;
    this.#left = Math.min(this.#left, this.#most);
    this.#countedAt = time;
    return this.#left / this.#most;
  }

  /**
   * For a demand that is many times the share. Meeting a small part of it would cost the whole share and
   * explain little, so for a minute only the reserve is earned back in full.
   * @param {number} reserve A level. @param {number} time
   */
  ration(reserve, time) {
    this.level(time);
    this.#reserveMs = reserve * this.#most;
    this.#rationedUntil = time + RATIONED_MS;
  }

  /** A debt is cut short, so that one burst does not blind the minutes after it. @param {number} ms */
  spend(ms) {
    this.#left = Math.max(this.#left - ms, -this.#most);
  }
}

module.exports = { Budget };
