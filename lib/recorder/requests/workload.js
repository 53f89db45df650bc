// All the requests and tracked calls that are open, in one list, oldest first.
//
// A young request costs almost nothing: begin() and end() make no timer, promise or label, and no
// native call. One timer finds those that have grown old, which are then watched closely.

const { AsyncResource } = require('node:async_hooks');
const { cut, mergeTags } = require('../arguments');
const { clearTimeout, now, setTimeout } = require('../clock');
const { NO_SLOT } = require('../engine/activities');
const { addon } = require('../engine/binary');
const { nearestOpen, runnersOf } = require('./family');
const { Routes } = require('./routes');

/** @import { Work } from './work' */

/**
 * A slow request or tracked call.
 * @typedef {object} Slow
 * @property {number} since
 * @property {number} until
 * @property {string} label
 * @property {import('../../index').Tags} [tags]
 * @property {import('../engine/recorder').Subject['http']} [http]
 * @property {object} work
 * @property {object | null} parent The work inside which it was tracked.
 * @property {() => { own: number[], ms: number }} [ran] With attribution: its owners, and how long they ran.
 * @property {ReturnType<import('./waits').Waits['storyteller']>} [story]
 */

/** Owners are small integers, which V8 passes around without allocating. */
const MAX_OWNER = 0x3fffffff;

/** What a request leaves running is its own for this long. After that it is a service, such as a pool's timer. */
const AFTERLIFE_MS = 1000;

/** A request is old at this share of `slowMs`, which is so the most of a slow one that goes unwatched. */
const OLD_SHARE = 1 / 16;
const LEAST_OLD_MS = 5;

/** An old request is early for this many times as long again, which is until a quarter of `slowMs`. */
const EARLY_TIMES = 3;

/** A header lists the 20 oldest. */
const RELABELLED = 32;

/** Contexts outlast a run, so no run repeats the numbers of the last. */
let lastOwner = 0;

class Workload {
  paused = false;
  /** When the first work began. */
  firstAt = Infinity;
  /** @type {import('./owners').Owners | null} */
  owners = null;
  /** @type {import('./waits').Waits | null} */
  waits = null;

  /** @type {Work | null} */
  #oldest = null;
  /** @type {Work | null} */
  #newest = null;
  /** The oldest that no sweep has found old. @type {Work | null} */
  #young = null;
  /** Infinity when nothing is to be watched. */
  #oldMs = Infinity;
  /** @type {NodeJS.Timeout | undefined} */
  #sweeper;
  #sweepAt = Infinity;
  /** When the watcher wants a sweep. */
  #updateAt = Infinity;
  #tidyMs;
  #tidiedAt = 0;
  /** A timer keeps the async context that made it, which must not be a request's. */
  #outside = new AsyncResource('windowprof');
  /** Work this long may be what held the loop, so `inFlight` lists it even after its end. */
  #memorableMs;
  #settings;
  #recorder;
  #onSlow;

  /**
   * @param {import('../options').Settings} settings
   * @param {import('../engine/recorder').Recorder} recorder @param {(slow: Slow) => void} onSlow
   */
  constructor(settings, recorder, onSlow) {
    this.#settings = settings;
    this.#recorder = recorder;
    this.#onSlow = onSlow;
    this.routes = new Routes(recorder.routesBytes);
    this.#tidyMs = Math.min(settings.historyMs / 10, 1000);
    this.#memorableMs = Math.min(settings.stallMs || Infinity, settings.hangMs || Infinity) / 2;
    this.#expect(settings.slowMs);
  }

