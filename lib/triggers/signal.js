// The `signal` trigger.

/** Returns a function that ends it. @param {NodeJS.Signals} signal @param {() => void} log */
function watchSignal(signal, log) {
  const { isMainThread } = require('node:worker_threads');
  if (isMainThread) process.on(signal, log); // Workers get no signals.
  return () => void process.off(signal, log);
}

module.exports = { watchSignal };
