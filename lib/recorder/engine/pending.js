// The jobs that JavaScript waits for. One timer keeps the process alive for them, and gives up on
// those that take too long.

const realClock = require('../clock');

const TICK_MS = 50;

/** While the loop is blocked no record can be cut or reported, so a late tick counts only this much. */
const LONGEST_TICK_MS = 200;

/** @typedef {{ error?: string, header?: string, record?: string }} Result */

class Pending {
  /** In the order of their deadlines. @type {Map<number, { deadline: number, settle: (result: Result) => void }>} */
  #waiting = new Map();
  #lastTicket = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #patienceMs;
  #clock;
  /** The time that deadlines are on, as of the last tick. */
  #waited = 0;
  #tickedAt = 0;

  /** @param {number} patienceMs @param {Pick<typeof realClock, 'now' | 'setTimeout' | 'clearTimeout'>} [clock] */
  constructor(patienceMs, clock = realClock) {
    this.#patienceMs = patienceMs;
    this.#clock = clock;
  }

  /** Returns a ticket. @param {(result: Result) => void} settle */
  add(settle) {
    const ticket = (this.#lastTicket % 0x3fffffff) + 1;
    this.#lastTicket = ticket;
    if (!this.#timer) this.#tickSoon();
    this.#waiting.set(ticket, { deadline: this.#time() + this.#patienceMs + TICK_MS, settle });
    return ticket;
  }

  /** @param {number} ticket @param {Result} result */
  settle(ticket, result) {
    const entry = this.#waiting.get(ticket);
    this.#waiting.delete(ticket);
    if (this.#waiting.size === 0) {
      this.#clock.clearTimeout(this.#timer);
      this.#timer = undefined;
    }
    entry?.settle(result);
  }

  /** Gives up on all whose deadline is not after `time`. @param {number} time */
  expire(time) {
    for (const [ticket, { deadline }] of this.#waiting) {
      if (deadline > time) return;
      this.settle(ticket, { error: 'timeout' });
    }
  }

  #time() {
    return this.#waited + Math.min(this.#clock.now() - this.#tickedAt, LONGEST_TICK_MS);
  }

  #tickSoon() {
    this.#tickedAt = this.#clock.now();
    this.#timer = this.#clock.setTimeout(() => {
      this.#waited = this.#time();
      this.#tickSoon();
      this.expire(this.#waited);
    }, TICK_MS);
  }
}

module.exports = { Pending };