  /** @param {Work} work */
  begin(work) {
    const time = now();
    work.start = time;
    work.slowMs = this.#settings.slowMs;
    if (this.owners) work.owner = lastOwner = (lastOwner % MAX_OWNER) + 1;
    work.enlist(this.#recorder.requests);
    this.#recorder.traffic.began(time);

    work.previous = this.#newest;
    if (this.#newest) this.#newest.next = work;
    else this.#oldest = work;
    this.#newest = work;
    this.#young ??= work;
    if (this.#sweepAt > time + Math.min(this.#oldMs, this.#tidyMs)) this.#planSweep(time);
  }

  /** @param {Work} work @param {import('../arguments').CheckedAnnotation} annotation */
  annotate(work, { label, tags, slowMs }) {
    work.tags = mergeTags(work.tags, tags);
    if (label !== undefined) {
      work.label = label;
      this.#recorder.requests.rename(work.slot, label);
    }
    if (slowMs === undefined) return;
    work.slowMs = slowMs;
    if (slowMs === false && work.watched) this.waits?.watcher.unwatch(work);
    const sooner = this.#expect(slowMs);
    // A sweep passes over a request that is exempt, and does not come back to it.
    const passed = slowMs !== false && work.start < (this.#young?.start ?? Infinity);
    if (passed) this.#watch(work, now());
    if (sooner || passed) this.#planSweep(now(), passed);
  }

  /** @param {Work} work @param {boolean} [aborted] */
  end(work, aborted = false) {
    if (work.state === 'ended') return;
    const time = now();
    const ms = time - work.start;
    this.#recorder.traffic.ended(time);
    this.owners?.report();

    const counted = work.state === 'logged';
    const slow = !counted && work.slowMs !== false && ms >= work.slowMs && !this.paused;
    const weight = counted ? 0 : slow ? 1 : this.routes.weigh(work);
    const memorable = ms >= this.#memorableMs;
    if (weight > 0 || memorable || work.ranUs >= 1000) work.label = cut(work.name());
    work.state = 'ended';
    if (work.watched) this.waits?.watcher.unwatch(work);
    if (weight > 0 && !work.isStream()) {
      this.routes.add(work.name(), ms, weight, slow);
      if (slow) this.#report(work, time, aborted);
    }

    if (work.ranUs >= 0) this.#labelSamples(work);
    if (memorable) {
      this.#recorder.requests.rename(work.slot, work.name());
      this.#recorder.requests.setWaiting(work.slot, '');
      this.#recorder.requests.end(work.slot, time);
    } else {
      this.#recorder.requests.forget(work.slot);
    }
    work.ownsUntil = time + AFTERLIFE_MS;
    this.#remove(work);
  }

  /** @param {Work} work @param {number} ms It was seen running for so much longer. */
  noteRunning(work, ms) {
    if (work.ranUs < 0) {
      work.ranUs = 0;
      work.family?.addRunner(work);
      if (work.state === 'ended') this.#labelSamples(work);
    }
    work.ranUs = Math.min(work.ranUs + Math.round(ms * 1000), MAX_OWNER);
  }

  /** The owners whose samples are the running work's own. */
  ownersOfCurrent() {
    this.owners?.report();
    const work = this.owners?.current();
    return work && runnersOf(work).map(({ owner }) => owner);
  }

  /** Brings the labels that records will list up to date: a route is known only after the start. */
  relabel() {
    this.owners?.report();
    let work = this.#oldest;
    for (let i = 0; work && i < RELABELLED; i++, work = work.next) {
      if (work.slot !== NO_SLOT) this.#recorder.requests.rename(work.slot, work.name());
    }
  }

  stop() {
    clearTimeout(this.#sweeper);
    while (this.#oldest) {
      this.#oldest.state = 'ended';
      this.#oldest.ownsUntil = 0;
      this.#remove(this.#oldest);
    }
  }

  /** Returns whether requests are now old sooner. @param {number | false} slowMs */
  #expect(slowMs) {
    if (slowMs === false || !this.#settings.attribute || !this.#settings.awaits) return false;
    const before = this.#oldMs;
    this.#oldMs = Math.min(before, Math.max(slowMs * OLD_SHARE, LEAST_OLD_MS));
    return this.#oldMs < before;
  }

  /** @param {Work} work */
  #remove(work) {
    const { previous, next, family } = work;
    if (previous) previous.next = next;
    else this.#oldest = next;
    if (next) next.previous = previous;
    else this.#newest = previous;
    if (this.#young === work) this.#young = next;
    work.previous = work.next = null;
    if (family) {
      // Or a job that starts its successor before it ends would keep all of its forebears.
      work.parent = nearestOpen(work.parent) ?? null;
      if (--family.open === 0) {
        this.waits?.watcher.close(family);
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

  /** @param {Work} work @param {number} until @param {boolean} unfinished */
  #report(work, until, unfinished) {
    const all = work.family?.runners;
    const ran = () => {
      const runners = runnersOf(work, all);
      const us = runners.reduce((sum, { ranUs }) => sum + Math.max(ranUs, 0), 0);
      return { own: runners.map(({ owner }) => owner), ms: us / 1000 };
    };
    this.#outside.runInAsyncScope(this.#onSlow, null, {
      since: work.start,
      until,
      label: cut(work.name()),
      tags: work.tags,
      http: work.http(),
      work,
      parent: work.parent,
      ran: this.owners ? ran : undefined,
      story: this.waits?.storyteller(work, unfinished),
    });
  }

  /** @param {number} time @param {boolean} [atOnce] */
  #planSweep(time, atOnce = false) {
    this.firstAt = Math.min(this.firstAt, time);
    const old = (this.#young?.start ?? Infinity) + this.#oldMs;
    this.#sweepAt = atOnce ? time : Math.min(old, this.#updateAt, time + this.#tidyMs);
    clearTimeout(this.#sweeper);
    this.#outside.runInAsyncScope(() => {
      this.#sweeper = setTimeout(
        () => this.#sweep(),
        Math.max(Math.ceil(this.#sweepAt - time), 1),
      ).unref();
    });
  }

  #sweep() {
    const time = now();
    // Those that are nearly old are taken too, or a steady stream would need a sweep for each.
    for (
      ;
      this.#young && time - this.#young.start >= this.#oldMs * 0.75;
      this.#young = this.#young.next
    ) {
      this.#watch(this.#young, time);
    }
    if (time - this.#tidiedAt >= this.#tidyMs * 0.75) this.#tidy(time);
    this.#updateAt = this.waits?.watcher.update(time, this.#oldMs * EARLY_TIMES) ?? Infinity;
    this.#sweepAt = Infinity;
    if (this.#oldest) this.#planSweep(time);
  }

  /** @param {Work} work @param {number} time */
  #watch(work, time) {
    if (!this.waits || work.watched || work.slowMs === false || work.isStream()) return;
    this.waits.watcher.watch(work, time);
    if (work.call && work.watched) this.waits.calls.show(work);
  }

  /**
   * Logs the requests whose start is about to leave the history, and keeps streams from filling the
   * table or keeping the hooks on.
   * @param {number} time
   */
  #tidy(time) {
    this.#tidiedAt = time;
    this.owners?.report();
    const limit = this.#settings.historyMs - 2 * this.#tidyMs;
    const { requests } = this.#recorder;
    for (let work = this.#oldest; work; work = work.next) {
      const crowds = work.slot !== NO_SLOT && requests.crowded;
      const due =
        work.state === 'open' &&
        work.slowMs !== false &&
        time - work.start >= Math.max(limit, work.slowMs);
      if (!crowds && !due && !work.watched) continue;
      const isStream = work.isStream();
      if (isStream && crowds) {
        requests.forget(work.slot);
        work.slot = NO_SLOT;
      }
      const logs = due && !isStream && !this.paused && work.http() !== undefined;
      if (work.watched && (isStream || logs)) this.waits?.watcher.unwatch(work);
      if (!logs) continue;
      work.state = 'logged';
      this.routes.add(cut(work.name()), time - work.start, 1, true);
      this.#report(work, time, true);
    }
  }
}

module.exports = { Workload };
