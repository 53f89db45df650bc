// What is normal for each label: the running totals of a header's `route`.
//
// Working out a label costs more than all else that is done for a fast request, so those are
// sampled. Paths are sorted into shapes by a cheap hash, and each shape is sampled more thinly as it
// proves common. A rare route beside a busy one is thus still counted in full.

const { Request } = require('./request');

const SHAPES = 1024;
/** A shape's stride grows by one for each this many requests. */
const THINNING = 400;
const LONGEST_STRIDE = 254;

// Lengths are counted in buckets that are 6% apart, from 10 µs to about ten minutes.
const BUCKETS = 308;
const LEAST_MS = 0.01;
const BUCKETS_PER_E = 1 / Math.log(1.06);

/** About what one label's totals take. */
const LABEL_BYTES = 1600;

/** A hash of the path, without the segments that have a digit. @param {string} target */
function shapeOf(target) {
  let before = 0;
  let hash = 0;
  let isId = false;
  for (let i = 0; i < target.length && i < 100; i++) {
    const code = target.charCodeAt(i);
    if (code === 0x3f) break;
    if (code === 0x2f) {
      before = hash = ((isId ? before : hash) * 31 + 1) & 0xffffff;
      isId = false;
    } else {
      isId ||= code >= 0x30 && code <= 0x39;
      hash = (hash * 31 + code) & 0xffffff;
    }
  }
  return isId ? before : hash;
}

class Totals {
  requests = 0;
  slow = 0;
  slowMs = 0;
  lengths = new Uint32Array(BUCKETS);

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
  /** @type {Map<string, Totals>} */
  #totals = new Map();
  #maxLabels;
  /** By shape: how many requests have been seen, how many the next sample is of, and is still to wait for. */
  #seen = new Uint32Array(SHAPES);
  #strides = new Uint8Array(SHAPES).fill(1);
  #countdowns = new Uint8Array(SHAPES).fill(1);
  /** Math.random() would use up numbers that a seeded application counts on. */
  #seed = 1;

  /** @param {number} maxBytes */
  constructor(maxBytes) {
    this.#maxLabels = Math.floor(maxBytes / LABEL_BYTES);
  }

  /** How many fast requests this one is to be counted as, which for most is 0. @param {import('./work').Work} work */
  weigh(work) {
    if (work.label !== undefined || !(work instanceof Request)) return 1;
    const shape = (shapeOf(work.target) + work.method.length * 97) & (SHAPES - 1);
    if (--this.#countdowns[shape] > 0) return 0;
    const weight = this.#strides[shape];
    this.#seen[shape] = Math.min(this.#seen[shape] + weight, THINNING * LONGEST_STRIDE);
    // A fixed stride could fall in step with traffic that repeats.
    this.#seed = (this.#seed * 48271) % 0x7fffffff;
    const stride = 1 + (this.#seed % (1 + Math.floor(this.#seen[shape] / THINNING)));
    this.#strides[shape] = this.#countdowns[shape] = stride;
    return weight;
  }

  /** @param {string} label @param {number} ms @param {number} weight @param {boolean} slow */
  add(label, ms, weight, slow) {
    const totals = this.#totals.get(label) ?? this.#admit(label, slow);
    if (!totals) return;
    totals.requests += weight;
    const bucket = Math.floor(Math.log(Math.max(ms / LEAST_MS, 1)) * BUCKETS_PER_E);
    totals.lengths[Math.min(bucket, BUCKETS - 1)] += weight;
    if (!slow) return;
    totals.slow++;
    totals.slowMs += Math.round(ms);
  }

  /** @param {string} label @returns {import('../../index').Route | undefined} */
  of(label) {
    const totals = this.#totals.get(label);
    if (!totals) return undefined;
    const { requests, slow, slowMs } = totals;
    return { requests, slow, slowMs, typicalMs: Number(totals.median().toPrecision(3)) };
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
