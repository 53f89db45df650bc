// One problem, while a log is being read.

const { Places } = require('./places');
const { Routine } = require('./routine');
const { TimeChart } = require('./time-chart');

/** @import { Judged } from './judge' */

const MOST_CALLERS = 20;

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
  /** Who held its requests up, by the time that each did. @type {Map<string, { blocker: NonNullable<Judged['blocker']>, ms: number }>} */
  blockers = new Map();
  /** What its own records waited for. @type {string | undefined} */
  what;
  /** Some of its records are of requests that had ended. */
  hasEnded = false;
  /** The routes of the problems that were filed under this one. @type {import('./problems').Route[]} */
  heldUp = [];
  #routine = new Routine();

  /** @param {string} key @param {{ cause: string, culprit: string }} verdict */
  constructor(key, { cause, culprit }) {
    this.keys = [key];
    this.cause = cause;
    this.culprit = culprit;
  }

  /** @returns {import('./problems').Problem['kind']} */
  get kind() {
    return this.gravity ?? (this.heldUp.length === 0 && this.#routine.isSo ? 'routine' : 'slow');
  }

  /** @param {Judged & { file?: string }} record */
  add(record) {
    const { header, caller, subject, blocker, place } = record;
    const { trigger, fatal, ms, http, open } = header;
    this.what ??= place?.what;
    this.hasEnded ||= !(open || http?.open);
    this.records++;
    this.subject ??= subject;
    this.places.add(header);
    this.offerExample(record);
    if (trigger === 'crash' || (trigger === 'memory' && fatal)) this.gravity = 'death';
    else if (trigger === 'memory' || trigger === 'hang') this.gravity ??= trigger;
    if (caller && (this.callers.has(caller) || this.callers.size < MOST_CALLERS))
      this.callers.set(caller, (this.callers.get(caller) ?? 0) + ms);
    if (trigger === 'slow') this.#routine.add(record);
    if (!blocker) return;
    const key = `${blocker.label}\n${blocker.code ?? blocker.what}`;
    const sum = this.blockers.get(key) ?? { blocker, ms: 0 };
    sum.ms += ms;
    if (this.blockers.size < MOST_CALLERS) this.blockers.set(key, sum);
  }

  /** Takes in a problem that this one caused, or that is an earlier part of it. @param {Tally} other @param {boolean} isVictim */
  absorb(other, isVictim) {
    for (const field of /** @type {const} */ ([
      'records',
      'requests',
      'estimated',
      'open',
      'waitedMs',
      'leastMs',
    ]))
      this[field] += other[field];
    this.keys.push(...other.keys);
    this.heldUp.push(...other.heldUp);
    this.first = Math.min(this.first, other.first);
    this.last = Math.max(this.last, other.last);
    this.chart.addAll(other.chart);
    for (const route of other.routes.values()) {
      const known = isVictim
        ? this.heldUp.find(({ label, cause }) => label === route.label && cause === other.cause)
        : this.routes.get(route.label);
      if (known)
        Object.assign(known, {
          requests: known.requests + route.requests,
          waitedMs: known.waitedMs + route.waitedMs,
        });
      else if (isVictim) this.heldUp.push({ ...route, cause: other.cause, heldUp: true });
      else this.routes.set(route.label, route);
    }
  }

  /** @param {number} at @param {number} ms */
  see(at, ms) {
    this.first = Math.min(this.first, at);
    this.last = Math.max(this.last, at);
    // An event of no length, such as a crash, still shows in the chart.
    this.chart.add(at, Math.max(ms, Number.EPSILON));
  }

  /** @param {Pick<Judged, 'header' | 'verdict' | 'place' | 'blocker'> & { file?: string }} record */
  offerExample({
    header: { id, trigger, ms: partMs, afterMs = 0, clipped, holders, label },
    file,
    verdict,
    place,
    blocker,
  }) {
    const ms = afterMs + partMs;
    const rank =
      (trigger === 'slow' ? 16 : 0) +
      (blocker && blocker.label !== label ? 0 : 8) +
      (clipped ? 0 : 4) +
      (place?.site ? 2 : 0) +
      (holders?.[0]?.site ? 1 : 0);
    if ((rank - this.example.rank || ms - this.example.ms) > 0)
      this.example = { id, file, verdict, rank, ms };
  }
}

module.exports = { Tally };
