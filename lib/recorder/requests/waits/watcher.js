// Finds where old requests wait. Nothing is done when a wait begins. It is named when it ends: by
// the callback that wakes the request, and by the chain of `await`s that then resumes.

const { now, setTimeout, clearTimeout } = require('../../clock');
const { addon } = require('../../engine/binary');
const { Family } = require('../family');
const { Budget } = require('./budget');
const { Hooks } = require('./hooks');
const { Notebook } = require('./notebook');
const { CLIENT, describeResource, describeSocket } = require('./resources');
const { Stacks } = require('./stack');
const { LEAST_DELAY_OF_SHORT_WAIT_MS, Wait } = require('./story');

/** @import { Work } from '../work' */

/** The first jobs after a wake are often a library's, with no path to the application. */
const CAPTURES_PER_WAKE = 100;

/** If one seems to take longer, the thread was kept off the CPU. */
const LONGEST_CAPTURE_MS = 0.5;

/** How long after a call's end its driver may settle the promise, in another callback. */
const SETTLING_MS = 5;

/** A family, with the waits that it keeps however full the notebook is. */
const BYTES_PER_FAMILY = 600;

/** What to add to a timer's `_idleStart` to get performance.now()'s time. */
function timerOffset() {
  const timer = /** @type {any} */ (setTimeout(() => {}, 1));
  clearTimeout(timer);
  return now() - timer._idleStart;
}

class Watcher {
  /** When a request last went unwatched, for lack of memory. */
  fullAt = -Infinity;

  #maxFamilies;
  /** How many families have an old member. */
  #families = 0;
  /** Those of them that are not yet well on their way to being slow, oldest first. @type {Set<Family>} */
  #early = new Set();
  /** When each await and each resource of theirs began. @type {WeakMap<object, number>} */
  #starts = new WeakMap();
  #captures = new Budget(0.01, 250);
  /** For the stacks of families that ended early, which no record shows. */
  #wasted = new Budget(0.001, 40);
  /** The job in which the last stack was taken: a second look would show the same. @type {object | undefined} */
  #capturedJob;
  /** The last episode whose socket read for a known request. */
  #servedEpisode = 0;
  #timerOffset = timerOffset();
  #hooks;
  #notebook;
  #stacks;
  #handle;
  #owners;
  #onError;

