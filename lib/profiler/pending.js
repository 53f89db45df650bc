// The jobs that JavaScript waits for. One timer keeps the process alive for them, and gives up on
// those that take too long.

const realClock = require('./clock');

/** Leaves time to stop and exit within 2 s. */
const PATIENCE_MS = 1900;

/** A timer this late means that the loop was blocked, and then no record could be cut either. */
const LATE_MS = 100;

/** @typedef {{ error?: string, header?: string, record?: string }} Result */

class Pending {
  /** In the order of their deadlines. @type {Map<number, { deadline: number, settle: (result: Result) => void }>} */
  #waiting = new Map();
  #lastTicket = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #clock;
  #graceMs;

  /**
   * @param {number} graceMs How long it takes to cut a record.
   * @param {Pick<typeof realClock, 'now' | 'setTimeout' | 'clearTimeout'>} [clock]
   */
  constructor(graceMs, clock = realClock) {
    this.#graceMs = graceMs;
    this.#clock = clock;
  }

  /** Returns a ticket. @param {(result: Result) => void} settle */
  add(settle) {
    const ticket = (this.#lastTicket % 0x3fffffff) + 1;
    this.#lastTicket = ticket;
    this.#waiting.set(ticket, { deadline: this.#clock.now() + PATIENCE_MS, settle });
    if (!this.#timer) this.#expireIn(PATIENCE_MS, true);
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
      if (deadline > time) return deadline;
      this.settle(ticket, { error: 'timeout' });
    }
  }

  /** @param {number} ms @param {boolean} forgiving */
  #expireIn(ms, forgiving) {
    const due = this.#clock.now() + ms;
    this.#clock.clearTimeout(this.#timer);
    this.#timer = this.#clock.setTimeout(() => {
      const time = this.#clock.now();
      if (forgiving && time - due > LATE_MS) return this.#expireIn(this.#graceMs, false);
      const next = this.expire(Math.max(time, due));
      if (next !== undefined) this.#expireIn(next - time, true);
    }, ms);
  }
}

module.exports = { Pending };
