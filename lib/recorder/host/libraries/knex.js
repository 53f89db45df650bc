// Knex's pool, by the events that it offers. The queries are told of by the driver under Knex.

const { poolOf } = require('../../requests/waits/words');

const SERVICES = new Map([
  ['postgresql', { service: 'postgres', port: 5432 }],
  ['mysql', { service: 'mysql', port: 3306 }],
]);

/** A connection has the address as its driver worked it out. @param {any} client */
function describe({ dialect, pool, connectionSettings }) {
  const known = SERVICES.get(dialect);
  const connection = pool?.used?.[0]?.resource;
  const settings = (known && (connection?.config ?? connection)) ?? connectionSettings ?? {};
  const service = known?.service ?? /^\w{1,20}$/.exec(dialect)?.[0] ?? 'database';
  return poolOf(service, settings.socketPath ?? settings.host, settings.port ?? known?.port);
}

/** @param {any} Client @param {import('./modules').Patches} patches @param {import('../../requests/waits/calls').Calls} calls */
function patch(Client, patches, calls) {
  const followed = new WeakSet();

  patches.notice(Client.prototype, 'acquireConnection', (client) => {
    const { pool } = client;
    if (!pool?.emitter || followed.has(pool)) return;
    followed.add(pool);

    /** By the pool's number for the event. @type {Map<number, import('../../requests/waits/calls').Call>} */
    const waiting = new Map();
    const end = patches.guard((/** @type {number} */ id) => {
      calls.end(waiting.get(id));
      waiting.delete(id);
    });
    /** @param {number} id */
    function begin(id) {
      if (patches.active) {
        const call = calls.begin(calls.current(), describe, client, 'connection');
        if (call) waiting.set(id, call);
      } else {
        // The listeners take themselves off, since a list of pools for stop() would keep them all alive.
        for (const [event, listener] of listeners) pool.removeListener(event, listener);
      }
    }
    const listeners = Object.entries({
      acquireRequest: begin,
      acquireSuccess: end,
      acquireFail: end,
    });
    for (const [event, listener] of listeners) pool.on(event, listener);
  });
}

module.exports = { patch };
