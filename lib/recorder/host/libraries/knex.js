// Knex's pool. The queries are told of by the driver under Knex.

const { poolOf } = require('../../requests/waits/words');
const { onServed } = require('./waiters');

const SERVICES = new Map([
  ['postgresql', { service: 'postgres', port: 5432 }],
  ['mysql', { service: 'mysql', port: 3306 }],
]);

/** @type {import('../../requests/waits/call').Kind} */
const WAITER = {
  role: 'pool',
  // A connection has the address as its driver worked it out.
  describe({ dialect, pool, connectionSettings }) {
    const known = SERVICES.get(dialect);
    const connection = (pool?.used?.[0] ?? pool?.free?.[0])?.resource;
    const settings = (known && (connection?.config ?? connection)) ?? connectionSettings ?? {};
    const service = known?.service ?? /^\w{1,20}$/.exec(dialect)?.[0] ?? 'database';
    return poolOf(service, settings.socketPath ?? settings.host, settings.port ?? known?.port);
  },
  inUse: ({ pool }) => pool?.used?.map((/** @type {any} */ { resource }) => resource) ?? [],
};

/** @param {any} Client Knex's own, or that of its PostgreSQL dialect. @param {import('./index').Means} means */
function follow({ prototype }, means) {
  const { host, calls } = means;
  if (prototype.dialect === 'postgresql') {
    // Knex gives pg a callback, which only settles a promise of Knex's own.
    host.intercept('knex', prototype, '_query', null, (_, [connection], promise) => {
      const call = calls.lineOf(connection).calls.at(-1);
      if (call && !call.ended) call.promise ??= promise;
    });
    return;
  }
  host.intercept(
    'knex',
    prototype,
    'acquireConnection',
    ({ pool }) => pool?.pendingAcquires?.length,
    (client, _, promise, queued) => {
      if (queued === undefined) return;
      const { pendingAcquires, used } = client.pool;
      const call = calls.stamp(WAITER, client);
      call.promise = promise;
      if (pendingAcquires.length > queued)
        onServed(means, call, pendingAcquires[pendingAcquires.length - 1].deferred, 'resolve');
      else if (used.length > 0) calls.taken(used[used.length - 1].resource, call, call.start);
    },
  );
}

module.exports = { follow };
