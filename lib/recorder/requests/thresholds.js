// How long is slow, for each label: `slowMs`, `slowMsByLabel`, and what 'auto' learns.

const { DEFAULT_SLOW_MS } = require('../options');

const LEAST_AUTO_MS = 100;
/** Far outside is this many times what nine in ten of the recent requests stayed under. */
const FAR = 3;
const RECENT = 32;
const ENOUGH = 5;
/** However gradually a route slows down, its normal grows by no more than this. */
const MOST_DRIFT = 1.5;

/** A route's recent times while it was well. */
class Habit {
  /** @type {number[]} */
  #recent = [];
  #count = 0;
  #bestHighMs = Infinity;
  #highMs = 0;
  typicalMs = 0;

  get isKnown() {
    return this.#count >= ENOUGH;
  }

  /** A slow request teaches nothing, or an incident that lasts would become the normal. @param {number} ms @param {boolean} slow */
  learn(ms, slow) {
    if (slow && this.isKnown) return;
    this.#recent[this.#count++ % RECENT] = ms;
    const sorted = this.#recent.toSorted((a, b) => a - b);
    const highMs = sorted[Math.floor((sorted.length - 1) * 0.9)];
    if (this.#count >= RECENT) this.#bestHighMs = Math.min(this.#bestHighMs, highMs);
    this.#highMs = Math.min(highMs, this.#bestHighMs * MOST_DRIFT);
    this.typicalMs = Math.min(sorted[sorted.length >> 1], this.#highMs);
  }

  get slowMs() {
    if (!this.isKnown) return DEFAULT_SLOW_MS;
    const far = Math.max(this.#highMs * FAR, LEAST_AUTO_MS);
    return this.typicalMs > DEFAULT_SLOW_MS ? far : Math.min(far, DEFAULT_SLOW_MS);
  }
}

class Thresholds {
  #slowMs;
  #byLabel;
  #routes;

  /** @param {Pick<import('../options').Settings, 'slowMs' | 'slowMsByLabel'>} settings @param {import('./routes').Routes} routes */
  constructor({ slowMs, slowMsByLabel = {} }, routes) {
    this.#slowMs = slowMs;
    this.#byLabel = new Map(Object.entries(slowMsByLabel));
    this.#routes = routes;
    const all = [slowMs === 'auto' ? LEAST_AUTO_MS : slowMs, ...this.#byLabel.values()];
    /** Nothing quicker is slow, unless the application says so of it. */
    this.leastMs = all.reduce(
      (/** @type {number} */ least, ms) => (ms === false ? least : Math.min(least, ms)),
      Infinity,
    );
  }

  /** @param {import('./work').Work} work @returns {number | false} */
  of(work) {
    if (work.slowMs !== undefined) return work.slowMs;
    const slowMs = work.defaultSlowMs(this.#slowMs);
    if (slowMs !== 'auto' && this.#byLabel.size === 0) return slowMs;
    const label = work.name();
    return (
      this.#byLabel.get(label) ??
      (slowMs === 'auto' ? (this.#routes.habitOf(label)?.slowMs ?? DEFAULT_SLOW_MS) : slowMs)
    );
  }

  /** @param {import('./work').Work} work @param {{ habit?: Habit } | undefined} totals Its label's. @param {number} ms @param {boolean} slow */
  learn(work, totals, ms, slow) {
    if (!totals || work.defaultSlowMs(this.#slowMs) !== 'auto') return;
    totals.habit ??= new Habit();
    totals.habit.learn(ms, slow);
  }
}

module.exports = { Habit, Thresholds };
