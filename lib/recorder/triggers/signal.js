// The `signal` trigger, and the application's own listeners for the signals that end a process.

const FATAL_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGABRT'];

/** Returns a function that ends it. @param {NodeJS.Signals} signal @param {() => void} log */
function watchSignal(signal, log) {
  const { isMainThread } = require('node:worker_threads');
  if (isMainThread) process.on(signal, log); // Workers get no signals.
  return () => void process.off(signal, log);
}

/**
 * A listener replaces the handler of src/runtime/fatal_signals.h, and removing the last one leaves
 * none. Node's own listener for removals, which does that, comes before this one.
 * Returns a function that ends it. @param {() => void} onFatalAgain
 */
function watchSignalListeners(onFatalAgain) {
  const onRemoved = (/** @type {any} */ event) => {
    if (FATAL_SIGNALS.includes(event) && process.listenerCount(event) === 0) onFatalAgain();
  };
  /** @type {import('node:events').EventEmitter} */
  const emitter = process;
  emitter.on('removeListener', onRemoved);
  return () => void emitter.off('removeListener', onRemoved);
}

module.exports = { watchSignal, watchSignalListeners };
