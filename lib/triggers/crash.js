// Tells whether the process is ending because of an uncaught exception. It only looks on, so the
// exit code, the output and the application's own handlers stay as they are.

const { now } = require('../profiler/clock');

function watchCrashes() {
  /** @type {number | undefined} */
  let thrownAt;

  // If another tick runs, a handler dealt with it. One that calls process.exit() did not.
  function onException() {
    thrownAt = now();
    process.nextTick(() => {
      thrownAt = undefined;
    });
  }

  process.on('uncaughtExceptionMonitor', onException);
  return {
    /** At exit: when the exception that ends the process was thrown, if one does. */
    fatalAt: () => thrownAt,
    stop: () => void process.off('uncaughtExceptionMonitor', onException),
  };
}

module.exports = { watchCrashes };
