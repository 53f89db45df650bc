// Names a wait when it ends: by the call or the callback that wakes the request, and by the chain of
// `await`s that then resumes.

const { clearTimeout, now, setTimeout } = require('../../clock');
const { addon } = require('../../engine/binary');
const { callSites } = require('../../host/stacks');
const { Budget } = require('../budget');
const { Family } = require('../family');
const { Spells } = require('./spells');
const { LEAST_DELAY_OF_SHORT_WAIT_MS } = require('./story');
const { Wait } = require('./wait');
const { describeModule, describeResource, describeSocket } = require('./words');

/** @import { Work } from '../work' */
/** @import { Watch } from './watch' */

/** The first jobs after a wake are often a library's, with no path to the application. */
const CAPTURES_PER_WAKE = 100;

/** If one seems to take longer, the thread was kept off the CPU. */
const LONGEST_CAPTURE_MS = 0.5;

/** Once the spare budget is spent, calls do not ask for so long. It earns a stack or two meanwhile. */
const SPARE_REST_MS = 100;
const FAR_TOO_MANY_CALLS = 50;

/** With more than this, a request may be in a loop. */
const FEW_WAITS = 8;

/** How long after a call's end its driver may settle the promise, in another callback. */
const SETTLING_MS = 5;

/** What to add to a timer's `_idleStart` to get performance.now()'s time. */
function timerOffset() {
  const timer = /** @type {any} */ (setTimeout(() => {}, 1));
  clearTimeout(timer);
  return now() - timer._idleStart;
}

/** Of a loop's short rounds, a few have a stack. The strides are primes, for loops of several calls. @param {number} round */
const standsForRest = (round) => round <= 4 || round % (round < 64 ? 7 : 31) === 0;

class Watcher {
  /** For the stacks of requests that are old. */
  budget = new Budget(0.003, 250);
  /** Those that have woken in this episode. @type {Set<Family>} */
  woken = new Set();
  /** Hears of each `await` of a scout. @type {(watch: Watch, promise: object) => void} */
  onAwait = () => {};
  /** Has a request that may be slow watched, and says if the loop was held. @type {(call: Wait) => boolean} */
  onLongCall = () => false;

  /** For the stacks of any call, and of requests that are still far from slow. */
  #spare = new Budget(0.001, 20);
  #spareAt = 0;
  /** The calls that have had no stack since the spare budget last ran out. */
  #passedOver = 0;
  /** When each promise of a watched request was made. @type {WeakMap<object, number>} */
  #starts = new WeakMap();
  /** The job in which the last stack was taken: a second look would show the same. @type {object | undefined} */
  #capturedJob;
  /** The last episode whose socket read for a known request. */
  #servedEpisode = 0;
  #timerOffset = timerOffset();
  #host;
  #handle;
  #owners;
  #notebook;
  #stacks;
  #events;

  /**
   * @param {import('../../host/registry').Registry} host @param {import('../../engine/native').Handle} handle
   * @param {import('../../host/contexts').Owners} owners
   * @param {import('./notebook').Notebook} notebook @param {import('./stacks').Stacks} stacks
   */
  constructor(host, handle, owners, notebook, stacks) {
    this.#host = host;
    this.#handle = handle;
    this.#owners = owners;
    this.#notebook = notebook;
    this.#stacks = stacks;
    this.spells = new Spells(host, {
      made: (hook, promise, parent) => this.#onEvent(hook, promise, true, parent),
      settled: (hook, promise) => this.#onEvent(hook, promise, false, undefined),
    });
    this.#events = this.spells.events;
  }

  /** Lets go of what an episode left. */
  forget() {
    this.#capturedJob = undefined;
    this.woken.clear();
  }

