// Subscriptions to Node's diagnostics channels.

const { channel } = require('node:diagnostics_channel');

/** Returns a function that ends them. @param {Record<string, (message: any) => void>} handlers By channel. */
function subscribe(handlers) {
  // Node holds channels weakly, so these references are what keeps the subscriptions alive.
  const pairs = Object.entries(handlers).map(([name, handler]) => ({
    source: channel(name),
    handler,
  }));
  for (const { source, handler } of pairs) source.subscribe(handler);
  return () => {
    for (const { source, handler } of pairs) source.unsubscribe(handler);
  };
}

module.exports = { subscribe };
