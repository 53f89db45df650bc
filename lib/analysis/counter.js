// Counts each slow request of a log once, and finds each label's traffic, whatever the order of the
// records.

const { requestsOf } = require('./requests');
const { splitId } = require('../format/ids');

/** @import { Header, Route } from '../index' */
/** @import { Batch } from './requests' */

/** A label's traffic is a guess if more of its slow requests than this are in no running totals. */
const MOST_WITHOUT_TOTALS = 0.1;

/** One label in one run. */
class Series {
  /** Its slow requests so far. */
  counted = 0;
  /** Those of them that were rate-limited. */
  limited = 0;
  /** Its earliest running totals. @type {Route | undefined} */
  first;
  /** And its latest. @type {Route | undefined} */
  last;

  /** @param {string} label */
  constructor(label) {
    this.label = label;
  }

  /** @param {Route} route */
  see(route) {
    if (!this.first || route.slow < this.first.slow) this.first = route;
    if (!this.last || route.slow > this.last.slow || route.requests > this.last.requests) {
      this.last = route;
    }
  }

  /**
   * How many requests, fast ones too, the counted ones are out of, and how many of the counted came
   * after the latest totals.
   */
  traffic() {
    const { first, last, counted } = this;
    if (!first || !last) return { requests: 0, withoutTotals: counted };
    // Slow requests that are missing were from before the log, and so was that part of the traffic.
    const missing = Math.max(0, last.slow - counted);
    const earlier = missing > 0 ? first.requests * Math.min(1, missing / first.slow) : 0;
    // Rate-limited ones after the totals are taken to be the same share of traffic as before.
    const withoutTotals = Math.max(0, counted - last.slow);
    const later = (last.requests * Math.min(withoutTotals, this.limited)) / (last.slow || 1);
    return { requests: Math.round(last.requests - earlier + later), withoutTotals };
  }
}

/**
 * @template T
 * @typedef {object} Run What one `start()` wrote.
 * @property {T[]} targets By the number in a record's id, for `like`.
 * @property {Map<string, Series>} labels
 */

/**
 * Give it each record with a target, such as that record's problem. It hands every batch of slow
 * requests back with the target that it belongs to, at once or in finish().
 * @template T
 */
class RequestCounter {
  /** Whether some counts or lengths are not exact. */
  estimated = false;

  /** @type {Map<string, Run<T>>} */
  #runs = new Map();
  /** @type {Series[]} */
  #allSeries = [];
  /** Batches that are like a record that has not been seen yet. @type {{ batch: Batch, at: number }[]} */
  #unplaced = [];
  /** @type {Map<string, number>} */
  #traffic = new Map();
  /** @type {Set<string>} */
  #guessed = new Set();
  #onBatch;
  #gaps;

  /**
   * @param {(batch: Batch, target: T | undefined, at: number) => void} onBatch `target` is undefined
   *   for rate-limited requests of no known cause. `at` is the start of the record that counts them.
   * @param {{ gaps?: boolean }} [options] `gaps`: a filter leaves out some of a label's records in
   *   the middle of a run, so that its totals say nothing about the others, nor its traffic.
   *   Rate-limited requests then count only if they are like a record that it lets through.
   */
  constructor(onBatch, { gaps = false } = {}) {
    this.#onBatch = onBatch;
    this.#gaps = gaps;
  }

  /** @param {Header} header @param {T} target */
  add(header, target) {
    const { run: name, number } = splitId(header.id);
    const { route, label, folded } = header;
    const batches = requestsOf(header);
    const at = Date.parse(header.start);
    // A slow record with no `folded` is from a release that had no exact counts, and no totals.
    const run = this.#run(header.trigger === 'slow' && !folded && !route ? '' : name);
    this.estimated ||= batches.some(
      ({ estimated, relation }) => estimated || relation === 'overlap',
    );
    if (route && label !== undefined) this.#series(run, label).see(route);
    if (folded && number > 0) run.targets[number] = target;
    for (const batch of batches) this.#count(run, batch, target, at);
  }

  /** Call it once, after the last record. */
  finish() {
    for (const { batch, at } of this.#unplaced.splice(0)) {
      const target = this.#targetLike(batch);
      if (target !== undefined || !this.#gaps) this.#onBatch(batch, target, at);
    }

    /** @type {Map<string, { traffic: number, counted: number, withoutTotals: number }>} */
    const labels = new Map();
    for (const series of this.#allSeries) {
      const sums = labels.get(series.label) ?? { traffic: 0, counted: 0, withoutTotals: 0 };
      const { requests, withoutTotals } = series.traffic();
      sums.traffic += requests;
      sums.counted += series.counted;
      sums.withoutTotals += withoutTotals;
      labels.set(series.label, sums);
    }
    for (const [label, { traffic, counted, withoutTotals }] of labels) {
      if (traffic > 0 && !this.#gaps) this.#traffic.set(label, Math.max(traffic, counted));
      if (withoutTotals > counted * MOST_WITHOUT_TOTALS) this.#guessed.add(label);
    }
  }

  /**
   * After finish(): each label's requests, fast ones too, up to its last record in each run. A label
   * is absent where `route` does not tell.
   * @returns {ReadonlyMap<string, number>}
   */
  get traffic() {
    return this.#traffic;
  }

  /** Likewise for one label, but only if it is sure enough to be shown. @param {string} label */
  knownTraffic(label) {
    return this.#guessed.has(label) ? undefined : this.#traffic.get(label);
  }

  /** @param {Run<T>} run @param {Batch} batch @param {T} target @param {number} at */
  #count(run, batch, target, at) {
    const series = this.#series(run, batch.label);
    series.counted += batch.requests;
    if (batch.relation === 'limit') series.limited += batch.requests;
    const owner = batch.relation === 'limit' ? this.#targetLike(batch) : target;
    if (owner === undefined && batch.like !== undefined) {
      const { label, requests, ms, relation, like } = batch;
      this.#unplaced.push({ batch: { label, requests, ms, relation, like }, at });
    } else if (owner !== undefined || !this.#gaps) {
      this.#onBatch(batch, owner, at);
    }
  }

  /** @param {Batch} batch */
  #targetLike({ like = '' }) {
    const { run: name, number } = splitId(like);
    return this.#runs.get(name)?.targets[number];
  }

  /** @param {string} name */
  #run(name) {
    const run = this.#runs.get(name) ?? { targets: [], labels: new Map() };
    this.#runs.set(name, run);
    return run;
  }

  /** @param {Run<T>} run @param {string} label */
  #series(run, label) {
    let series = run.labels.get(label);
    if (!series) {
      series = new Series(label);
      this.#allSeries.push(series);
      run.labels.set(label, series);
    }
    return series;
  }
}

module.exports = { RequestCounter };
