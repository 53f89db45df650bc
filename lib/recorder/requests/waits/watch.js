// What is kept of a family while it is old, or is a scout.

/** @import { Stack } from './stacks' */
/** @import { Wait } from './wait' */

/** An `await` that was read while it was pending. With no `stack`, there was none to read. @typedef {{ promise?: object, stack?: Stack, from: number }} Asleep */

class Watch {
  /** How many of its members are old. */
  members = 0;
  /** Its lowest threshold. */
  slowMs = Infinity;
  /** When it was found old. */
  since = Infinity;
  /** Only if it stands for a crowd. @type {import('../crowds').Round | undefined} */
  round;

  /** The episode in which it last woke, and the callback. */
  episode = 0;
  callback = 0;
  /** The wait whose stack is being looked for, and in how many more promise jobs. @type {Wait | undefined} */
  waking;
  capturesLeft = 0;
  wakes = 0;
  /** When its client was last seen not reading, or 0. */
  cloggedAt = 0;
  /** The call that `inFlight` shows. @type {Wait | undefined} */
  shown;
  hasAskedForScout = false;

  /** For a scout: the promises that it has awaited, and when. @type {{ promise: object, at: number }[] | undefined} */
  awaits;
  /** How many of those there were when they were last read. */
  readCount = -1;
  /** @type {Asleep | undefined} */
  asleep;
}

module.exports = { Watch };
