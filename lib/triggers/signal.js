// The `signal` trigger.

const { isMainThread } = require('node:worker_threads');

/** Whoever sends one of these wants the process to end, and a listener would prevent that. */
const REQUESTS_TO_END = ['SIGINT', 'SIGTERM'];

/**
 * Returns a function that ends it.
 * @param {NodeJS.Signals} signal @param {() => void} log @param {() => void} flushNow
 */
function watchSignal(signal, log, flushNow) {
  const stop = () => void process.off(signal, onSignal);

  function onSignal() {
    log();
    if (!REQUESTS_TO_END.includes(signal) || process.listenerCount(signal) > 1) return;
    flushNow();
    stop();
    process.kill(process.pid, signal);
  }

  // First, so that it counts the application's once() listeners before they remove themselves.
  if (isMainThread) process.prependListener(signal, onSignal); // Workers get no signals.
  return stop;
}

module.exports = { watchSignal };
