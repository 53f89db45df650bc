// All the requests and tracked calls that are open.
//
// A fast request costs almost nothing: begin() and end() make no timer, listener, promise or label,
// and no native call. One timer sweeps for those that have grown old or been abandoned.

const { cut, mergeTags } = require('../arguments');
const { clearTimeout, now, setTimeout } = require('../clock');
const { NO_SLOT } = require('../engine/activities');
const { addon } = require('../engine/binary');
const { Crowds } = require('./crowds');
const { nearestOpen, runnersOf } = require('./family');
const { MOST_SWEEP_MS, Patience } = require('./patience');
const { Routes } = require('./routes');
const { Situation } = require('./situation');
const { Thresholds } = require('./thresholds');

/** @import { Age, Ending, Work } from './work' */

/**
 * A slow request or tracked call.
 * @typedef {object} Slow
 * @property {number} since
 * @property {number} until
 * @property {number} [afterMs] So much of it came before, and has been logged and counted.
 * @property {string} label
 * @property {import('../../index').Tags} [tags]
 * @property {import('../engine/recorder').Subject['http']} [http]
 * @property {boolean} [unwatched] It grew old, and was passed over.
 * @property {object} work
 * @property {object | null} parent The work inside which it was tracked.
 * @property {() => { own: number[], ms: number }} [ran] With attribution: its owners, and how long they ran.
 * @property {ReturnType<import('./waits').Waits['storyteller']>} [story]
 */

/** Owners are small integers, which V8 passes around without allocating. */
const MAX_OWNER = 0x3fffffff;

/** What a request leaves running is its own for this long. After that it is a service, such as a pool's timer. */
const AFTERLIFE_MS = 1000;

/** With very many open, sweeps are this much further apart for each. */
const REST_PER_WORK_MS = 0.02;

/** A sweep that is this late shows that something has held the loop. */
const LATE_MS = 25;

/** Contexts outlast a run, so no run repeats the numbers of the last. */
let lastOwner = 0;

class Workload {
  paused = false;
  /** When the first work began. */
  firstAt = Infinity;
  /** @type {import('../host/contexts').Owners | null} */
  owners = null;
  /** @type {import('./waits').Waits | null} */
  waits = null;
  /** Is called about once a second while there is traffic. */
  onTidy = () => {};

  /** In no order. @type {Work[]} */
  #open = [];
  #patience;
  #crowds = new Crowds();
  /** A request that takes less than this needs no second look at its end. */
  #notableMs;
  /** @type {NodeJS.Timeout | undefined} */
  #sweeper;
  #sweeperMs = 0;
  #sweepAt = 0;
  #sweptOwner = lastOwner;
  /** No sweep is due soon. */
  #resting = true;
  #tidyMs;
  #tidiedAt = 0;
  /** When a sweep last came late. */
  #lateAt = 0;
  /** When a sweep last came far too late. Whoever was open until then was held up. */
  #heldAt = 0;
  /** The same, for so long that nobody who was open can be called stuck. */
  #unblockedAt = 0;
  /** A timer keeps the async context that made it, which must not be a request's. */
  #outside;
  /** Work this long may be what held the loop, so `inFlight` lists it even after its end. */
  #memorableMs;
  #thresholds;
  #situation;
  #settings;
  #host;
  #recorder;
  #table;
  #traffic;
  #onSlow;