  /** @param {Wait} call Which its caller is making now. */
  onCall(call) {
    const watch = call.work.family?.watch;
    if (watch) this.onSign(call.work);
    if (call.from < this.#spareAt && !watch?.awaits) this.#passedOver++;
    else this.#takeCaller(call, watch?.awaits ? this.spells.scoutBudget : this.#spare);
  }

  /** @param {Wait} call @param {Budget} budget */
  #takeCaller(call, budget) {
    if (budget.level(call.from) > 0) {
      call.found.caller = this.#paying(budget, () => this.#stacks.ofCall(callSites(this.onCall)));
    } else if (budget === this.#spare) {
      if (this.#passedOver > FAR_TOO_MANY_CALLS) budget.ration(-1, call.from);
      this.#passedOver = 0;
      this.#spareAt = call.from + SPARE_REST_MS;
    }
  }

  /** @param {Wait} call Which has just ended, and is in the notebook. */
  onCallEnd(call) {
    const family = Family.of(call.work);
    // A socket forgets its address when it closes.
    if (call.kind !== 'query' && call.kind !== 'pool') void call.what;
    const wasHeld = !family.watch && this.onLongCall(call);
    if (family.watch || wasHeld) call.found.ready = this.#readyAt(call.from, call.socket);
    if (!family.watch) return;
    this.#servedEpisode = this.spells.episode;
    this.#events.look();
    family.watch.callback = this.#callbackKey(); // A time-out's timer is no wait of its own.
    this.#wake(family, family.watch, call, call.kind !== 'connecting' && !call.found.stack);
  }

  /**
   * An outbound socket has read a piece of a reply, or something that nobody asked for.
   * @param {Work} work Watched. @param {object} socket @param {Wait | undefined} call @param {number} from Or 0.
   */
  onRead(work, socket, call, from) {
    this.#servedEpisode = this.spells.episode;
    const family = Family.of(work);
    if (call?.until !== 0) this.extend(work, describeSocket(socket), from, socket);
    // The headers of an HTTP reply resume the caller long before its end.
    else if (family.watch)
      this.#wake(family, family.watch, call, call.kind === 'http' && !call.findings?.stack);
  }

  /**
   * One more piece of something that arrives in pieces.
   * @param {Work} work Watched. @param {string} what @param {number} from Or 0. @param {object} socket
   */
  extend(work, what, from, socket) {
    const family = Family.of(work);
    const last = family.waits.at(-1);
    const goesOn =
      last?.socket === socket &&
      (last.kind === 'socket' || !last.findings?.stack) &&
      from - last.until < 1;
    if (!family.watch) return;
    if (!goesOn) {
      this.#woke(work, what, from || undefined, this.#readyAt(from, socket)).socket = socket;
      return;
    }
    last.until = now();
    last.found.ready = this.#readyAt(from, socket);
    this.#wake(family, family.watch, last, !last.found.stack);
  }

  /** A request writes or calls. If it does so from a callback, that is what it waited for. @param {Work | undefined} work */
  onSign(work) {
    const watch = work?.family?.watch;
    if (!work || !watch?.members) return;
    this.#events.look();
    const wait = this.#events.inside === 'callback' && this.#onCallback(work, watch, undefined);
    if (wait && watch.waking === wait) this.#capture(watch, this.onSign);
  }

  /** Node ends the process if a hook throws. @param {Function} hook @param {object | undefined} promise @param {boolean} made @param {object | undefined} parent */
  #onEvent(hook, promise, made, parent) {
    try {
      const events = this.#events;
      events.look();
      const work = this.#owners.current();
      const watch = work?.family?.watch;
      if (work && watch) {
        if (watch.members > 0 && events.inside === 'job') this.#onJob(work, watch, hook);
        else if (watch.members > 0)
          this.#onOutsideJob(work, watch, hook, made, made ? undefined : promise);
        if (made && promise) this.#starts.set(promise, now());
        if (parent && watch.awaits) this.onAwait(watch, parent);
      }
      this.spells.count();
    } catch (error) {
      this.#host.report(error);
    }
  }

