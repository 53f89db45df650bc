// How long a request may be open before it is old, which is when it starts to cost more.
//
// That is a sixteenth of the lowest threshold. But where many requests outlast that and still prove
// fast, old comes to mean older than those. All the other requests pay for the hooks that one sets
// off, so a busy server has the more patience.

const SHARE = 1 / 16;
/** With no attribution, old requests are looked at only to time an abort. */
const UNATTRIBUTED_SHARE = 1 / 4;
const LEAST_SWEEP_MS = 5;
const MOST_SWEEP_MS = 100;
const MOST_SHARE = 0.7;

/** On a quiet server, these balance at about 45 requests a second that were watched for nothing. */
const RISE = 1.005;
const FALL_PER_SECOND = 0.8;

/** With more traffic than this, the rise is quicker and the fall slower, until they balance at about one. */
const QUIET_PER_SECOND = 45;
const MOST_BUSY = 7;

class Patience {
  /** How often to look for old requests. */
  sweepMs = MOST_SWEEP_MS;
  oldMs = MOST_SWEEP_MS * 0.75;
  #lowestMs = Infinity;
  #fallenAt = 0;
  /** About how many requests began in the last second. */
  #recent = 0;
  #share;

  /** @param {boolean} attribute */
  constructor(attribute) {
    this.#share = attribute ? SHARE : UNATTRIBUTED_SHARE;
  }

  /** Returns whether sweeps must now come sooner. @param {number} slowMs A threshold in use. */
  expect(slowMs) {
    const before = this.sweepMs;
    this.#lowestMs = Math.min(this.#lowestMs, slowMs);
    this.sweepMs = Math.min(before, Math.max(slowMs * this.#share, LEAST_SWEEP_MS));
    this.#set(this.sweepMs < before ? 0 : this.oldMs);
    return this.sweepMs < before;
  }

  /** A request that was watched has proved fast. */
  rise() {
    this.#set(this.oldMs * RISE ** this.#busy);
  }

  /** @param {number} time @param {number} begun How many requests since the last time. */
  fall(time, begun) {
    const seconds = (time - this.#fallenAt) / 1000;
    this.#recent = this.#recent * Math.exp(-seconds) + begun;
    this.#set(this.oldMs * FALL_PER_SECOND ** (seconds / this.#busy));
    this.#fallenAt = time;
  }

  get #busy() {
    return Math.min(Math.max(this.#recent / QUIET_PER_SECOND, 1), MOST_BUSY);
  }

  /** @param {number} ms */
  #set(ms) {
    this.oldMs = Math.max(Math.min(ms, this.#lowestMs * MOST_SHARE), this.sweepMs * 0.75);
  }
}

module.exports = { MOST_SWEEP_MS, Patience };