  /**
   * @param {import('../../engine/recorder').Recorder} recorder
   * @param {import('../owners').Owners} owners @param {(error: unknown) => void} onError
   */
  constructor({ handle, waitsBytes }, owners, onError) {
    this.#handle = handle;
    this.#owners = owners;
    this.#onError = onError;
    this.#maxFamilies = (waitsBytes * 0.75) / BYTES_PER_FAMILY;
    this.#notebook = new Notebook(waitsBytes * 0.2);
    this.#stacks = new Stacks(handle, waitsBytes * 0.05);
    const noteStart = (/** @type {object} */ made) => {
      if (this.#watched()) this.#starts.set(made, now());
    };
    this.#hooks = new Hooks({
      cares: () => this.#watched() !== undefined,
      created: noteStart,
      awaited: noteStart,
      called: (resource) => this.#ifWatched(this.#onCallback, resource, undefined),
      ticked: () => this.#ifWatched(this.#continues, undefined, undefined),
      resumed: (hook, job) => this.#ifWatched(this.#onJob, hook, job),
    });
  }

  /** @param {Work} work Now old. @param {number} time */
  watch(work, time) {
    if (this.#families >= this.#maxFamilies && !work.family?.watched) {
      this.fullAt = time;
      return;
    }
    const family = Family.of(work);
    work.watched = true;
    if (family.watched++ > 0) return;
    family.watchedAt = time;
    this.#families++;
    this.#early.add(family);
  }

  /** @param {Work} work */
  unwatch(work) {
    const family = Family.of(work);
    work.watched = false;
    family.coarse ||= this.#hooks.deafAt > family.watchedAt;
    if (--family.watched > 0) return;
    this.#families--;
    if (this.#early.delete(family)) this.#wasted.spend(family.capturedMs);
    family.capturedMs = 0;
  }

  /** @param {Family} family All of whose members have ended. */
  close(family) {
    this.#notebook.close(family);
  }

  /**
   * Turns the hooks on or off, and returns when that is next due. Call it from a timer's callback.
   * Hooks that have run out of budget keep what they earn for the next family that stops being early.
   * @param {number} time @param {number} earlyMs How long a family is early, once it is watched.
   */
  update(time, earlyMs) {
    const early = this.#early.size;
    let next = Infinity;
    for (const family of this.#early) {
      next = family.watchedAt + earlyMs;
      if (next > time) break;
      this.#early.delete(family);
      next = Infinity;
    }
    this.#hooks.recover(time, this.#early.size < early);
    if (this.#families > 0) this.#hooks.start();
    else this.stop();
    return next;
  }

  stop() {
    this.#hooks.stop();
    this.#capturedJob = undefined;
  }

  /** @param {Work} work @param {any} socket An outbound one, which has just read. @param {number} from Or 0. */
  onRead(work, socket, from) {
    this.#servedEpisode = this.#hooks.episode;
    if (!work.family?.watched) return;
    this.#extend(work, describeSocket(socket), from || undefined, socket);
  }

  /** @param {Work} work A piece of whose body has come. @param {object} socket @param {number} from When the last did. */
  onBody(work, socket, from) {
    if (!work.family?.watched) return;
    // While the request waited for something else, the client held nothing up.
    this.#extend(work, CLIENT.upload, Math.max(from, work.family.waits.at(-1)?.until ?? 0), socket);
  }

  /**
   * One more piece of something that arrives in pieces.
   * @param {Work} work Watched. @param {string | undefined} what @param {number | undefined} from
   * @param {object} socket
   */
  #extend(work, what, from, socket) {
    const family = Family.of(work);
    const last = family.waits.at(-1);
    const goesOn =
      last && !last.stack && !last.kind && last.socket === socket && (from ?? 0) - last.until < 1;
    if (goesOn) this.#notebook.takeBack(family);
    const since = goesOn ? last.from : from;
    const wait = this.#woke(work, what, since, this.#readyAt(since, socket));
    wait.socket = socket;
  }

  /** @param {import('./calls').Call} call Which has just ended. Its work is watched. */
  onCallEnd({ work, from, what, kind, socket }) {
    const family = Family.of(work);
    const last = family.waits.at(-1);
    // The read that brought the reply has been noted already.
    const read =
      family.episode === this.#hooks.episode &&
      last?.socket &&
      !last.kind &&
      !last.stack &&
      last.from >= from;
    if (read) this.#notebook.takeBack(family);
    const wait = this.#woke(work, what, from, read ? last.ready : this.#readyAt(from, socket));
    wait.kind = kind;
    wait.socket = socket;
  }

  /** The running work, if its family is watched. */
  #watched() {
    const work = this.#owners.current();
    return work?.family?.watched ? work : undefined;
  }

  /**
   * Node ends the process if a hook throws.
   * @template A, B
   * @param {(this: Watcher, work: Work, a: A, b: B) => unknown} method @param {A} a @param {B} b
   */
  #ifWatched(method, a, b) {
    const work = this.#watched();
    if (!work) return;
    try {
      method.call(this, work, a, b);
    } catch (error) {
      if (!(error instanceof RangeError)) this.#onError(error); // That is the application's deep stack.
    }
  }

  /**
   * The earliest that this episode's reason can have been there. Finding out can take a system
   * call, which a wait that is too short to have been delayed is not worth.
   * @param {number | undefined} from When the wait began. @param {any} [socket]
   */
  #readyAt(from, socket) {
    if (from !== undefined && now() - from < LEAST_DELAY_OF_SHORT_WAIT_MS) return Infinity;
    const handle = socket?._handle ?? this.#hooks.resource;
    return addon.earliestReady(
      this.#handle,
      typeof handle?.getpeername === 'function' ? (handle.fd ?? -1) : -1,
      LEAST_DELAY_OF_SHORT_WAIT_MS,
    );
  }

  /** @param {Work} work @param {string | undefined} what @param {number | undefined} from If it was seen. @param {number} ready */
  #woke(work, what, from, ready) {
    const family = Family.of(work);
    const until = now();
    const wait = new Wait(work, what, from ?? family.watchedAt, Math.min(ready, until), until);
    wait.unseenStart = from === undefined;
    this.#notebook.add(family, wait);
    family.episode = this.#hooks.episode;

    family.capturesLeft = this.#affordsStack(wait) ? CAPTURES_PER_WAKE : 0;
    if (family.capturesLeft > 0) this.#hooks.listen();
    else family.coarse = true;
    return wait;
  }

  /**
   * Most old requests never prove slow. So as the budget runs low, it is kept for those that are
   * well on their way, and the last of it for a wait that is itself that long.
   * @param {Wait} wait
   */
  #affordsStack({ work, from, until }) {
    const { root } = Family.of(work);
    const quarter = (work.slowMs || root.slowMs || 0) / 4;
    const level = this.#captures.level(until);
    if (until - from >= quarter) return level > -0.5;
    if (until - root.start >= quarter) return level > 0;
    return level > 0.5 && !this.#hooks.frugal && this.#wasted.level(until) > 0;
  }

  /** @param {Work} work @param {any} resource */
  #onCallback(work, resource) {
    const kind = resource.constructor?.name;
    let from = this.#startOf(Family.of(work), resource);
    if (kind === 'Immediate') {
      const wait = this.#woke(work, undefined, from, 0);
      wait.ready = wait.from;
    } else if (kind === 'Timeout') {
      // Node knows its start to the millisecond, and also if it has been refreshed since.
      const started = resource._idleStart + this.#timerOffset;
      if (from === undefined || Math.abs(started - from) > 2) from = started;
      this.#starts.set(
        resource,
        this.#woke(work, 'timer', from, started + resource._idleTimeout).until,
      );
    } else if (kind === 'WriteWrap') {
      if (!Family.of(work).root.writesTo(resource.handle)) return;
      this.#woke(work, CLIENT.download, from, this.#readyAt(from));
    } else {
      const what = describeResource(kind, resource);
      if (what === undefined) return;
      const wait = this.#woke(work, what, from, this.#readyAt(from));
      if (/^(?:dns|connect)\b/.test(what)) wait.kind = 'connecting';
      this.#starts.set(resource, wait.until); // A zlib handle calls back for each chunk.
    }
  }

  /** Whether the work runs because of its latest wait. @param {Work} work */
  #continues(work) {
    const family = Family.of(work);
    if (family.episode === this.#hooks.episode) return true;
    const last = family.waits.at(-1);
    if (!last || last.stack || !(last.kind || last.socket) || now() - last.until > SETTLING_MS)
      return false;
    family.episode = this.#hooks.episode;
    return true;
  }

  /** @param {Work} work @param {Function} hook @param {object | undefined} job */
  #onJob(work, hook, job) {
    const family = Family.of(work);
    if (!this.#continues(work)) {
      // Somebody else's callback woke it, as with a mutex or a queue. Only the await is known.
      const from = this.#startOf(family, job);
      this.#woke(work, undefined, from, this.#isSharedRead() ? this.#readyAt(from) : Infinity);
    }
    if (family.capturesLeft === 0 || (job && job === this.#capturedJob)) return;
    family.capturesLeft--;
    this.#capturedJob = job;
    const before = now();
    const stack = this.#stacks.capture(hook);
    const ms = Math.min(now() - before, LONGEST_CAPTURE_MS);
    this.#captures.spend(ms);
    family.capturedMs += ms;
    const wait = family.waits.at(-1);
    if (!stack || !wait) return;
    family.capturesLeft = 0;
    wait.stack = stack;
    const awaitedAt = this.#startOf(family, job, 2);
    wait.awaitedAt = awaitedAt ?? family.watchedAt;
    wait.unseenAwait = awaitedAt === undefined;
  }

  /**
   * When a resource was made or a job's await began, or nothing if that was before the family was
   * watched. One that began while the hooks were off is only known to reach back to the wait before.
   * @param {Family} family @param {object | undefined} made @param {number} [back] Which wait that is.
   */
  #startOf(family, made, back = 1) {
    const seen = made && this.#starts.get(made);
    return (
      seen ?? (this.#hooks.deafAt > family.watchedAt ? family.waits.at(-back)?.until : undefined)
    );
  }

  /** A shared socket's reply may have lain there. Anything else, such as a lock, was given just now. */
  #isSharedRead() {
    return (
      typeof this.#hooks.resource?.getpeername === 'function' &&
      this.#servedEpisode !== this.#hooks.episode
    );
  }
}

module.exports = { Watcher };
