// The limit on records per minute, for one kind of trigger.

const MINUTE_MS = 60_000;

class RateLimit {
  /** What was let through in the last minute, oldest first. @type {{ time: number, cause?: string }[]} */
  #recent = [];
  /** How many of those each cause has. @type {Map<string | undefined, number>} */
  #counts = new Map();
  #limit;
  #sharedLimit;

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
    // The last fifth is kept for causes that have had no record, so that a noisy one hides no other.
    this.#sharedLimit = Math.max(limit - Math.ceil(limit / 5), 1);
  }

  /** Whether a record may be written now. If so, it is counted. @param {number} time @param {string} [cause] */
  take(time, cause) {
    while (this.#recent.length > 0 && time - this.#recent[0].time >= MINUTE_MS) {
      const { cause: old } = this.#recent[0];
      const left = (this.#counts.get(old) ?? 1) - 1;
      this.#recent.shift();
      if (left > 0) this.#counts.set(old, left);
      else this.#counts.delete(old);
    }
    const count = this.#counts.get(cause) ?? 0;
    const repeat = cause !== undefined && count > 0;
    if (this.#recent.length >= (repeat ? this.#sharedLimit : this.#limit)) return false;
    this.#recent.push({ time, cause });
    this.#counts.set(cause, count + 1);
    return true;
  }
}

module.exports = { RateLimit };
