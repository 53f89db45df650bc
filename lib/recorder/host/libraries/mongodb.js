// The pool of MongoDB's driver, and so of Mongoose. A connection has one command at a time, so the
// bytes on its socket tell the rest.

const { poolOf } = require('../../requests/waits/words');
const { onServed } = require('./waiters');

/** @type {import('../../requests/waits/call').Kind} */
const WAITER = {
  role: 'pool',
  describe: ({ options: { hostAddress } }) =>
    poolOf('mongodb', hostAddress.socketPath ?? hostAddress.host, hostAddress.port),
  inUse: (pool) => pool.checkedOutConnections ?? [],
};

/** @param {any} exported @param {import('./index').Means} means */
function follow({ ConnectionPool }, means) {
  const { host, calls, owners } = means;
  /** Before 6.13 it is a symbol. @type {string | symbol | undefined} */
  let queueKey;
  host.intercept('mongodb', ConnectionPool?.prototype, 'checkOut', null, (pool, _, promise) => {
    queueKey ??=
      Object.getOwnPropertySymbols(pool).find((key) => key.description === 'waitQueue') ??
      'waitQueue';
    const waiter = pool[queueKey].last?.() ?? pool[queueKey].peekBack?.();
    if (!waiter) return;
    const call = calls.stamp(WAITER, pool);
    call.promise = promise;
    if (promise) return onServed(means, call, waiter, 'resolve');
    // Versions 4 and 5 call back, in the context of whoever freed the connection.
    const callback = host.wrap(waiter.callback, (_, [, connection]) => {
      call.ended = true;
      if (connection) calls.taken(connection, call);
    });
    waiter.callback = (/** @type {unknown[]} */ ...args) =>
      owners.run(call.work, () => callback(...args));
  });
}

module.exports = { follow };
