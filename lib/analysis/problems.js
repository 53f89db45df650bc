// Groups records into problems by cause and culprit, and ranks them by the time that people waited.

const { RequestCounter } = require('./counter');
const { isOfHang, turnOf } = require('./hangs');
const { waiterOf, withoutPorts } = require('./judge');
const { labelOf, timeOf } = require('./label');
const { Places } = require('./places');
const { addLost, requestsOf } = require('./requests');
const { byRoot } = require('./roots');
const { Tally } = require('./tally');

/** @import { Header } from '../index' */
/** @import { Judged } from './judge' */
/** @import { Batch } from './requests' */

/**
 * @typedef {object} Route
 * @property {string} label
 * @property {number} requests
 * @property {number} waitedMs
 * @property {number} [traffic] All of the label's requests, where that is known.
 * @property {number} [normalMs] Their time before.
 * @property {true} [heldUp] They only waited behind the problem's cause.
 * @property {string} [cause] Their own records', where that may differ from the problem's.
 */

/**
 * @typedef {object} Problem
 * @property {string} key The first of the next.
 * @property {string[]} keys As problemKey() gives them for its records. There are several where a port changed, or it held others up.
 * @property {(typeof KINDS)[number]} kind `routine` is a route that has waited all along, as a long poll does.
 * @property {string} cause `limit` for rate-limited requests whose cause is not known.
 * @property {string} culprit As its latest record spells it.
 * @property {string[]} labels Those that waited, longest first, then those that only held the loop.
 * @property {Route[]} routes Those that waited, and then those that it held up.
 * @property {{ caller: string, ms: number }[]} callers Of the culprit, in its records.
 * @property {number} estimated How many of its requests were rate-limited.
 * @property {number} open How many were open when a process was stopped.
 * @property {number} requests
 * @property {number} waitedMs
 * @property {number} records
 * @property {number} first In milliseconds since 1970, as are the next.
 * @property {number} last
 * @property {string} exampleId Its longest record, and a request's if it has one.
 * @property {string} [exampleFile]
 * @property {string} [verdict] The example's.
 * @property {import('./places').Peculiarity[]} only
 * @property {number[]} chart The waited time in equal spans, from the log's `from` to its `to`.
 */

/**
 * @typedef {object} Ranking
 * @property {Problem[]} problems Worst first.
 * @property {number} records
 * @property {number} from The first record's start.
 * @property {number} to The last record's start.
 * @property {number} startups Stalls while the application loaded, which are not ranked.
 * @property {number} requested Records that somebody asked for, which are not ranked either.
 * @property {{ records: number, requests: number }} lost What could not be written to the log.
 * @property {boolean} estimated Some headers have no exact counts.
 */

/** In the order of their ranks. */
const KINDS = /** @type {const} */ (['death', 'memory', 'hang', 'slow', 'routine']);

const CHART_COLUMNS = 24;
/** Past these, memory would follow the size of a log whose names never repeat. */
const MAX_PROBLEMS = 5000;
const MAX_ROUTES = 50_000;
const OTHER_CULPRITS = `(others, past the limit of ${MAX_PROBLEMS} problems)`;
const OTHER_LABELS = '(others)';

const UNKNOWN = { cause: 'limit', culprit: 'rate-limited, cause not known' };

/** A signal that ended a process was no request for a record. @param {Judged} record */
const wasRequested = ({ header: { trigger }, place }) =>
  trigger === 'manual' || (trigger === 'signal' && !place);

/** All who wait for one pool behind the same holders have one problem. @param {Judged} record */
const culpritOf = ({ culprit, place, blocker }) =>
  blocker && place?.what?.startsWith('pool') ? `${place.what}, held by ${blocker.label}` : culprit;

/**
 * What the records of one problem share, or undefined for a record that is not ranked. A deploy
 * moves lines, so they count only where a function has no name to go by.
 * @param {Judged} record
 */
function problemKey(record) {
  const { header, cause } = record;
  const culprit = culpritOf(record);
  if (header.startup || wasRequested(record) || header.trigger === 'counts') return undefined;
  // Unknown waits of different routes need have nothing in common.
  if (cause === 'idle') return `${cause} ${culprit} ${header.label ?? header.trigger}`;
  const nameless = culprit.includes('(anonymous)');
  return `${cause} ${nameless ? culprit : culprit.replace(/(\.[cm]?[jt]sx?)(:\d+)+/g, '$1')}`;
}

