// A request or a tracked call, from its start to its end.

const { NO_SLOT } = require('../engine/activities');

/** @import { Family } from './family' */

/**
 * What is kept for a work only once it may be near its threshold.
 * @typedef {object} Age
 * @property {number | false} slowMs Its threshold.
 * @property {number} loggedAt When it was last logged while still open, or 0.
 * @property {import('./situation').Row} [row]
 */

/** Every request makes one. Class fields would cost a further call at each level of subclass. */
class Work {
  /** @param {string} [label] */
  constructor(label) {
    this.start = 0;
    /** Its position among the open ones, or -1 when it is not open. */
    this.index = -1;
    /** Its copy for the recorder's thread. */
    this.slot = NO_SLOT;
    /** Given by the application, or worked out at the end. @type {string | undefined} */
    this.label = label;
    /** @type {import('../../index').Tags | undefined} */
    this.tags = undefined;
    /** Only if the application gave one. @type {number | false | undefined} */
    this.slowMs = undefined;

    // src/v8/contexts.cc reads the next three by name.
    /** Its number in samples. 0 without attribution. */
    this.owner = 0;
    /** What runs in its context after this time is not its own. */
    this.ownsUntil = Infinity;
    /** The work inside which it was tracked. @type {Work | null} */
    this.parent = null;

    /** Only once it is old, or has called or tracked something. @type {Family | null} */
    this.family = null;
    /** @type {Age | null} */
    this.age = null;
    /** How long it was seen running, in microseconds, or -1 if it never was. */
    this.ranUs = -1;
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

  /** @param {number | false | 'auto'} slowMs The option. */
  defaultSlowMs(slowMs) {
    return slowMs;
  }

  /** Whether it is meant to stay open. */
  isStream() {
    return false;
  }

  /** Whether it will never end by itself, as when its client has gone. */
  isAbandoned() {
    return false;
  }

  /** If its client is what it waits for just now, for which part. @returns {string | undefined} */
  stuckOnClient() {
    return undefined;
  }

  /** @param {Ending} _ending @returns {import('../engine/recorder').Subject['http']} */
  http(_ending) {
    return undefined;
  }

  /** An async context can keep a Work long after its end, so it must hold nothing large. */
  letGo() {
    this.tags = undefined;
  }
}

/** How a work stands when it is logged. @typedef {'done' | 'aborted' | 'open'} Ending */

module.exports = { Work };
