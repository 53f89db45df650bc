// Subscriptions to Node's diagnostics channels.

const { channel } = require('node:diagnostics_channel');

/**
 * Anybody can publish anything, and Node would turn what a handler throws into an uncaught exception.
 * @param {(message: any) => void} handler @param {(error: unknown) => void} onError
 */
function guard(handler, onError) {
  return (/** @type {unknown} */ message) => {
    try {
      handler(message);
    } catch (error) {
      onError(error);
    }
  };
}

/**
 * Returns a function that ends them.
 * @param {Record<string, (message: any) => void>} handlers By channel.
 * @param {(error: unknown) => void} onError
 */
function subscribe(handlers, onError) {
  // Node holds channels weakly, so these references are what keeps the subscriptions alive.
  const pairs = Object.entries(handlers).map(([name, handler]) => ({
    source: channel(name),
    guarded: guard(handler, onError),
  }));
  for (const { source, guarded } of pairs) source.subscribe(guarded);
  return () => {
    for (const { source, guarded } of pairs) source.unsubscribe(guarded);
  };
}

module.exports = { guard, subscribe };
