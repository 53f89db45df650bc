// What the host's files tell of outbound calls. While a request is young, a call costs one object
// and two readings of the clock.

const { now } = require('../../clock');
const { Family, nearestOpen } = require('../family');
const { Wait } = require('./wait');
const { describeExchange, noteSent } = require('./wire');

/** @import { Work } from '../work' */
/** @import { Describe, Kind } from './wait' */

/** Getting a connection that was at hand is no wait. */
const LEAST_POOL_MS = 1;

/** A call this long is looked at even if no sweep has found its request old, as behind a blocked loop. */
const LONG_MS = 25;

/** Past these, a statement is not worth keeping for its words. */
const MAX_KEPT_LENGTH = 16_384;
const MAX_KEPT_WAITS = 32;

const TIMED_OUT = /time[ds]?[ _-]?out|deadline|time limit/i;

/** Nothing of the error is kept. @param {any} error */
const isTimeOut = (error) =>
  [error, error.cause].some(
    (one) => one && TIMED_OUT.test(`${one.name} ${one.code} ${one.message ?? one}`.slice(0, 300)),
  );

class Calls {
  /** Lines whose calls end when their promises settle. @type {Set<import('./line').Line>} */
  lines = new Set();
  /** A wait for a pool that has just ended, whose call is about to be made from another context. @type {Wait | undefined} */
  handedOver;
  #owners;
  #sockets;
  #watcher;
  #notebook;
  #isPolling = false;

  /**
   * @param {import('../../host/registry').Registry} host
   * @param {import('../../host/contexts').Owners} owners @param {import('../../host/sockets').Sockets} sockets
   * @param {import('./watcher').Watcher} watcher @param {import('./notebook').Notebook} notebook
   */
  constructor(host, owners, sockets, watcher, notebook) {
    this.#owners = owners;
    this.#sockets = sockets;
    this.#watcher = watcher;
    this.#notebook = notebook;
    const poll = host.guard(() => {
      this.#isPolling = false;
      for (const line of this.lines) line.poll(sockets.lastRead);
    });
    // A stream may hand its data over in a tick of its own. The next still comes before any promise job.
    const pollNext = () => process.nextTick(poll);
    sockets.listener = {
      asked: (work, socket) => {
        const question = this.begin(work, 'socket', describeExchange, socket);
        if (question) question.socket = socket;
        return question;
      },
      sent: noteSent,
      confused: (question) => this.#close(question),
      read: (work, socket, call, from) => {
        if (call?.kind === 'socket') this.end(call);
        else if (work?.family?.watch) watcher.onRead(work, socket, call, from);
        if (this.lines.size === 0 || this.#isPolling) return;
        this.#isPolling = true;
        process.nextTick(pollNext);
      },
      answering: () => watcher.onSign(owners.current()),
    };
  }

  /** The open work that is running. */
  current() {
    return this.#owners.current();
  }

  /** Gives `work`, or nobody, the rest of this callback. @param {Work | undefined} work */
  enter(work) {
    this.#owners.enter(nearestOpen(work));
  }

  /** The outbound socket that read last. */
  get lastRead() {
    return this.#sockets.lastRead;
  }

  /** Gives each of a socket's reads to the call that it is answering then, or to nobody. @param {object} socket @param {() => Wait | undefined} answering */
  serve(socket, answering) {
    this.#sockets.serve(socket, answering);
  }

  /**
   * Call it where the caller makes the call. Returns nothing for one that is nobody's.
   * @param {Work | undefined} work Usually current().
   * @param {Kind} kind @param {Describe} describe @param {unknown} subject @param {unknown} [detail]
   */
  begin(work, kind, describe, subject, detail) {
    const call = this.#open(work, kind, describe, subject, detail);
    if (call && kind !== 'connecting') this.#watcher.onCall(call);
    return call;
  }

  /** The next step of the same call, from wherever. @param {Wait | undefined} first @param {Kind} kind @param {Describe} describe @param {unknown} subject @param {unknown} [detail] */
  follow(first, kind, describe, subject, detail) {
    const call = this.#open(first?.work, kind, describe, subject, detail);
    if (call && first?.findings?.caller) call.found.caller = first.findings.caller;
    return call;
  }

  /** Call it before the application's promise job runs. Twice is harmless. @param {Wait | undefined} call @param {unknown} [error] */
  end(call, error) {
    const family = call && this.#close(call);
    if (!call || !family) return;
    const ms = call.until - call.from;
    if (call.kind === 'pool' && ms < LEAST_POOL_MS && !family.call) return;
    if (error && isTimeOut(error)) call.found.timedOut = true;
    // A pool's detail is a function, and reading its length would be a native call.
    const sent = /** @type {ArrayLike<unknown> | undefined} */ (call.detail);
    const isLarge = typeof sent !== 'function' && (sent?.length ?? 0) > MAX_KEPT_LENGTH;
    if (isLarge || family.waits.length > MAX_KEPT_WAITS) void call.what;
    this.#notebook.add(family, call);
    if (family.watch || ms >= LONG_MS) this.#watcher.onCallEnd(call);
  }

  /** For a wait that is told of only afterwards. @param {Work | undefined} work @param {string} what @param {number} from @param {number} until */
  waited(work, what, from, until) {
    const open = nearestOpen(work);
    if (open && until - from >= LEAST_POOL_MS)
      this.#notebook.add(
        Family.of(open),
        Object.assign(Wait.seen(open, what, from, until), { kind: 'pool' }),
      );
  }

  /** @param {Work | undefined} work @param {Kind} kind @param {Describe} describe @param {unknown} subject @param {unknown} detail */
  #open(work, kind, describe, subject, detail) {
    const open = nearestOpen(work);
    if (!open) return undefined;
    const family = Family.of(open);
    const call = new Wait(open, kind, now(), describe, subject, detail);
    if (family.call) family.call.later = call;
    call.earlier = family.call;
    family.call = call;
    return call;
  }

  /** Returns its family, if that and the call were open. @param {Wait} call */
  #close(call) {
    if (call.until !== 0) return undefined;
    const { earlier, later } = call;
    const family = Family.of(call.work);
    if (earlier) earlier.later = later;
    if (later) later.earlier = earlier;
    else if (family.call === call) family.call = earlier;
    call.earlier = call.later = null;
    call.promise = undefined;
    call.until = now();
    return family.open > 0 ? family : undefined;
  }
}

module.exports = { Calls };