  /** @param {import('./index').Surroundings} surroundings */
  constructor({ settings, host, recorder, outside, onSlow }) {
    this.#settings = settings;
    this.#host = host;
    this.#recorder = recorder;
    this.#table = recorder.requests;
    this.#traffic = recorder.traffic;
    this.#outside = outside;
    this.#onSlow = onSlow;
    this.routes = new Routes(recorder.routesBytes);
    this.#thresholds = new Thresholds(settings, this.routes);
    this.#situation = new Situation(recorder);
    const hangMs = settings.hangMs || Infinity;
    this.#tidyMs = Math.min(settings.historyMs / 10, Math.max(hangMs / 5, MOST_SWEEP_MS), 1000);
    this.#memorableMs = Math.min(settings.stallMs || Infinity, hangMs) / 2;
    this.#notableMs = Math.min(
      this.#thresholds.leastMs,
      this.#memorableMs,
      2 * settings.intervalMs,
    );
    this.#patience = new Patience(settings.attribute);
    this.#patience.expect(this.#thresholds.leastMs);
  }

  /** @param {Work} work */
  begin(work) {
    const time = now();
    work.start = time;
    work.owner = lastOwner = (lastOwner & MAX_OWNER) + 1;
    work.index = this.#open.push(work) - 1;
    work.enlist(this.#table);
    this.#traffic.began(time);
    if (this.#resting) this.#planSweep(time, this.#patience.sweepMs);
    if (this.waits?.scouts.wanted) this.waits.consider(work);
  }

  /** @param {Work} work @param {Ending} ending */
  end(work, ending) {
    if (work.index < 0) return;
    const time = now();
    this.#traffic.ended(time);
    const isPlain =
      work.label === undefined && work.slowMs === undefined && work.ranUs < 0 && !work.age;
    if (--this.routes.countdown > 0 && isPlain && time - work.start < this.#notableMs) {
      this.#table.forget(work.slot);
    } else {
      this.#account(work, time, ending);
    }
    work.ownsUntil = time + AFTERLIFE_MS;
    this.#remove(work);
  }

  /** @param {Work} work @param {import('../arguments').CheckedAnnotation} annotation */
  annotate(work, { label, tags, slowMs }) {
    work.tags = mergeTags(work.tags, tags);
    if (label !== undefined) {
      work.label = label;
      this.#table.rename(work.slot, label);
    }
    work.slowMs = slowMs ?? work.slowMs;
    if (work.age) this.#judge(work, work.age, now());
    if (typeof slowMs === 'number' && this.#patience.expect(slowMs))
      this.#planSweep(now(), this.#patience.sweepMs);
  }

  /** @param {Work} work @param {number} ms It was seen running for so much longer. */
  noteRunning(work, ms) {
    if (work.ranUs < 0) {
      work.ranUs = 0;
      work.family?.addRunner(work);
      if (work.index < 0) this.#labelSamples(work);
    }
    work.ranUs = Math.min(work.ranUs + Math.round(ms * 1000), MAX_OWNER);
  }

  /**
   * A long call has ended, so its work may have proved old between two sweeps. Returns whether the
   * loop was held meanwhile, which may be why it was long.
   * @param {import('./waits/wait').Wait} call
   */
  onLongCall({ work, from, until }) {
    if (!work.age && work.index >= 0 && until - work.start >= this.#patience.oldMs)
      this.#age(work, until);
    return this.#lateAt > from || until - this.#sweepAt > LATE_MS;
  }

  /** The owners whose samples are the running work's own. */
  ownersOfCurrent() {
    this.owners?.report();
    const work = this.owners?.current();
    return work && runnersOf(work).map(({ owner }) => owner);
  }

  /** Brings what records say of the open requests up to date. */
  publish() {
    this.owners?.report();
    this.#situation.publish(this.#open, this.waits, now());
  }

  /** The run is about to end, so each request that is slow already gets its record now. */
  logOpen() {
    const time = now();
    this.publish();
    for (const work of [...this.#open]) {
      if (work.isAbandoned()) this.end(work, 'aborted');
      else this.#logIfSlow(work, time, false);
    }
  }

  stop() {
    clearTimeout(this.#sweeper);
    for (const work of [...this.#open]) {
      work.ownsUntil = 0;
      this.#remove(work);
    }
  }

  /** For a work that may be slow, a sample, or what held the loop. @param {Work} work @param {number} time @param {Ending} ending */
  #account(work, time, ending) {
    const { routes } = this;
    const ms = time - work.start;
    const loggedAt = work.age?.loggedAt ?? 0;
    const mayBeSlow = work.slowMs !== undefined || ms >= this.#thresholds.leastMs;
    if (ms >= this.#notableMs) this.owners?.report(mayBeSlow ? 1 : 2);
    const slowMs = mayBeSlow && !this.paused && this.#thresholds.of(work);
    const slow = slowMs !== false && time - (loggedAt || work.start) >= slowMs;

    if (work.age?.slowMs && !slow && this.#lateAt < work.start) this.#patience.rise();

    // Those that are counted one by one take no part in the sampling.
    const isExact = slow || loggedAt > 0 || work.label !== undefined;
    if (isExact) routes.countdown++;
    const sampled = routes.countdown <= 0;
    const weight = sampled ? routes.takeSample() : Number(isExact && loggedAt === 0);
    const wasHeld = this.#heldAt > work.start || time - this.#sweepAt > this.#memorableMs;
    const memorable = ms >= this.#memorableMs && (wasHeld || !this.owners || work.ranUs >= 0);
    if (weight > 0 || slow || memorable || work.ranUs >= this.#notableMs * 500)
      work.label = cut(work.name());
    if ((weight > 0 || slow) && !work.isStream()) {
      const goesOn = slow && work.age?.stuck && ending !== 'aborted';
      if (weight > 0)
        this.#thresholds.learn(work, routes.add(work.name(), ms, weight, slow), ms, slow);
      else if (goesOn) routes.add(work.name(), time - loggedAt, 0, true);
      if (slow && (weight > 0 || goesOn)) this.#report(work, time, ending);
    }
    if (sampled) routes.pay(now() - time, time);

    if (work.ranUs >= 0) this.#labelSamples(work);
    if (memorable) this.#table.end(work.slot, time, work.name());
    else this.#table.forget(work.slot);
  }

  /** @param {Work} work */
  #remove(work) {
    const last = /** @type {Work} */ (this.#open.pop());
    if (last !== work) {
      this.#open[work.index] = last;
      last.index = work.index;
    }
    work.index = -1;
    const { age, family } = work;
    if (age) {
      age.unlisten?.();
      if (age.watched) this.waits?.unwatch(work);
      work.age = null;
    }
    if (family) {
      // Or a job that starts its successor before it ends would keep all of its forebears.
      work.parent = nearestOpen(work.parent) ?? null;
      if (--family.open === 0) {
        this.waits?.close(family);
        family.letGo();
      }
    }
    work.letGo();
  }

  /** @param {Work} work Ended. */
  #labelSamples(work) {
    const { owner, label } = work;
    addon.labelOwner(this.#recorder.handle, owner, label ?? work.rawName(), label === undefined);
  }

  /** @param {Work} work @param {number} until @param {Ending} ending */
  #report(work, until, ending) {
    const all = work.family?.runners;
    const ran = () => {
      const runners = runnersOf(work, all);
      const us = runners.reduce((sum, { ranUs }) => sum + Math.max(ranUs, 0), 0);
      return { own: runners.map(({ owner }) => owner), ms: us / 1000 };
    };
    const since = work.age?.loggedAt || work.start;
    const http = work.http(ending);
    const label = cut(work.name());
    const unwatched = Boolean(this.waits && work.age?.slowMs && !work.age.watched);
    this.#crowds.add(label, until);
    const failed =
      ending === 'done' && ((http?.status ?? 0) >= 500 || http?.status === 408 || http?.grpcStatus);
    this.#outside.runInAsyncScope(this.#onSlow, null, {
      since,
      until,
      afterMs: Math.round(since - work.start) || undefined,
      label,
      tags: work.tags,
      http,
      unwatched,
      work,
      parent: work.parent,
      ran: this.owners ? ran : undefined,
      story: this.waits?.storyteller(work, label, since, failed ? 'failed' : ending, unwatched),
    });
  }

  /** @param {Work} work @param {number} time @param {boolean} stuck */
  #logIfSlow(work, time, stuck) {
    if (this.paused || work.rawName() === '' || work.age?.loggedAt) return;
    const age = work.age ?? this.#age(work, time);
    if (age.slowMs === false || time - work.start < age.slowMs || work.isStream()) return;
    this.routes.add(cut(work.name()), time - work.start, 1, true);
    this.#report(work, time, 'open');
    Object.assign(age, { loggedAt: time, stuck });
  }

  /** @param {number} time @param {number} ms */
  #planSweep(time, ms) {
    this.firstAt = Math.min(this.firstAt, time);
    this.#resting = ms > this.#patience.sweepMs && ms >= this.#tidyMs;
    this.#sweepAt = time + ms;
    if (ms === this.#sweeperMs) return void this.#sweeper?.refresh();
    clearTimeout(this.#sweeper);
    this.#sweeperMs = ms;
    const sweep = this.#host.guard(() => this.#sweep());
    this.#sweeper = this.#outside.runInAsyncScope(() => setTimeout(sweep, ms).unref());
  }

  #sweep() {
    const time = now();
    if (time - this.#sweepAt > LATE_MS) this.#lateAt = time;
    if (time - this.#sweepAt > this.#memorableMs) this.#heldAt = time;
    if (time - this.#sweepAt > this.#tidyMs) this.#unblockedAt = time;
    this.#resting = true;
    this.owners?.report();
    const open = this.#open;
    let lively = false;
    this.#patience.fall(time, (lastOwner - this.#sweptOwner) & MAX_OWNER);
    // From the back, since an end moves the last one forward.
    for (let i = open.length - 1; i >= 0; i--) {
      const work = open[i];
      if (!work.age && time - work.start >= this.#patience.oldMs) {
        if (work.isAbandoned()) this.end(work, 'aborted');
        else this.#age(work, time);
      }
      lively ||= !work.age || time - work.start < 8 * (work.age.slowMs || 0);
    }
    this.waits?.sweep(time);
    if (time - this.#tidiedAt >= this.#tidyMs * 0.75) this.#tidy(time);
    const ms = Math.max(
      lively ? this.#patience.sweepMs : this.#tidyMs,
      open.length * REST_PER_WORK_MS,
    );
    // While there is traffic, the timer goes on: that is cheaper than to start it again.
    if (open.length > 0) this.#planSweep(time, ms);
    else if (this.#sweptOwner !== lastOwner) this.#planSweep(time, this.#patience.sweepMs);
    this.#sweptOwner = lastOwner;
  }

  /** @param {Work} work @param {number} time */
  #age(work, time) {
    const connection = work.connection();
    /** @type {Age} */
    const age = {
      slowMs: false,
      label: '',
      namedAt: 0,
      loggedAt: 0,
      stuck: false,
      watched: false,
      unlisten: undefined,
    };
    work.age = age;
    age.unlisten =
      connection &&
      this.#host.share('servers', connection, 'close', () => this.end(work, 'aborted'));
    this.#judge(work, age, time);
    return age;
  }

  /** Settles its threshold, and with that whether it is watched. @param {Work} work @param {Age} age @param {number} time */
  #judge(work, age, time) {
    age.slowMs = this.#thresholds.of(work);
    age.namedAt = 0;
    const worthIt = age.slowMs !== false && !work.isStream();
    if (age.watched && !worthIt) this.waits?.unwatch(work);
    else if (!age.watched && worthIt) this.#watch(work, time);
  }

  /** A scout is watched even in a crowd. @param {Work} work @param {number} time */
  #watch(work, time) {
    if (!this.waits) return;
    const round = this.#crowds.roundOf(work, time);
    if (work.family?.watch || !round || round.admits(time)) this.waits.watch(work, time, round);
  }

  /**
   * Logs the requests that are stuck or whose start is about to leave the history, and keeps streams
   * from filling the table or being watched.
   * @param {number} time
   */
  #tidy(time) {
    this.#tidiedAt = time;
    this.onTidy();
    const { historyMs, hangMs } = this.#settings;
    let hasSlow = false;
    const due = [];
    for (const work of this.#open) {
      const { age } = work;
      if (!age) continue;
      const crowds = work.slot !== NO_SLOT && this.#table.crowded;
      if ((crowds || age.watched) && work.isStream()) {
        if (age.watched) this.waits?.unwatch(work);
        if (crowds) this.#table.forget(work.slot);
        if (crowds) work.slot = NO_SLOT;
        age.slowMs = false;
      }
      const ms = time - work.start;
      if (age.slowMs === false || ms < age.slowMs) continue;
      hasSlow = true;
      if (!age.watched && ms < 4 * age.slowMs + this.#tidyMs && !work.isStream())
        this.#watch(work, time);
      const movedAt = Math.max(this.#unblockedAt, work.family?.waits.at(-1)?.until ?? 0);
      const stuck = hangMs !== false && ms >= hangMs && time - movedAt >= hangMs / 2;
      if (stuck || ms >= historyMs - 2 * this.#tidyMs) due.push({ work, stuck });
    }
    // A hang or a signal leaves no chance to ask.
    this.#situation.publish(hasSlow ? this.#open : [], this.waits, time);
    for (const { work, stuck } of due) this.#logIfSlow(work, time, stuck);
  }
}

module.exports = { Workload };
