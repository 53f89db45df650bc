// For the pools that keep a promise's resolving function, or a callback, for each waiter.

/**
 * Notes which connection a waiter gets.
 * @param {import('./index').Means} means
 * @param {import('../../requests/waits/call').Call} call
 * @param {any} waiter The pool's own.
 * @param {string} key Of the function that it is given its connection through.
 */
function onServed({ calls }, call, waiter, key) {
  const resolve = waiter[key];
  if (typeof resolve !== 'function') throw new Error(`a waiter of this pool has no ${key}`);
  waiter[key] = (/** @type {unknown} */ connection) => {
    if (typeof connection === 'object' && connection) calls.taken(connection, call);
    return resolve(connection);
  };
}

module.exports = { onServed };
