// What the host's files use to tell of calls. For a request that is young, a call costs one small object.

const { now } = require('../../clock');
const { addon } = require('../../engine/binary');
const { Family, nearestOpen } = require('../family');
const { Call, LEAST_POOL_MS, SWEEP_MS, Wait } = require('./call');
const { Line } = require('./lines');

/** @import { Kind } from './call' */
/** @import { Work } from '../work' */

/** Calls that look alike have their stacks taken while there are no more than this in two seconds. */
const RARE = 20;
const RARE_MS = 1000;
const LIKENESSES = 251;

/** A request that makes more than this between two sweeps has the rest go unseen. */
const MAX_CALLS = 20_000;

/** A shorter delay behind other requests is not worth a system call. */
const LEAST_DELAY_MS = 10;

class Calls {
  /** In a crowd, a request keeps only so many calls that have ended before any sweep met them. */
  room = MAX_CALLS;
  /** By connection, or by pool. @type {WeakMap<object, Line>} */
  #lines = new WeakMap();
  /** How many calls of each likeness there were in this second and the last. */
  #recent = new Uint32Array(LIKENESSES);
  #earlier = new Uint32Array(LIKENESSES);
  #countedAt = 0;
  #owners;
  #stacks;
  #handle;

  /**
   * @param {import('../../host/contexts').Owners} owners
   * @param {import('./stacks').Stacks} stacks
   * @param {import('../../engine/native').Handle} handle
   */
  constructor(owners, stacks, handle) {
    this.#owners = owners;
    this.#stacks = stacks;
    this.#handle = handle;
  }

  /**
   * Stamps a call of the work that is running, or of nobody. Call it where the caller makes the call.
   * @param {Kind} kind @param {unknown} subject @param {unknown} [detail]
   * @param {number} [likeness] Any cheap number that tells this call from more common ones of its kind.
   */
  stamp(kind, subject, detail, likeness = 0) {
    const call = this.stampFor(this.#owners.current(), kind, subject, detail);
    const family = call.work?.family;
    if (!family || kind.role === 'yield') return call;
    const isRare = this.#isRare(likeness * 7 + kind.role.length, call.start);
    const isAsked = family.stacksAsked > 0 && kind.role !== 'await';
    if (isAsked) family.stacksAsked--;
    if (isAsked || isRare) call.caller = this.#stacks.ofCall(call.start, isAsked && family);
    return call;
  }

  /**
   * The same for a call that is made on a work's behalf, from wherever.
   * @param {Work | undefined} work @param {Kind} kind @param {unknown} subject @param {unknown} [detail]
   * @param {Call} [earlier] The step of the same call that came before.
   */
  stampFor(work, kind, subject, detail, earlier) {
    const call = new Call(kind, nearestOpen(work), subject, detail);
    call.caller = earlier?.caller;
    if (!call.work) return call;
    const family = Family.of(call.work);
    const { calls } = family;
    if (calls.length >= this.room) {
      const last = calls[calls.length - 1];
      const isDropped = calls.length >= MAX_CALLS || !(last.wait || last.isOpen);
      if (isDropped) calls.pop();
      family.coarse ||= isDropped;
    }
    calls.push(call);
    return call;
  }

  /** @param {object} connection Or a pool. */
  lineOf(connection) {
    const line = this.#lines.get(connection);
    return line ?? /** @type {Line} */ (this.#lines.set(connection, new Line()).get(connection));
  }

  /** @param {object} connection Which a pool has handed out. @param {Call | undefined} call Who waited for it. */
  taken(connection, call, time = now()) {
    const line = this.lineOf(connection);
    line.taker = call;
    line.takenAt = time;
    if (call) call.hasQueued = time - call.start >= LEAST_POOL_MS;
    return line;
  }

  /** A socket is about to hand over what it has read. @param {Call | undefined} call What that is for. @param {any} socket */
  onRead(call, socket) {
    const time = call?.work ? now() : 0;
    const hasLasted = call !== undefined && time - call.start >= SWEEP_MS;
    // Entering costs more than all else here. A promise's job has its context anyway, and a quick
    // reply is too little work to matter, unless it would be put down to somebody else.
    if (hasLasted || (call && !call.promise) || this.#owners.current())
      this.#owners.enter(nearestOpen(call?.work));
    if (!hasLasted) return;
    const wait = Wait.of(call);
    wait.until = wait.heardAt = time;
    wait.ready = addon.earliestReady(this.#handle, socket._handle?.fd ?? -1, LEAST_DELAY_MS);
  }

  /** @param {number} likeness @param {number} time */
  #isRare(likeness, time) {
    if (time - this.#countedAt > RARE_MS) {
      [this.#earlier, this.#recent] = [this.#recent, this.#earlier.fill(0)];
      if (time - this.#countedAt > 2 * RARE_MS) this.#earlier.fill(0);
      this.#countedAt = time;
    }
    const at = likeness % LIKENESSES;
    return ++this.#recent[at] + this.#earlier[at] <= RARE;
  }
}

module.exports = { Calls, MAX_CALLS };
