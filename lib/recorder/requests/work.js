// A request or a tracked call, from its start to its end.

const { NO_SLOT } = require('../engine/activities');

/** @import { Family } from './family' */

/** Every request makes one. Class fields would cost a further call at each level of subclass. */
class Work {
  /** @param {string} [label] */
  constructor(label) {
    this.start = 0;
    /** @type {'open' | 'logged' | 'ended'} It is logged while open if it outlasts the history. */
    this.state = 'open';
    /** Given by the application, or worked out at the end. @type {string | undefined} */
    this.label = label;
    /** @type {import('../../index').Tags | undefined} */
    this.tags = undefined;
    /** @type {number | false} */
    this.slowMs = false;

    /** In the workload's list. @type {Work | null} */
    this.previous = null;
    /** @type {Work | null} */
    this.next = null;
    /** Its copy for the recorder's thread. */
    this.slot = NO_SLOT;

    // src/v8/contexts.cc reads the next three by name.
    /** Its number in samples. 0 without attribution. */
    this.owner = 0;
    /** What runs in its context after this time is not its own. */
    this.ownsUntil = Infinity;
    /** The work inside which it was tracked. @type {Work | null} */
    this.parent = null;

    /** Only once it is old, or has tracked something. @type {Family | null} */
    this.family = null;
    /** How long it was seen running, in microseconds, or -1 if it never was. */
    this.ranUs = -1;
    this.watched = false;
    /** The latest of the outbound calls that it has open. @type {import('./waits/calls').Call | null} */
    this.call = null;
  }

  /** Takes a slot in the table of what is in flight. @param {import('../engine/activities').Activities} table */
  enlist(table) {
    this.slot = table.open(this.start, this.owner, this.label ?? '');
  }

  /** Its label as things stand. This can take microseconds, so most requests are never asked. */
  name() {
    return this.label ?? '';
  }

  /** What the recorder can make a label of, where there is none. */
  rawName() {
    return '';
  }

  /** Whether it is meant to stay open. */
  isStream() {
    return false;
  }

  /** Whether this native handle writes to its client. @param {unknown} _handle */
  writesTo(_handle) {
    return false;
  }

  /** If its client is what it waits for just now: for which part, and since when if that is known. @returns {{ what: string, from?: number } | undefined} */
  stuckOnClient() {
    return undefined;
  }

  /** @returns {import('../engine/recorder').Subject['http']} */
  http() {
    return undefined;
  }

  /** An async context can keep a Work long after its end, so it must hold nothing large. */
  letGo() {
    this.tags = undefined;
    this.call = null;
  }
}

module.exports = { Work };
