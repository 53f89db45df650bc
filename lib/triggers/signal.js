// The `signal` trigger.

const { isMainThread } = require('node:worker_threads');

/** Returns a function that ends it. @param {NodeJS.Signals} signal @param {() => void} log */
function watchSignal(signal, log) {
  if (isMainThread) process.on(signal, log); // Workers get no signals.
  return () => void process.off(signal, log);
}

module.exports = { watchSignal };
