// The stamp that a call leaves. It has no end of its own: whether it is open is asked of its driver.

const { cut } = require('../../arguments');
const { now } = require('../../clock');
const { addon } = require('../../engine/binary');
const { guard } = require('../../guard');

/** @import { Work } from '../work' */
/** @import { Stack } from './stacks' */

/**
 * What is particular to one kind of call. It is given the call's `subject` and `detail`.
 * @typedef {object} Kind
 * @property {Role} role
 * @property {(subject: any, detail: any) => string | undefined} describe `SERVICE ADDRESS DETAIL`, with no value in it.
 * @property {(call: Call) => boolean} [isOpen] By default, while its promise is pending.
 * @property {(subject: any, detail: any) => Iterable<object>} [inUse] A pool's connections that are taken.
 */

/**
 * `call` waits for a reply or a result, `pool` for a connection, and `connect` for a new socket. `yield`
 * only waits for its turn. `await` is any pending promise, and tells only where the request is.
 * @typedef {'call' | 'pool' | 'connect' | 'timer' | 'yield' | 'client' | 'await'} Role
 */

/** How often open requests are looked at. */
const SWEEP_MS = 20;

/** Getting a connection that was at hand is no wait. */
const LEAST_POOL_MS = 1;

const MAX_WHAT = 120;
const PENDING = 0;

/** @param {unknown} promise */
const isPending = (promise) => addon.promiseState(promise) === PENDING;

const wordsOf = guard((/** @type {Call} */ { kind, subject, detail }) => {
  const words = kind.describe(subject, detail);
  return words && cut(words, MAX_WHAT);
});

class Call {
  /** @param {Kind} kind @param {Work | undefined} work @param {unknown} subject @param {unknown} detail */
  constructor(kind, work, subject, detail) {
    this.kind = kind;
    this.work = work;
    /** Without this, a call that a sweep finds after a long turn could have been made before it or after. */
    this.start = now();
    /** @type {any} */
    this.subject = subject;
    /** @type {any} */
    this.detail = detail;
    /** What the caller was given. @type {object | undefined} */
    this.promise = undefined;
    /** The queue that it is in, and how many had joined that with it. @type {import('./lines').Line | undefined} */
    this.line = undefined;
    this.number = 0;
    /** For a driver that keeps no state to ask, but says when it is done. */
    this.ended = false;
    /** It got a pool's connection, and not at once. */
    this.hasQueued = false;
    /** Who made it, if a stack was taken. Null if that showed nobody. @type {Stack | null | undefined} */
    this.caller = undefined;
    /** Only once a sweep or a late reply has met it. @type {Wait | undefined} */
    this.wait = undefined;
  }

  get isOpen() {
    if (this.ended) return false;
    return this.kind.isOpen?.(this) ?? (!this.promise || isPending(this.promise));
  }

  get what() {
    return wordsOf(this);
  }
}

/** What has been seen of one call, or of many rounds of a loop. */
class Wait {
  /** @param {Call} call */
  constructor(call) {
    this.role = call.kind.role;
    this.work = /** @type {Work} */ (call.work);
    /** Until its words are settled. @type {Call | undefined} */
    this.call = call;
    /** @type {string | undefined} */
    this.words = undefined;
    this.from = this.until = call.start;
    /** From when on the request could have run, as far as is known. */
    this.ready = Infinity;
    /** When a piece of its reply was last read, or 0. */
    this.heardAt = 0;
    this.count = 1;
    this.caller = call.caller;
    /** Who awaits it, if its promise was read. Null if that showed nobody. @type {Stack | null | undefined} */
    this.chain = undefined;
    this.pending = this.timedOut = false;
    /** For a timer: what it does when it fires. @type {'raises' | 'background' | undefined} */
    this.purpose = undefined;
    /** Who was in its way for most of the time. @type {import('./holders').Lead | undefined} */
    this.lead = undefined;
  }

  /** @param {Call} call */
  static of(call) {
    call.wait ??= new Wait(call);
    return call.wait;
  }

  get what() {
    return this.call ? this.call.what : this.words;
  }

  /** The function that awaits a call names it, unless only the one that made it has a name. */
  get stack() {
    const { chain, caller } = this;
    return (chain?.isNamed || !caller?.isNamed ? (chain ?? caller) : caller) ?? undefined;
  }

  /** Makes its words, and lets go of the driver's objects. */
  settle() {
    this.words = this.what;
    this.call = undefined;
    return this;
  }

  /** @param {Partial<Wait>} changes @returns {Wait} */
  with(changes) {
    return Object.assign(Object.create(Wait.prototype), this, changes);
  }
}

module.exports = { Call, LEAST_POOL_MS, SWEEP_MS, Wait, isPending };
