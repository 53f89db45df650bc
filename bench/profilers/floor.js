// The least that can notice a slow request: the bare sampler, and listeners that note each request's
// start and compare at its end. They log nothing, and know nothing of aborts or hangs.

const { AsyncLocalStorage } = require('node:async_hooks');
const { subscribe } = require('node:diagnostics_channel');
const { now } = require('../../lib/recorder/clock');
const bare = require('./bare');

const connections = new WeakMap();

/**
 * With `storage` it also gives each request an AsyncLocalStorage context, as any attribution must.
 * With `hooksOnce` it turns a promise hook on and off again, as any look at an await must.
 */
function start({ storage, hooksOnce } = {}) {
  bare.start();
  if (hooksOnce) require('node:v8').promiseHooks.onSettled(() => {})();
  const contexts = storage && new AsyncLocalStorage();
  subscribe('http.server.request.start', ({ socket }) => {
    const connection = connections.get(socket);
    if (connection) connection.start = now();
    else connections.set(socket, { start: now(), slow: false });
    if (contexts) contexts.enterWith({});
  });
  subscribe('http.server.response.finish', ({ socket }) => {
    const connection = connections.get(socket);
    connection.slow = now() - connection.start >= 500;
  });
}

module.exports = { start };
