// One wait of a request. An outbound call is one from its start, and is all that a call costs: its
// words are not worked out until somebody asks.

const { cut } = require('../../arguments');

/** @import { Work } from '../work' */
/** @import { Stack } from './stacks' */

/**
 * `query`: a driver's call. `pool`: for a connection. `http`: a call in which the socket may have had
 * to connect first, and `connecting` a step of that. `socket`: a question that no driver tells of.
 * `seen`: not a call, and so known only by its end.
 * @typedef {'query' | 'pool' | 'http' | 'connecting' | 'socket' | 'seen'} Kind
 */

/** Gives `SERVICE ADDRESS DETAIL`, with no argument, key or literal. @typedef {(subject: any, detail: any) => string} Describe */

const MAX_WHAT = 120;

class Wait {
  /** @param {Work} work @param {Kind} kind @param {number} from @param {Describe} [describe] @param {unknown} [subject] @param {unknown} [detail] */
  constructor(work, kind, from, describe, subject, detail) {
    this.work = work;
    this.kind = kind;
    this.from = from;
    /** When the request ran again, or 0 while it lasts. */
    this.until = 0;
    this.describe = describe;
    this.subject = subject;
    this.detail = detail;
    /** The socket that carries it, if that is known. @type {object | undefined} */
    this.socket = undefined;
    /** What the caller was given, while it lasts. @type {object | undefined} */
    this.promise = undefined;
    /** How many pieces of the reply to that have been read. */
    this.pieces = 0;
    /** Among the family's open calls. @type {Wait | null} */
    this.earlier = null;
    /** @type {Wait | null} */
    this.later = null;
    /** @type {Findings | null} */
    this.findings = null;
  }

  /** The same, made if need be. */
  get found() {
    this.findings ??= new Findings();
    return this.findings;
  }

  /** A connection learns its address as it goes, so the words are settled only at the end. */
  get what() {
    if (!this.describe) return this.findings?.what;
    try {
      this.found.what = cut(this.describe(this.subject, this.detail), MAX_WHAT);
    } catch {
      // The driver's objects are not as we know them.
    }
    if (this.until !== 0) this.describe = this.subject = this.detail = undefined;
    return this.findings?.what;
  }

  /** A wait that has ended. @param {Work} work @param {string | undefined} what @param {number} from @param {number} until @param {Partial<Findings>} [more] */
  static seen(work, what, from, until, more) {
    const wait = new Wait(work, 'seen', from);
    wait.until = until;
    Object.assign(wait.found, more).what = what;
    return wait;
  }

  /** A copy that covers other times. @param {number} from @param {number} until @param {Partial<Findings>} [more] */
  over(from, until, more) {
    const { what, kind, socket } = this;
    return Object.assign(Wait.seen(this.work, what, from, until, { ...this.findings, ...more }), {
      kind,
      socket,
    });
  }
}

/** What is learnt of a wait only when its request is old, or by sampling. */
class Findings {
  /** @type {string | undefined} */
  what;
  /** When the request could have run again. */
  ready = Infinity;
  /** The chain of `await`s. @type {Stack | undefined} */
  stack;
  /** Who made the call. @type {Stack | undefined} */
  caller;
  /** The part that several chains share, of which its own is one. @type {Stack | undefined} */
  around;
  /** When the `await` that `stack` shows began. The waits since then were all part of it. */
  awaitedAt = Infinity;
  /** It began before anybody was looking, at some time before `awaitedAt`. */
  unseenAwait = false;
  /** It began before anybody was looking, at some time before `from`. */
  unseenStart = false;
  /** How many waits, one after another, it stands for. */
  count = 1;
  /** Its promise has been read. */
  read = false;
  /** All that the request had pending led to it. */
  awaited = false;
  pending = false;
  timedOut = false;
  /** For a pool: who had the connections. @type {import('../situation').Group[] | undefined} */
  holders;
}

module.exports = { Findings, Wait };
