// The calls that are open on one connection, or that wait for one pool, oldest first.

const { setTimeout } = require('../../clock');

/** @import { Call } from './call' */

/** A call that has finished is kept no longer than this, with the result that its promise has. */
const TIDY_MS = 1000;

/** Those that may have calls in them. @type {Line[]} */
let used = [];

function tidy() {
  const lines = used;
  used = [];
  for (const line of lines) line.isListed = false;
  for (const line of lines) {
    line.calls = line.calls.filter((call) => call.isOpen);
    if (line.taker && !line.taker.isOpen) line.taker.promise = undefined;
  }
}

class Line {
  /** @type {Call[]} */
  calls = [];
  joined = 0;
  isListed = false;
  /** The socket that carries them, where that is known. @type {any} */
  socket;
  /** The call that last took this connection from its pool, and when. @type {Call | undefined} */
  taker;
  takenAt = 0;
  /** For pg's pool: the work in whose context it was handed out, or the client itself while that connects. @type {unknown} */
  giver;

  /** Call it once the driver has queued the call. @param {Call} call */
  join(call) {
    call.line = this;
    call.number = ++this.joined;
    // A transaction may take its connection where the caller is out of sight.
    if (call.caller && this.taker && this.taker.work === call.work)
      this.taker.caller ??= call.caller;
    this.advance();
    this.calls.push(call);
    if (this.isListed) return;
    this.isListed = true;
    if (used.push(this) === 1) setTimeout(tidy, TIDY_MS).unref();
  }

  /** Drops those at the front that are no longer open, and returns the last of them. */
  advance() {
    let left;
    while (this.calls.length > 0 && !this.calls[0].isOpen) left = this.calls.shift();
    return left;
  }

  /** The call that is being answered. @returns {Call | undefined} */
  get head() {
    this.advance();
    return this.calls[0];
  }
}

/** Whether a call is open, where its driver serves them in order. @param {Call} call @param {number} open How many the driver has. */
const isAmongLast = ({ line, number }, open) => line !== undefined && number > line.joined - open;

module.exports = { Line, isAmongLast };
