// What drivers tell of outbound calls. It only adds words and exact starts to the waits: the stack
// of a wait never depends on it. While a request is young, a call costs one object and one reading
// of the clock, and its words are not worked out.

const { now } = require('../../clock');
const { cut } = require('../../arguments');
const { nearestOpen } = require('../family');

/** @import { Work } from '../work' */

const MAX_WHAT = 120;

/** Getting a connection that was at hand is no wait. */
const LEAST_CONNECTION_MS = 1;

class Call {
  /**
   * @param {Work} work @param {(subject: any) => string} describe @param {unknown} subject
   * @param {NonNullable<import('./story').Wait['kind']>} kind
   */
  constructor(work, describe, subject, kind) {
    this.work = work;
    this.describe = describe;
    this.subject = subject;
    this.kind = kind;
    this.from = now();
    this.open = true;
    /** The socket that carries it, if the driver knows. @type {object | undefined} */
    this.socket = undefined;
    /** Among the work's open calls. @type {Call | null} */
    this.earlier = work.call;
    /** @type {Call | null} */
    this.later = null;
    /** @type {string | undefined} */
    this.words = undefined;
  }

  /** Only a call's words are settled from its start: a connection learns its address as it goes. */
  get what() {
    try {
      if (this.words === undefined || this.kind !== 'call')
        this.words = cut(this.describe(this.subject), MAX_WHAT);
    } catch {
      // The driver's objects are not as we know them.
    }
    return this.words;
  }
}

class Calls {
  #owners;
  #sockets;
  #watcher;
  #requests;

  /**
   * @param {import('../owners').Owners} owners @param {import('../owners/sockets').Sockets} sockets
   * @param {import('./watcher').Watcher} watcher
   * @param {import('../../engine/activities').Activities} requests
   */
  constructor(owners, sockets, watcher, requests) {
    this.#owners = owners;
    this.#sockets = sockets;
    this.#watcher = watcher;
    this.#requests = requests;
  }

  /** The open work that is running. */
  current() {
    return this.#owners.current();
  }

  /** Gives `work`, or nobody, the rest of this callback: for a pool that calls one request back from another's. @param {Work | undefined} work */
  enter(work) {
    this.#owners.enter(nearestOpen(work));
  }

  /**
   * Returns `callback` in a form that runs as `work`, or as nobody, and then gives the caller its own
   * context back. That adds a frame to the callback's stack traces.
   * @param {Work | undefined} work @param {Function} callback
   * @param {(first: any) => void} [before] Gets the first argument.
   */
  bind(work, callback, before) {
    const calls = this;
    /** @this {unknown} @param {unknown[]} args */
    return function (...args) {
      before?.(args[0]);
      const outer = calls.current();
      const moves = outer !== nearestOpen(work);
      if (moves) calls.enter(work);
      try {
        return Reflect.apply(callback, this, args);
      } finally {
        if (moves) calls.enter(outer);
      }
    };
  }

  /** The outbound socket that read last. */
  get lastRead() {
    return this.#sockets.lastRead;
  }

  /** Gives what `socket` reads from now on to `work`, or to nobody. @param {object} socket @param {Work | undefined} work */
  serve(socket, work) {
    this.#sockets.serve(socket, work);
  }

  /**
   * Returns nothing for a call that is nobody's.
   * @template T
   * @param {Work | undefined} work Usually current().
   * @param {(subject: T) => string} describe Gives `SERVICE ADDRESS DETAIL`, with no argument, key
   *   or literal. It is called only for an old request, perhaps more than once.
   * @param {T} subject @param {Call['kind']} [kind]
   */
  begin(work, describe, subject, kind = 'call') {
    const open = nearestOpen(work);
    if (!open) return undefined;
    const call = new Call(open, describe, subject, kind);
    if (open.call) open.call.later = call;
    open.call = call;
    if (open.watched) this.show(open);
    return call;
  }

  /** Call it before the application's callback runs or its promise's job does. Twice is harmless. @param {Call | undefined} call */
  end(call) {
    if (!call?.open) return;
    const { work, earlier, later } = call;
    if (earlier) earlier.later = later;
    if (later) later.earlier = earlier;
    else if (work.call === call) work.call = earlier;
    if (work.state !== 'ended' && work.family?.watched) {
      const atHand = call.kind === 'connection' && now() - call.from < LEAST_CONNECTION_MS;
      if (!atHand) this.#watcher.onCallEnd(call);
      if (work.watched) this.show(work);
    }
    call.open = false;
    call.earlier = call.later = call.subject = null;
  }

  /** Tells the recorder's thread what an old work is waiting for. @param {Work} work */
  show(work) {
    this.#requests.setWaiting(work.slot, work.call?.what ?? '');
  }
}

module.exports = { Call, Calls };
