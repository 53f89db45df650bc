// The `signal` trigger, and the application's own listeners for the signals that end a process.

/** @import { Registry } from '../host/registry' */

const FATAL_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGABRT'];

/** @param {Registry} host @param {NodeJS.Signals} signal @param {() => void} log */
function watchSignal(host, signal, log) {
  const { isMainThread } = require('node:worker_threads');
  if (isMainThread) host.listen('process', process, signal, log); // Workers get no signals.
}

/**
 * A listener replaces the handler of src/runtime/fatal_signals.h, and removing the last one leaves
 * none. Node's own listener for removals, which does that, comes before this one.
 * @param {Registry} host @param {() => void} onFatalAgain
 */
function watchSignalListeners(host, onFatalAgain) {
  host.listen('process', process, 'removeListener', (event) => {
    if (FATAL_SIGNALS.includes(event) && process.listenerCount(event) === 0) onFatalAgain();
  });
}

module.exports = { watchSignal, watchSignalListeners };
