// All the requests and tracked calls that are open.
//
// A fast request costs almost nothing: begin() and end() make no timer, listener, promise or label,
// and no native call. One timer sweeps the rest, for what they wait for and whether their client has gone.

const { cut, mergeTags } = require('../arguments');
const { clearTimeout, now, setTimeout } = require('../clock');
const { NO_SLOT } = require('../engine/activities');
const { addon } = require('../engine/binary');
const { nearestOpen, runnersOf } = require('./family');
const { Routes } = require('./routes');
const { Situation } = require('./situation');
const { Thresholds } = require('./thresholds');
const { SWEEP_MS } = require('./waits/call');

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
 * @property {boolean} [open] It had not ended.
 * @property {object} work
 * @property {object | null} parent The work inside which it was tracked.
 * @property {() => { own: number[], ms: number }} [ran] With attribution: its owners, and how long they ran.
 * @property {ReturnType<import('./waits').Waits['storyteller']>} [story]
 */

/** Owners are small integers, which V8 passes around without allocating. */
const MAX_OWNER = 0x3fffffff;

/** What a request leaves running is its own for this long. After that it is a service, such as a pool's timer. */
const AFTERLIFE_MS = 1000;

/** A sweep stops after this many requests and calls, which take a few milliseconds. The next goes on from there. */
const SWEEP_STEPS = 1500;
/** What it takes to name a request, or to log one, in such steps. */
const NAMING_STEPS = 4;
const LOGGING_STEPS = 12;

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
  /** A request that takes less than this needs no second look at its end. */
  #notableMs;
  /** @type {NodeJS.Timeout | undefined} */
  #sweeper;
  #sweeperMs = 0;
  #sweepAt = 0;
  /** How many of the open ones the sweeps have still to visit in this round, and how long the last round took. */
  #unvisited = 0;
  #sweepsInRound = 0;
  #roundMs = SWEEP_MS;
  /** Whether this round has met one that may become slow, and one that is. */
  #isLively = false;
  #hasSlow = false;
  #sweptOwner = lastOwner;
  #sweptOpen = 0;
  /** No sweep is due soon. */
  #resting = true;
  #tidyMs;
  #tidiedAt = 0;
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
  #recorder;
  #table;
  #traffic;
  #onSlow;

  /** @param {import('../host').Surroundings} surroundings */
  constructor({ settings, recorder, outside, onSlow }) {
    this.#settings = settings;
    this.#recorder = recorder;
    this.#table = recorder.requests;
    this.#traffic = recorder.traffic;
    this.#outside = outside;
    this.#onSlow = onSlow;
    this.routes = new Routes(recorder.routesBytes);
    this.#thresholds = new Thresholds(settings, this.routes);
    this.#situation = new Situation(recorder);
    const hangMs = settings.hangMs || Infinity;
    this.#tidyMs = Math.min(settings.historyMs / 10, Math.max(hangMs / 5, 5 * SWEEP_MS), 1000);
    this.#memorableMs = Math.min(settings.stallMs || Infinity, hangMs) / 2;
    this.#notableMs = Math.min(
      this.#thresholds.leastMs,
      this.#memorableMs,
      2 * settings.intervalMs,
    );
  }

  /** @param {Work} work */
  begin(work) {
    const time = now();
    work.start = time;
    work.owner = lastOwner = (lastOwner & MAX_OWNER) + 1;
    work.index = this.#open.push(work) - 1;
    work.enlist(this.#table);
    this.#traffic.began(time);
    if (this.#resting) this.#planSweep(time, SWEEP_MS);
    if (this.waits?.sites.wanted.size) this.waits.consider(work);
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
    if (work.age) work.age.slowMs = this.#thresholds.of(work);
    if (work.age && this.#resting) this.#planSweep(now(), SWEEP_MS);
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
      else this.#logIfSlow(work, time);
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
    const slow = slowMs !== false && (loggedAt > 0 || ms >= slowMs);

    // Those that are counted one by one take no part in the sampling.
    const isExact = slow || loggedAt > 0 || work.label !== undefined;
    if (isExact) routes.countdown++;
    const sampled = routes.countdown <= 0;
    const weight = sampled ? routes.takeSample() : Number(isExact && loggedAt === 0);
    const wasHeld = this.#heldAt > work.start || time - this.#sweepAt > this.#memorableMs;
    const memorable = ms >= this.#memorableMs && (wasHeld || !this.owners || work.ranUs >= 0);
    if (weight > 0 || slow || memorable || work.ranUs / 1000 >= this.#notableMs / 2)
      work.label = cut(work.name());
    if ((weight > 0 || slow) && !work.isStream()) {
      if (weight > 0)
        this.#thresholds.learn(work, routes.add(work.name(), ms, weight, slow), ms, slow);
      else routes.add(work.name(), time - loggedAt, 0, true);
      if (slow) this.#report(work, time, ending);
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
    work.age = null;
    const { family } = work;
    if (family) {
      // Or a job that starts its successor before it ends would keep all of its forebears.
      work.parent = nearestOpen(work.parent) ?? null;
      if (--family.open === 0) {
        if (family.isTraced || family.studiedAt > 0) this.waits?.close(family, work);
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
    this.#outside.runInAsyncScope(this.#onSlow, null, {
      since,
      until,
      afterMs: Math.round(since - work.start) || undefined,
      label,
      tags: work.tags,
      http,
      open: ending === 'open',
      work,
      parent: work.parent,
      ran: this.owners ? ran : undefined,
      story: this.waits?.storyteller(work, label, since, ending, http?.status),
    });
  }

  /** Logs an open work, or what has come since it was last logged. @param {Work} work @param {number} time */
  #logIfSlow(work, time) {
    const age = this.#ageOf(work);
    const ms = time - (age.loggedAt || work.start);
    if (this.paused || age.slowMs === false || ms < age.slowMs || work.isStream()) return;
    this.routes.add(cut(work.name()), ms, age.loggedAt ? 0 : 1, true);
    this.#report(work, time, 'open');
    age.loggedAt = time;
  }

  /** @param {Work} work @returns {Age} */
  #ageOf(work) {
    work.age ??= { slowMs: this.#thresholds.of(work), loggedAt: 0, row: undefined };
    return work.age;
  }

  /** @param {number} time @param {number} ms */
  #planSweep(time, ms) {
    this.firstAt = Math.min(this.firstAt, time);
    this.#resting = ms > SWEEP_MS;
    this.#sweepAt = time + ms;
    if (ms === this.#sweeperMs) return void this.#sweeper?.refresh();
    clearTimeout(this.#sweeper);
    this.#sweeperMs = ms;
    this.#sweeper = this.#outside.runInAsyncScope(() =>
      setTimeout(() => this.#sweep(), ms).unref(),
    );
  }

  #sweep() {
    const time = now();
    if (time - this.#sweepAt > this.#memorableMs) this.#heldAt = time;
    if (time - this.#sweepAt > this.#tidyMs) this.#unblockedAt = time;
    const open = this.#open;
    const begun = (lastOwner - this.#sweptOwner) & MAX_OWNER;
    const ended = begun + this.#sweptOpen - open.length;
    const hadTraffic = begun > 0;
    this.#sweptOpen = open.length;
    this.#sweptOwner = lastOwner;
    // While there is traffic, the timer goes on: that is cheaper than to start it again.
    this.#resting = true;
    if (open.length > 0 || hadTraffic) this.#planSweep(time, SWEEP_MS);
    this.owners?.report();
    if (this.#unvisited === 0) {
      this.#roundMs = this.#sweepsInRound * SWEEP_MS || SWEEP_MS;
      this.#sweepsInRound = 0;
      this.#unvisited = open.length;
      this.#isLively = false;
    }
    this.#sweepsInRound++;
    this.waits?.beginSweep(this.#roundMs, open.length);
    // From the back, since an end moves the last one forward.
    this.#unvisited = Math.min(this.#unvisited, open.length);
    for (let steps = 0; this.#unvisited > 0 && steps < SWEEP_STEPS; )
      steps += this.#visit(open[--this.#unvisited], time);
    this.waits?.endSweep(time, ended);
    if (time - this.#tidiedAt >= this.#tidyMs) this.#tidy(time);
    if (open.length > 0 && this.#unvisited === 0 && !this.#isLively && !hadTraffic)
      this.#planSweep(time, this.#tidyMs);
  }

  /** Returns how many steps that took. @param {Work} work @param {number} time */
  #visit(work, time) {
    const ms = time - work.start;
    const leastMs = work.slowMs ?? this.#thresholds.leastMs;
    // Its own threshold may take its label to work out, which most requests never need.
    const age =
      leastMs === false || ms >= Math.min(leastMs / 2, this.#tidyMs) ? this.#ageOf(work) : work.age;
    const slowMs = age ? age.slowMs : leastMs;
    this.#isLively ||= slowMs !== false;
    if (ms < SWEEP_MS / 2) return 1;
    if (work.isAbandoned()) {
      this.end(work, 'aborted');
      return LOGGING_STEPS;
    }
    let steps = 1 + (this.waits?.visit(work, time, slowMs) ?? 0);
    if (age && this.#table.crowded && work.isStream()) return this.#exempt(work, age);
    if (!age || slowMs === false || ms < slowMs) return steps;
    if (!age.row || time - age.row.at >= this.#tidyMs) {
      steps += NAMING_STEPS;
      this.#situation.rowOf(work, this.waits, time);
      if (work.isStream()) return this.#exempt(work, age);
    }
    this.#hasSlow = true;
    const { historyMs, hangMs } = this.#settings;
    const movedAt = Math.max(this.#unblockedAt, work.family?.movedAt ?? 0);
    const isStuck =
      !age.loggedAt && hangMs !== false && ms >= hangMs && time - movedAt >= hangMs / 2;
    // Or its start would leave the history.
    if (!isStuck && time - (age.loggedAt || work.start) < historyMs - 2 * this.#tidyMs)
      return steps;
    this.#logIfSlow(work, time);
    return steps + LOGGING_STEPS;
  }

  /** A stream is meant to stay open, and must not fill the table. @param {Work} work @param {Age} age */
  #exempt(work, age) {
    age.slowMs = false;
    if (this.#table.crowded) {
      this.#table.forget(work.slot);
      work.slot = NO_SLOT;
    }
    return NAMING_STEPS;
  }

  /** @param {number} time */
  #tidy(time) {
    this.#tidiedAt = time;
    this.onTidy();
    // A hang or a signal leaves no chance to ask.
    this.#situation.publish(this.#hasSlow ? this.#open : [], this.waits, time);
    this.#hasSlow = false;
  }
}

module.exports = { Workload };
