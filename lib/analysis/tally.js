// One problem, while a log is being read.

const { Places } = require('./places');
const { TimeChart } = require('./time-chart');

/** @import { Judged } from './judge' */

const MOST_CALLERS = 20;

/** A route is routine if this share of its requests are slow, and the longest is within this of the shortest. */
const ALWAYS = 0.8;
const ABOUT = 1.5;
const ENOUGH = 3;

/** Whether a finished request looks like a long poll. @param {Judged} record */
function mayBeRoutine({ header: { route, http }, cause, place }) {
  const unnamed = place ? !place.what || place.what === 'timer' : cause === 'idle';
  return (
    unnamed &&
    Boolean(route && route.slow >= route.requests * ALWAYS) &&
    (http?.status ?? 200) < 400
  );
}

class Tally {
  records = 0;
  requests = 0;
  /** Those of them whose cause is an estimate. */
  estimated = 0;
  /** Those that were open when a process was stopped. */
  open = 0;
  waitedMs = 0;
  /** What its requests waited at least, where they may never have ended to be counted. */
  leastMs = 0;
  first = Infinity;
  last = -Infinity;
  /** @type {'death' | 'memory' | 'hang' | undefined} */
  gravity;
  /** @type {string | undefined} */
  subject;
  /** @type {{ id: string, file?: string, verdict?: string, rank: number, ms: number }} */
  example = { id: '', rank: -1, ms: 0 };
  /** @type {Map<string, { label: string, requests: number, waitedMs: number, normalMs?: number }>} */
  routes = new Map();
  /** @type {Map<string, number>} */
  callers = new Map();
  places = new Places();
  chart = new TimeChart();
  /** Of its requests that finished. The longest is Infinity once one is unlike a long poll. */
  #shortestMs = Infinity;
  #longestMs = 0;

  /** @param {string} key @param {{ cause: string, culprit: string }} verdict */
  constructor(key, { cause, culprit }) {
    this.keys = [key];
    this.cause = cause;
    this.culprit = culprit;
  }

  /** @returns {import('./problems').Problem['kind']} */
  get kind() {
    const steady = this.#longestMs > 0 && this.#longestMs <= this.#shortestMs * ABOUT;
    return this.gravity ?? (steady && this.requests >= ENOUGH ? 'routine' : 'slow');
  }

  /** @param {Judged & { file?: string }} record */
  add(record) {
    const { header, caller, subject } = record;
    const { trigger, fatal, ms, afterMs = 0, http } = header;
    this.records++;
    this.subject ??= subject;
    this.places.add(header);
    this.offerExample(record);
    if (trigger === 'crash' || (trigger === 'memory' && fatal)) this.gravity = 'death';
    else if (trigger === 'memory' || trigger === 'hang') this.gravity ??= trigger;
    if (caller && (this.callers.has(caller) || this.callers.size < MOST_CALLERS))
      this.callers.set(caller, (this.callers.get(caller) ?? 0) + ms);
    if (trigger !== 'slow' || http?.open || http?.aborted) return;
    this.#shortestMs = Math.min(this.#shortestMs, ms + afterMs);
    this.#longestMs = mayBeRoutine(record) ? Math.max(this.#longestMs, ms + afterMs) : Infinity;
  }

  /** @param {number} at @param {number} ms */
  see(at, ms) {
    this.first = Math.min(this.first, at);
    this.last = Math.max(this.last, at);
    // An event of no length, such as a crash, still shows in the chart.
    this.chart.add(at, Math.max(ms, Number.EPSILON));
  }

  /** @param {Pick<Judged, 'header' | 'verdict' | 'place'> & { file?: string }} record */
  offerExample({ header: { id, trigger, ms, clipped, holders }, file, verdict, place }) {
    const rank =
      (trigger === 'slow' ? 8 : 0) +
      (clipped ? 0 : 4) +
      (place?.site ? 2 : 0) +
      (holders?.[0]?.site ? 1 : 0);
    if ((rank - this.example.rank || ms - this.example.ms) > 0)
      this.example = { id, file, verdict, rank, ms };
  }
}

module.exports = { Tally };
