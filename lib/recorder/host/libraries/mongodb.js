// The pool of MongoDB's driver, and so of Mongoose. A connection has one command at a time, so the
// bytes on its socket tell the rest.

const { Held } = require('../../requests/waits/pools');
const { poolOf } = require('../../requests/waits/words');

/** @param {any} pool */
const describe = ({ options: { hostAddress } }) =>
  poolOf('mongodb', hostAddress.socketPath ?? hostAddress.host, hostAddress.port);

/** @param {any} pool */
const inUse = (pool) => pool.currentCheckedOutConnections ?? [];

/** @param {any} exported @param {import('./index').Means} means */
function follow({ ConnectionPool }, { host, calls }) {
  host.intercept('mongodb', ConnectionPool?.prototype, 'checkOut', (pool) => (promise) => {
    const waiter = pool.waitQueue?.last?.();
    if (typeof waiter?.resolve !== 'function') return;
    const wait = calls.begin(calls.current(), 'pool', describe, pool, inUse);
    if (wait) wait.promise = promise;
    waiter.resolve = host.notice('mongodb', waiter.resolve, (_, [connection]) => {
      calls.end(wait);
      Held.by(connection, wait);
    });
    waiter.reject = host.notice('mongodb', waiter.reject, (_, [error]) => calls.end(wait, error));
  });
}

module.exports = { follow };
