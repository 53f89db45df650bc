// Tells whether the process is ending because of an uncaught exception. It only looks on, so the
// exit code, the output and the application's own handlers stay as they are.

const { nextTick, now } = require('../clock');

/** A handler may send a report before it exits. */
const LAST_WORDS_MS = 5000;

/** @typedef {Pick<import('../engine/recorder').Subject, 'until' | 'details' | 'http' | 'own'>} Crash */

/** @param {import('../host/registry').Registry} host @param {(error: unknown) => Omit<Crash, 'until'>} describe Is called in the context that threw. */
function watchCrashes(host, describe) {
  /** @type {Crash} */
  let last = { until: -Infinity };
  let survived = true;

  /** @param {unknown} error */
  function onException(error) {
    last = { until: now() };
    try {
      Object.assign(last, describe(error));
    } catch {
      // A getter threw, or the stack is full. To throw from here would change the exit code.
    }
    survived = false;
    nextTick(() => {
      survived = true;
    });
  }

  host.listen('process', process, 'uncaughtExceptionMonitor', onException);
  return {
    /** At exit: the exception that ends the process, if one does. @param {number} code */
    fatalOne: (code) =>
      !survived || (code && now() - last.until < LAST_WORDS_MS) ? last : undefined,
  };
}

module.exports = { watchCrashes };
