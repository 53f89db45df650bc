// Knex's pool, by the events that it offers. The queries are told of by the driver under Knex.

const { Held } = require('../../requests/waits/pools');
const { poolOf } = require('../../requests/waits/words');

/** @import { Wait } from '../../requests/waits/wait' */

const SERVICES = new Map([
  ['postgresql', { service: 'postgres', port: 5432 }],
  ['mysql', { service: 'mysql', port: 3306 }],
]);

/** A connection has the address as its driver worked it out. @param {any} client */
function describe({ dialect, pool, connectionSettings }) {
  const known = SERVICES.get(dialect);
  const connection = (pool?.used?.[0] ?? pool?.free?.[0])?.resource;
  const settings = (known && (connection?.config ?? connection)) ?? connectionSettings ?? {};
  const service = known?.service ?? /^\w{1,20}$/.exec(dialect)?.[0] ?? 'database';
  return poolOf(service, settings.socketPath ?? settings.host, settings.port ?? known?.port);
}

/** @param {any} client */
const inUse = ({ pool }) => pool?.used?.map((/** @type {any} */ { resource }) => resource) ?? [];

/** @param {any} Client @param {import('./index').Means} means */
function follow(Client, { host, calls }) {
  /** Each pool's open waits, with its number for each. Most end in this order. @type {WeakMap<object, { id: number, wait: Wait }[]>} */
  const queues = new WeakMap();

  /** @param {any} pool */
  function listenTo(pool) {
    /** @type {{ id: number, wait: Wait }[]} */
    const waiting = [];
    /** @param {number} id @param {unknown} [error] */
    function end(id, error) {
      const at = waiting.findIndex((one) => one.id === id);
      const wait =
        at < 0 ? undefined : (at === 0 ? waiting.shift() : waiting.splice(at, 1)[0])?.wait;
      calls.end(wait, error);
      return wait;
    }
    host.listen('knex', pool.emitter, 'acquireFail', end);
    host.listen('knex', pool.emitter, 'acquireSuccess', (id, connection) =>
      Held.by(connection, end(id)),
    );
    queues.set(pool, waiting);
    return waiting;
  }

  host.intercept('knex', Client.prototype, 'acquireConnection', (client) => {
    const { pool } = client;
    if (!pool?.emitter || typeof pool.eventId !== 'number') return undefined;
    const waiting = queues.get(pool) ?? listenTo(pool);
    const wait = calls.begin(calls.current(), 'pool', describe, client, inUse);
    if (!wait) return undefined;
    waiting.push({ id: pool.eventId, wait });
    if (pool.free.length > 0) return undefined;
    return (promise) => {
      wait.promise = promise;
    };
  });
}

module.exports = { follow };
