// One cause, one record: holds `slow` and `stall` triggers for a moment, folds those that share a
// cause, and applies the limits.

const realClock = require('../clock');
const { fold, isSlow, lengthOf, longestFirst, overlapOf } = require('./fold');
const { RateLimit } = require('./limit');
const { Uncounted } = require('./uncounted');

/** @import { LongTurn, Stall } from '../engine/native' */
/** @import { Subject } from '../engine/recorder' */
/** @import { Slow } from '../requests/workload' */
/** @import { Group } from './fold' */

/**
 * @typedef {object} Surroundings
 * @property {(forStall: boolean) => LongTurn[]} beforeRelease Brings the recorder up to date, and gives the long turns.
 * @property {(subject: Subject, onId?: (id: string) => void) => void} log
 * @property {(subject?: Subject) => void} hold Is told of a long trigger that is held, since a
 *   thread can end without notice.
 * @property {(label: string, requests: number, ms: number) => void} count Is told of all other slow
 *   requests that no record counts yet, for the same reason. `hold()` clears these too.
 * @property {(label: string) => import('../../index').Route | undefined} routeOf
 * @property {(stall: Stall) => boolean} isStartUp
 */

const HOLD_MS = 100;
const LONGEST_HOLD_MS = 1000;
const MAX_HELD = 2000;
const MAX_ALSO = 20;
const MAX_HOLDERS = 10;

/** `hold` is told of this many triggers whatever their length. */
const TOLD_OF_ALL = 4;

/** How long refused requests wait for a record to count them, before they get a `counts` record. */
const COUNTS_MS = 3000;

/** How many records and causes are remembered, for stalls that come late and for `like`. */
const MAX_RECENT = 32;
const MAX_CAUSES = 1000;

/** With fewer requests in a turn, it was no crowd that made it long. */
const CROWD = 10;

/** Every label gets a place before any gets a second. @param {Group} group */
function alsoOf({ leader, folded, stalls }) {
  const all = [...folded.map(({ slow }) => slow), ...stalls].sort(longestFirst);
  const labelOf = (/** @type {Slow | Stall} */ one) => (isSlow(one) ? one.label : undefined);
  const seen = new Set([labelOf(leader)]);
  const firsts = all.filter((one) => !seen.has(labelOf(one)) && seen.add(labelOf(one)));
  return [...new Set([...firsts.slice(0, MAX_ALSO), ...all.slice(0, MAX_ALSO)])]
    .slice(0, MAX_ALSO)
    .sort(longestFirst)
    .map((one) => ({
      trigger: /** @type {'slow' | 'stall'} */ (isSlow(one) ? 'slow' : 'stall'),
      label: labelOf(one),
      ms: Math.round(lengthOf(one)),
      ...(isSlow(one) && { traceId: one.http?.traceId, requestId: one.http?.requestId }),
    }));
}

/** @param {LongTurn | undefined} turn @returns {import('../../index').Header['load']} */
function loadOf(turn) {
  if (!turn || turn.requests < CROWD) return undefined;
  const typicalMs = Number((lengthOf(turn) / turn.requests).toPrecision(2));
  return { requests: turn.requests, typicalMs, longestMs: Math.round(turn.longestGapMs) };
}

class Incidents {
  /** All the triggers that got no record of their own. */
  suppressed = 0;

  /** Those since the last record that were not folded into one. */
  #unlisted = 0;
  #refused = new Uncounted();
  /** @type {Slow[]} */
  #slows = [];
  /** @type {Stall[]} */
  #stalls = [];
  /** @type {import('./fold').Cover[]} */
  #recent = [];
  /** The id of the last record of each cause. @type {Map<string, string>} */
  #records = new Map();
  #firstAt = 0;
  #lastAt = 0;
  /** The length of the longest trigger that `hold` was told of. */
  #toldMs = -1;
  /** @type {NodeJS.Timeout | undefined} */
  #holdTimer;
  /** @type {NodeJS.Timeout | undefined} */
  #countsTimer;
  #limits;
  #stallMs;
  #around;
  #clock;