class Problems {
  /** @type {Map<string, Tally>} */
  #tallies = new Map();
  #unknown = new Tally(`${UNKNOWN.cause} ${UNKNOWN.culprit}`, UNKNOWN);
  /** Rate-limited requests that no record is said to be like, by label. @type {Map<string, Tally>} */
  #unexplained = new Map();
  /** By a wait without its port, with who waits there. @type {Map<string, Tally>} */
  #byWaiter = new Map();
  /** How long each function or wait took in each place, culprit or not. @type {Map<string, Places>} */
  #subjects = new Map();
  /** By label: the problem of the last request that was logged in parts. @type {Map<string, Tally>} */
  #continued = new Map();
  #gaps;
  /** Takes what belongs to records that are not ranked. */
  #unranked = new Tally('', UNKNOWN);
  #places = new Places();
  #lost = { records: 0, requests: 0 };
  #routes = 0;
  /**
   * By run and turn: a hang's parts, how far their stacks reach, and its last record from within a native call.
   * @type {Map<string, { reachedMs: number, parts: (Judged & { file?: string })[], blocked?: Judged & { file?: string }, startup?: true }>}
   */
  #hangs = new Map();
  #log = { records: 0, from: Infinity, to: -Infinity, startups: 0, requested: 0 };
  /** @type {RequestCounter<Tally>} */
  #counter;
  #wantsLabel;
  /** Whether the own request of the record being ranked is counted. */
  #countsOwn = false;

