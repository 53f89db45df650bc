// The pool that Sequelize keeps its driver's connections in.

const { poolOf } = require('../../requests/waits/words');
const { onServed } = require('./waiters');

/** @param {any} pool */
const inUse = (pool) => pool._inUseObjects.map((/** @type {any} */ { resource }) => resource);

/** Only a connection knows what it leads to: mysql2's has a `config`, and pg's `connectionParameters`. @type {import('../../requests/waits/call').Kind} */
const WAITER = {
  role: 'pool',
  describe(pool) {
    const { config, connectionParameters } =
      inUse(pool)[0] ?? pool._availableObjects[0]?.resource ?? {};
    const { socketPath, host, port } = connectionParameters ?? config ?? {};
    return poolOf(
      connectionParameters ? 'postgres' : config?.charsetNumber ? 'mysql' : 'database',
      socketPath ?? host,
      port,
    );
  },
  inUse,
};

/** @param {any} exported @param {import('./index').Means} means */
function follow({ Pool }, means) {
  const { host, calls } = means;
  host.intercept('sequelize', Pool?.prototype, 'acquire', null, (pool, _, promise) => {
    const call = calls.stamp(WAITER, pool);
    call.promise = promise;
    const waiter = pool._pendingAcquires.at(-1);
    if (waiter?._promise === promise) onServed(means, call, waiter, '_resolve');
    else if (!pool._draining && pool._inUseObjects.length > 0)
      calls.taken(pool._inUseObjects.at(-1).resource, call, call.start);
  });
}

module.exports = { follow };
