// What is normal for each label: the running totals of a header's `route`.
//
// Working out a label costs more than all else that is done for a fast request, so those are
// sampled, at whatever stride keeps that cost to a small share of the time.

const SHARE = 0.0005;
/** The stride is set anew each time that this much has been spent. */
const ROUND_MS = 2;
/** Cold code is slow, and a quiet server should be counted exactly. */
const FREE_SAMPLES = 200;

// Lengths are counted in buckets that are 6% apart, from 10 µs to about ten minutes.
const BUCKETS = 308;
const LEAST_MS = 0.01;
const BUCKETS_PER_E = 1 / Math.log(1.06);

/** About what one label's totals take, with what thresholds.js keeps. */
const LABEL_BYTES = 1600;

class Totals {
  requests = 0;
  slow = 0;
  slowMs = 0;
  lengths = new Uint32Array(BUCKETS);
  /** @type {import('./thresholds').Habit | undefined} */
  habit;

  median() {
    let below = this.lengths.reduce((sum, count) => sum + count) / 2;
    const bucket = this.lengths.findIndex((count) => {
      below -= count;
      return below <= 0;
    });
    return LEAST_MS * Math.exp((bucket + 0.5) / BUCKETS_PER_E);
  }
}

class Routes {
  /** How many requests are still to end before the next sample. Whoever ends one counts it down. */
  countdown = 1;

  /** @type {Map<string, Totals>} */
  #totals = new Map();
  #maxLabels;
  /** How many the next sample stands for, and does on average. */
  #weight = 1;
  #stride = 1;
  #samples = 0;
  #spentMs = 0;
  #roundAt = 0;
  /** Math.random() would use up numbers that a seeded application counts on. */
  #seed = 1;

  /** @param {number} maxBytes */
  constructor(maxBytes) {
    this.#maxLabels = Math.floor(maxBytes / LABEL_BYTES);
  }

  /** When the countdown has run out: how many fast requests this one is to be counted as. */
  takeSample() {
    const weight = this.#weight;
    // A fixed stride could fall in step with traffic that repeats.
    this.#seed = (this.#seed * 48271) % 0x7fffffff;
    this.countdown = this.#weight = 1 + (this.#seed % Math.round(2 * this.#stride - 1));
    return weight;
  }

  /** @param {number} ms What a sample took. @param {number} time */
  pay(ms, time) {
    if (++this.#samples <= FREE_SAMPLES) this.#roundAt = time;
    else this.#spentMs += Math.min(ms, ROUND_MS / 10);
    const earnedMs = (time - this.#roundAt) * SHARE;
    if (this.#spentMs < ROUND_MS && earnedMs < ROUND_MS) return;
    this.#stride = Math.max(this.#stride * Math.min(this.#spentMs / earnedMs, 16), 1);
    this.#spentMs = 0;
    this.#roundAt = time;
  }

  /** @param {string} label @param {number} ms @param {number} weight @param {boolean} slow */
  add(label, ms, weight, slow) {
    const totals = this.#totals.get(label) ?? this.#admit(label, slow);
    if (!totals) return undefined;
    totals.requests += weight;
    const bucket = Math.floor(Math.log(Math.max(ms / LEAST_MS, 1)) * BUCKETS_PER_E);
    totals.lengths[Math.min(bucket, BUCKETS - 1)] += weight;
    if (slow) {
      totals.slow += weight;
      totals.slowMs += Math.round(ms);
    }
    return totals;
  }

  /** @param {string} label */
  habitOf(label) {
    return this.#totals.get(label)?.habit;
  }

  /** @param {string} label @returns {import('../../index').Route | undefined} */
  of(label) {
    const totals = this.#totals.get(label);
    if (!totals) return undefined;
    const { requests, slow, slowMs, habit } = totals;
    const round = (/** @type {number} */ ms) => Number(ms.toPrecision(3));
    const normalMs = habit?.isKnown ? round(habit.typicalMs) : undefined;
    return { requests, slow, slowMs, typicalMs: round(totals.median()), normalMs };
  }

  /** The last quarter of the room is for labels that have been slow. @param {string} label @param {boolean} slow */
  #admit(label, slow) {
    if (this.#totals.size >= this.#maxLabels * (slow ? 1 : 0.75)) return undefined;
    const totals = new Totals();
    this.#totals.set(label, totals);
    return totals;
  }
}

module.exports = { Routes };