  /**
   * @param {{ gaps?: boolean, wantsLabel?: (label: string) => boolean }} [options] `gaps` is as for
   *   RequestCounter. With `wantsLabel`, other labels' requests are not counted.
   */
  constructor({ gaps, wantsLabel = () => true } = {}) {
    this.#wantsLabel = wantsLabel;
    this.#gaps = gaps;
    this.#counter = new RequestCounter(
      (batch, tally, at) => this.#count(batch, tally ?? this.#unexplainedOf(batch.label), at),
      { gaps },
    );
  }

  /** @param {Judged & { file?: string }} record */
  add(record) {
    const { header } = record;
    const at = timeOf(header);
    const log = this.#log;
    log.records++;
    log.from = Math.min(log.from, at);
    log.to = Math.max(log.to, at);
    addLost(this.#lost, header);
    if (header.startup) log.startups++;
    else if (wasRequested(record)) log.requested++;
    this.#places.add(header);
    for (const [subject, ms] of record.times ?? []) {
      if (!this.#subjects.has(subject) && this.#subjects.size < MAX_PROBLEMS)
        this.#subjects.set(subject, new Places());
      this.#subjects.get(subject)?.add(header, ms);
    }

    if (isOfHang(header)) {
      const { turnMs = 0, blocked } = header;
      const key = turnOf(header);
      const hang = this.#hangs.get(key) ?? { reachedMs: 0, parts: [] };
      this.#hangs.set(key, hang);
      hang.startup ??= header.startup;
      if (!blocked) hang.parts.push(record);
      if (!blocked) hang.reachedMs = Math.max(hang.reachedMs, turnMs);
      else if (turnMs >= (hang.blocked?.header.turnMs ?? 0)) hang.blocked = record;
    } else if (!header.blocked) {
      this.#rank(record);
    }
  }

  /** @param {Judged & { file?: string }} record */
  #rank(record) {
    const { header, file } = record;
    const at = timeOf(header);
    const batches = requestsOf(header);
    if (batches.some(({ relation }) => relation === 'limit')) {
      this.#unknown.offerExample({ header: { ...header, trigger: 'counts', ms: 0 }, file });
    }
    const key = problemKey(record);
    const tally = key === undefined ? this.#unranked : this.#tally(key, record);
    if (at >= tally.last && key && tally.keys.includes(key)) tally.culprit = culpritOf(record);
    if (key && header.afterMs && this.#continued.size < MAX_PROBLEMS)
      this.#continued.set(header.label ?? '', tally);
    tally.add(record);
    this.#countsOwn = header.trigger === 'slow' && this.#wantsLabel(header.label ?? header.trigger);
    this.#counter.add(header, tally);
    if (header.trigger === 'signal') this.#addStopped(record, tally, at);
    else if (header.trigger !== 'slow') this.#addHeldLoop(header, batches, tally, at);
    const route = tally.routes.get(header.label ?? '');
    if (route && header.route?.normalMs !== undefined) route.normalMs ??= header.route.normalMs;
  }

  /** Call it once, after the last record. @returns {Ranking} */
  finish() {
    for (const { reachedMs, parts, blocked, startup } of this.#hangs.values()) {
      // Only a hang's last part knows that it was the application loading.
      for (const part of parts)
        this.#rank(startup ? { ...part, header: { ...part.header, startup } } : part);
      // A native call that returned has its stacks in a later record, and is that record's problem.
      const ms = (blocked?.header.turnMs ?? 0) - reachedMs;
      if (blocked && (ms > 0 || reachedMs === 0)) {
        this.#rank({ ...blocked, header: { ...blocked.header, ms } });
      }
    }
    this.#counter.finish();
    const tallies = [...new Set(this.#tallies.values())];
    this.#estimate(tallies);
    const rank = (/** @type {Problem} */ { kind }) => KINDS.indexOf(kind);
    const problems = [...byRoot(tallies, this.#continued), this.#unknown]
      .filter(({ first }) => first !== Infinity)
      .map((tally) => this.#describe(tally))
      .sort(
        (a, b) =>
          rank(a) - rank(b) ||
          b.waitedMs - a.waitedMs ||
          b.last - a.last ||
          (a.key < b.key ? -1 : 1),
      );
    return { problems, ...this.#log, lost: this.#lost, estimated: this.#counter.estimated };
  }

  /** @param {string} label */
  #unexplainedOf(label) {
    if (!this.#unexplained.has(label) && this.#unexplained.size < MAX_PROBLEMS)
      this.#unexplained.set(label, new Tally('', UNKNOWN));
    return this.#unexplained.get(label) ?? this.#unknown;
  }

  /** Gives rate-limited requests to the problem that held their label longest. @param {Tally[]} tallies */
  #estimate(tallies) {
    for (const [label, limited] of this.#unexplained) {
      const waited = (/** @type {Tally} */ { routes }) => routes.get(label)?.waitedMs ?? 0;
      const likely = tallies.reduce(
        (best, tally) => (waited(tally) > waited(best) ? tally : best),
        this.#unknown,
      );
      for (const sums of limited.first === Infinity ? [] : [likely, this.#route(likely, label)]) {
        sums.requests += limited.requests;
        sums.waitedMs += limited.waitedMs;
      }
      likely.estimated += limited.requests;
      likely.first = Math.min(likely.first, limited.first);
      likely.last = Math.max(likely.last, limited.last);
      likely.chart.addAll(limited.chart);
    }
  }

  /** They may have been counted already, as stuck. @param {Judged} record @param {Tally} tally @param {number} at */
  #addStopped({ header, place }, tally, at) {
    const groups = (header.stuck ?? []).filter(
      ({ what, site, label }) =>
        place && what === place.what && site === place.site && this.#wantsLabel(label),
    );
    for (const { label, count, oldestMs } of groups) {
      this.#route(tally, label);
      tally.open += count;
      tally.leastMs += oldestMs;
      tally.see(at, oldestMs);
    }
  }

  /**
   * A blocked loop costs its own length at least, whether or not a request was slow for it. The
   * requests that it did make slow hold that time already.
   * @param {Header} header @param {Batch[]} batches @param {Tally} tally @param {number} at
   */
  #addHeldLoop(header, batches, tally, at) {
    const { trigger, ms, inFlight = [] } = header;
    const label = labelOf(header);
    if (!this.#wantsLabel(label ?? trigger)) return;
    if (label !== undefined) this.#route(tally, label);
    const counted = batches
      .filter((batch) => batch.relation !== 'limit' && this.#wantsLabel(batch.label))
      .reduce((sum, batch) => sum + batch.ms, 0);
    const held = trigger === 'stall' || trigger === 'hang' ? Math.max(0, ms - counted) : 0;
    // Requests that were open in a hang are counted when they end, unless the process dies first.
    if (isOfHang(header) && inFlight.length > 0) tally.leastMs += held;
    else tally.waitedMs += held;
    tally.see(at, held);
  }

  /** @param {Batch} batch @param {Tally} tally @param {number} at */
  #count({ label, requests, ms, relation }, tally, at) {
    // Nobody waited twice for a call that was tracked inside a request.
    if (!this.#wantsLabel(label) || (relation === 'inside' && this.#countsOwn)) return;
    for (const sums of [tally, this.#route(tally, label)]) {
      sums.requests += requests;
      sums.waitedMs += ms;
    }
    if (relation === 'limit') tally.estimated += requests;
    tally.see(at, ms);
  }

  /** @param {string} key @param {Judged} record @returns {Tally} */
  #tally(key, record) {
    const known = this.#tallies.get(key);
    // Where one function of one route calls a host, its port may change, and it is the same service.
    const host = withoutPorts(record.culprit);
    const waiter =
      host === record.culprit ? '' : `${host} ${record.header.label} ${waiterOf(record)}`;
    if (known && waiter && this.#byWaiter.size < MAX_ROUTES) this.#byWaiter.set(waiter, known);
    if (known) return known;
    if (this.#tallies.size >= MAX_PROBLEMS && record.culprit !== OTHER_CULPRITS) {
      return this.#tally(`${record.cause} ${OTHER_CULPRITS}`, {
        ...record,
        culprit: OTHER_CULPRITS,
      });
    }
    const tally = this.#byWaiter.get(waiter) ?? new Tally(key, record);
    if (!tally.keys.includes(key)) tally.keys.push(key);
    this.#tallies.set(key, tally);
    if (waiter) this.#byWaiter.set(waiter, tally);
    return tally;
  }

  /** @param {Tally} tally @param {string} wanted */
  #route({ routes }, wanted) {
    const label = routes.has(wanted) || this.#routes < MAX_ROUTES ? wanted : OTHER_LABELS;
    let route = routes.get(label);
    if (!route) {
      route = { label, requests: 0, waitedMs: 0 };
      routes.set(label, route);
      this.#routes++;
    }
    return route;
  }

  /** @param {Tally} tally @returns {Problem} */
  #describe(tally) {
    const { keys, kind, cause, culprit, requests, records, first, last, example, open } = tally;
    const holder = tally.what?.startsWith('pool') && [...tally.blockers.values()][0]?.blocker.label;
    /** @type {Route[]} */
    const own = Array.from(tally.routes.values(), (route) =>
      holder && tally.routes.has(holder) && route.label !== holder
        ? { ...route, heldUp: true }
        : route,
    );
    const routes = [...own, ...tally.heldUp].sort(
      (a, b) =>
        Number(a.heldUp ?? 0) - Number(b.heldUp ?? 0) ||
        b.waitedMs - a.waitedMs ||
        (a.label < b.label ? -1 : 1),
    );
    // A single event is on one host and in one release, whatever its cause.
    // And where a filter has picked among the records, those that would tell otherwise may be missing.
    const telling = Math.max(requests, records) > 1 && !this.#gaps;
    const times = this.#subjects.get(tally.subject ?? '');
    return {
      key: keys[0],
      keys,
      kind,
      open,
      estimated: tally === this.#unknown ? 0 : tally.estimated,
      callers: Array.from(tally.callers, ([caller, ms]) => ({ caller, ms })).sort(
        (a, b) => b.ms - a.ms,
      ),
      verdict: example.verdict,
      cause,
      culprit,
      labels: [...new Set(routes.map(({ label }) => label))],
      routes: routes
        .filter((route) => route.requests > 0)
        .map((route) => ({ ...route, traffic: this.#counter.knownTraffic(route.label) })),
      requests,
      waitedMs: Math.max(tally.waitedMs, tally.leastMs),
      records,
      first,
      last,
      exampleId: example.id,
      exampleFile: example.file,
      only: telling
        ? tally.places.peculiarIn(this.#places).filter((one) => !times?.isAlikeBeyond(one))
        : [],
      chart: tally.chart.columns(this.#log.from, this.#log.to, CHART_COLUMNS),
    };
  }
}

module.exports = { Problems, problemKey };