  /**
   * @param {{ maxRecordsPerMinute: number, stallMs: number | false }} settings
   * @param {Surroundings} around
   * @param {Pick<typeof realClock, 'now' | 'setTimeout' | 'clearTimeout'>} [clock]
   */
  constructor({ maxRecordsPerMinute, stallMs }, around, clock = realClock) {
    this.#limits = {
      slow: new RateLimit(maxRecordsPerMinute),
      stall: new RateLimit(maxRecordsPerMinute),
    };
    this.#stallMs = stallMs || 0;
    this.#around = around;
    this.#clock = clock;
  }

  /** @param {Slow | Stall} trigger */
  add(trigger) {
    this.#lastAt = this.#clock.now();
    if (isSlow(trigger)) this.#slows.push(trigger);
    else this.#stalls.push(trigger);
    const held = this.#slows.length + this.#stalls.length;
    if (held === 1) {
      this.#firstAt = this.#lastAt;
      this.#wait(HOLD_MS);
    }
    // A storm's triggers are each a little longer than the last, and not each is worth a job.
    if (held <= TOLD_OF_ALL || lengthOf(trigger) > this.#toldMs * 1.25) {
      this.#toldMs = Math.max(this.#toldMs, lengthOf(trigger));
      this.#around.hold(
        this.#subjectOf({ leader: trigger, cause: '', folded: [], stalls: [], held: [] }, () => []),
      );
    } else if (isSlow(trigger)) {
      this.#count(trigger);
    }
    if (held >= MAX_HELD) this.#release();
  }

  /** Logs all that is held or uncounted now, as the run is ending. */
  flush() {
    this.#release();
    this.#clock.clearTimeout(this.#countsTimer);
    this.#countsTimer = undefined;
    while (!this.#refused.empty) this.#logCounts();
    this.#recount();
  }

  /** @param {Slow} slow */
  #count(slow) {
    this.#around.count(slow.label, slow.afterMs ? 0 : 1, Math.round(lengthOf(slow)));
  }

  #release() {
    this.#clock.clearTimeout(this.#holdTimer);
    if (this.#slows.length + this.#stalls.length === 0) return;
    this.#toldMs = -1;
    const turns = this.#around.beforeRelease(this.#stalls.length > 0);
    const { groups, covered } = fold({
      slows: this.#slows.splice(0),
      stalls: this.#stalls.splice(0),
      turns,
      earlier: this.#recent,
      stallMs: this.#stallMs,
    });
    this.#leaveOut(covered);

    const time = this.#clock.now();
    // The longest get the last places under the limit.
    const refused = new Set(
      groups
        .toSorted((a, b) => longestFirst(a.leader, b.leader))
        .filter(
          ({ leader, cause }) =>
            !(isSlow(leader) ? this.#limits.slow.take(time, cause) : this.#limits.stall.take(time)),
        ),
    );
    for (const group of refused) this.#refuse(group);
    for (const group of groups) if (!refused.has(group)) this.#log(group);
    this.#recount();
    this.#planCounts();
  }

  /** Nothing is held, and only those that were refused are still to be counted. */
  #recount() {
    this.#around.hold();
    for (const { label, requests, ms, continued } of this.#refused.entries())
      this.#around.count(label, continued ? 0 : requests, ms);
  }

  /** @param {number} count */
  #leaveOut(count) {
    this.#unlisted += count;
    this.suppressed += count;
  }

  /** @param {Group} group */
  #refuse({ leader, cause, folded, stalls }) {
    if (isSlow(leader)) this.#refused.add(leader, 'limit', cause);
    for (const { slow } of folded) this.#refused.add(slow, 'limit', isSlow(leader) ? cause : '');
    this.#leaveOut(1 + folded.length + stalls.length);
  }

  /** @param {Group} group */
  #log(group) {
    const { leader, cause, role, held, folded, stalls } = group;
    const own = new Uncounted();
    for (const { slow, relation } of folded) own.add(slow, relation, '');
    const subject = this.#subjectOf(group, (room, sizeOf) => {
      const entries = own.empty ? [] : own.take(room, sizeOf);
      this.#refused.adopt(own);
      const left = room - sizeOf(entries);
      return left > room / 2 && left > 1000
        ? [...entries, ...this.#takeRefused(left, sizeOf)]
        : entries;
    });
    const suppressed = folded.length + stalls.length;
    Object.assign(subject.details, {
      also: alsoOf(group),
      suppressed: suppressed + this.#unlisted,
    });
    this.suppressed += suppressed;
    this.#unlisted = 0;
    this.#recent = [
      ...this.#recent.slice(-MAX_RECENT),
      { leader: { since: leader.since, until: leader.until }, role, held, stalls: [] },
    ];
    this.#around.log(subject, (id) => {
      if (this.#records.size >= MAX_CAUSES) this.#records.clear();
      this.#records.set(cause, id);
    });
  }

  /** @param {Group} group @param {import('../engine/details').Lister} folded */
  #subjectOf({ leader, turn }, folded) {
    const { since, until } = leader;
    const common = { since, until, seenAt: until };
    const load = loadOf(turn);
    if (!isSlow(leader)) {
      const details = { folded, load, startup: this.#around.isStartUp(leader) || undefined };
      return /** @satisfies {Subject} */ ({ ...common, trigger: 'stall', stall: leader, details });
    }
    const { label, tags, http, afterMs } = leader;
    const story = leader.story?.();
    const lead = story?.places[0]?.wait.lead;
    const turnMs = turn ? Math.round(overlapOf(leader, turn)) : 0;
    const details = {
      label,
      tags,
      folded,
      load,
      turnMs,
      route: this.#around.routeOf(label),
      afterMs,
      coarse: story?.coarse || undefined,
      open: (leader.open && !http) || undefined,
      holders: lead?.groups
        .slice(0, MAX_HOLDERS)
        .map(({ since, ...holder }) => ({ ...holder, oldestMs: Math.round(lead.at - since) })),
    };
    return /** @satisfies {Subject} */ ({
      ...common,
      trigger: 'slow',
      http,
      own: leader.ran?.().own,
      story,
      details,
    });
  }

  /** @type {import('../engine/details').Lister} */
  #takeRefused(room, sizeOf) {
    return this.#refused.take(room, sizeOf, (cause) => this.#records.get(cause));
  }

  #logCounts() {
    const time = this.#clock.now();
    const suppressed = this.#unlisted;
    this.#unlisted = 0;
    const folded = this.#takeRefused.bind(this);
    this.#around.log({
      trigger: 'counts',
      since: time,
      until: time,
      details: { suppressed, folded },
    });
  }

  #planCounts() {
    if (this.#refused.empty) {
      this.#clock.clearTimeout(this.#countsTimer);
      this.#countsTimer = undefined;
      return;
    }
    this.#countsTimer ??= this.#clock.setTimeout(() => {
      this.#countsTimer = undefined;
      this.#release();
      if (!this.#refused.empty) this.#logCounts();
      this.#recount();
      this.#planCounts();
    }, COUNTS_MS);
    this.#countsTimer.unref();
  }

  /** An exit releases what is held, so the timer need not keep the process alive. @param {number} ms */
  #wait(ms) {
    this.#holdTimer = this.#clock.setTimeout(() => {
      const due = Math.min(this.#lastAt + HOLD_MS, this.#firstAt + LONGEST_HOLD_MS);
      const left = due - this.#clock.now();
      if (left >= 1) this.#wait(left);
      else this.#release();
    }, ms);
    this.#holdTimer.unref();
  }
}

module.exports = { Incidents };