  /** @param {Work} work @param {Watch} watch @param {Function} hook @param {boolean} made @param {object | undefined} settled Async hooks do not say which. */
  #onOutsideJob(work, watch, hook, made, settled) {
    if (this.#events.inside === 'callback') {
      this.#onCallback(work, watch, settled);
    } else if (!made && !this.#continues(Family.of(work), watch) && this.budget.level(now()) > 0) {
      // Some of Node's modules call back from a tick, so only the code that is running tells of them.
      const what = this.#paying(this.budget, () => describeModule(callSites(hook)));
      const from = settled && this.#starts.get(settled);
      if (what) this.#woke(work, what, from, this.#readyAt(from));
    }
  }

  /** An interval's callbacks share an id. */
  #callbackKey() {
    return this.#events.id + (this.#events.resource?._idleStart ?? 0) / 1e12;
  }

  /** A callback runs in the request's own context. @param {Work} work @param {Watch} watch @param {object | undefined} settled */
  #onCallback(work, watch, settled) {
    const key = this.#callbackKey();
    if (watch.callback === key) return undefined;
    watch.callback = key;
    const { resource } = this.#events;
    const kind = resource.constructor?.name;
    const from = settled && this.#starts.get(settled);
    if (kind === 'Timeout') {
      // Node knows its start, also if it has been refreshed since, but only to the millisecond. That
      // could make it overlap the wait that led to it.
      const started = resource._idleStart + this.#timerOffset;
      const exact = [from, work.family?.waits.at(-1)?.until].find(
        (time) => time && Math.abs(started - time) <= 2,
      );
      return this.#woke(work, 'timer', exact ?? started, started + resource._idleTimeout);
    }
    if (kind === 'Immediate')
      return from === undefined ? undefined : this.#woke(work, undefined, from, from);
    const what = describeResource(resource);
    return what === undefined ? undefined : this.#woke(work, what, from, this.#readyAt(from));
  }

  /** @param {Work} work @param {Watch} watch @param {Function} hook */
  #onJob(work, watch, hook) {
    const { job, resource } = this.#events;
    if (!this.#continues(Family.of(work), watch)) {
      // Somebody else's callback woke it, as with a mutex or a queue. A lock was given just now, but
      // a shared socket's reply or a worker's may have lain there.
      const from = job && this.#starts.get(job);
      const isWorker = resource?.constructor?.name === 'MessagePort';
      const isShared =
        typeof resource?.getpeername === 'function' && this.#servedEpisode !== this.spells.episode;
      this.#woke(
        work,
        isWorker ? 'worker thread' : undefined,
        from,
        isWorker || isShared ? this.#readyAt(from) : Infinity,
      );
    }
    const wait = watch.waking;
    if (!wait || (job && job === this.#capturedJob)) return;
    this.#capturedJob = job;
    if (!this.#capture(watch, hook)) return;
    const awaitedAt = job && this.#starts.get(job);
    wait.found.unseenAwait = awaitedAt === undefined && this.spells.onSince <= watch.since;
    wait.found.awaitedAt = Math.min(
      awaitedAt ?? (wait.found.unseenAwait ? watch.since : Infinity),
      wait.from,
    );
  }

  /** Looks for the stack of the wait that is waking. @param {Watch} watch @param {Function} above */
  #capture(watch, above) {
    const wait = /** @type {Wait} */ (watch.waking);
    const isEarly = now() - Family.of(wait.work).root.start < watch.slowMs / 2;
    wait.found.stack = this.#paying(isEarly ? this.#spare : this.budget, () =>
      this.#stacks.ofWait(callSites(above)),
    );
    if (wait.found.stack || --watch.capturesLeft === 0) {
      watch.waking = undefined;
      this.spells.endWake();
    }
    return wait.found.stack;
  }

  /** Whether the family runs because of its latest wait. @param {Family} family @param {Watch} watch */
  #continues(family, watch) {
    if (watch.episode === this.spells.episode) return true;
    const last = family.waits.at(-1);
    if (!last || (last.kind === 'seen' && !last.socket) || now() - last.until > SETTLING_MS)
      return false;
    watch.episode = this.spells.episode;
    this.spells.endEpisodeSoon();
    return true;
  }

  /** @param {Work} work @param {string | undefined} what @param {number | undefined} from If it was seen. @param {number} ready */
  #woke(work, what, from, ready) {
    const family = Family.of(work);
    const watch = /** @type {Watch} */ (family.watch);
    // What began unheard is only known to reach back to the wait before.
    const heardAll = this.spells.onSince <= watch.since;
    const unseenFrom = heardAll
      ? watch.since
      : Math.max(watch.since, family.waits.at(-1)?.until ?? 0);
    const wait = Wait.seen(work, what, from ?? unseenFrom, now(), {
      ready,
      unseenStart: from === undefined,
    });
    this.#notebook.add(family, wait);
    this.#wake(family, watch, wait, true);
    return wait;
  }

  /** @param {Family} family @param {Watch} watch @param {Wait} wait @param {boolean} wantsStack */
  #wake(family, watch, wait, wantsStack) {
    const time = now();
    const { spells } = this;
    if (watch.waking === wait && watch.episode === spells.episode) return;
    if (wantsStack && this.#affords(family, watch, wait, time)) {
      if (!watch.waking || !this.#events.on) spells.beginWake(time);
      watch.waking = wait;
      watch.capturesLeft = CAPTURES_PER_WAKE;
    } else if (watch.waking) {
      watch.waking = undefined;
      spells.endWake();
    }
    if (!this.#events.on && (family.call || time - family.root.start < watch.slowMs / 4)) return;
    watch.episode = spells.episode;
    this.woken.add(family);
    spells.endEpisodeSoon();
  }

  /**
   * Most old requests never prove slow. So the budget is for those that are well on their way, and
   * the last of it for a wait that is itself that long.
   * @param {Family} family @param {Watch} watch @param {Wait} wait @param {number} time
   */
  #affords(family, watch, wait, time) {
    const ms = time - wait.from;
    if (
      ms < LEAST_DELAY_OF_SHORT_WAIT_MS &&
      wait.kind === 'pool' &&
      family.waits.at(-2)?.kind !== 'pool'
    )
      return false;
    if (ms < watch.slowMs / 8) {
      // In a crowd only the cause matters, which a few short waits are not.
      if (watch.round && family.waits.length <= FEW_WAITS) return false;
      if (!standsForRest(++watch.wakes)) return false;
    }
    const age = (time - family.root.start) / watch.slowMs;
    if (age < this.spells.leastAge) return false;
    const floor = age < 0.75 ? 0.5 : ms >= watch.slowMs / 2 ? -0.5 : 0;
    const affords =
      (age < 0.5 ? this.#spare.level(time) > 0 : this.budget.level(time) > floor) &&
      this.spells.isSolvent(time);
    family.coarse ||= !affords;
    return affords;
  }

  /** @template T @param {Budget} budget @param {() => T} take */
  #paying(budget, take) {
    const before = now();
    const taken = take();
    budget.spend(Math.min(now() - before, LONGEST_CAPTURE_MS));
    return taken;
  }

  /**
   * The earliest that this callback's reason can have been there. Finding out can take a system
   * call, which a wait that is too short to have been delayed is not worth.
   * @param {number | undefined} from When the wait began. @param {any} [socket]
   */
  #readyAt(from, socket) {
    if (from && now() - from < LEAST_DELAY_OF_SHORT_WAIT_MS) return Infinity;
    const handle = socket?._handle ?? this.#events.resource;
    const descriptor = typeof handle?.getpeername === 'function' ? (handle.fd ?? -1) : -1;
    return addon.earliestReady(this.#handle, descriptor, LEAST_DELAY_OF_SHORT_WAIT_MS);
  }
}

module.exports = { Watcher };
