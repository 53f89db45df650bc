// mysql2, for MySQL and MariaDB. Its channels are not used: while they have a subscriber, a query with
// no callback fails silently.

const { Line } = require('../../requests/waits/line');
const { Held } = require('../../requests/waits/pools');
const { poolOf, sqlCall } = require('../../requests/waits/words');

/** The text has the query's values in it. @param {any} config @param {unknown} sql */
const describeQuery = ({ socketPath, host, port }, sql) =>
  sqlCall('mysql', socketPath ?? host, port, sql);

/** @param {any} pool */
function describePool({
  config: {
    connectionConfig: { socketPath, host, port },
  },
}) {
  return poolOf('mysql', socketPath ?? host, port);
}

/** @param {any} pool */
function inUse(pool) {
  const free = new Set(pool._freeConnections.toArray());
  return pool._allConnections.toArray().filter((/** @type {object} */ one) => !free.has(one));
}

/** @param {any} exported A class of connections or of pools. @param {import('./index').Means} means */
function follow({ prototype }, { host, calls }) {
  /** @type {WeakMap<object, Line>} */
  const lines = new WeakMap();
  /** A waiter that is sent round again keeps its place. */
  const waiters = new WeakSet();

  if (Object.hasOwn(prototype, 'addCommand'))
    host.intercept('mysql2', prototype, 'addCommand', (connection, [command]) => {
      const sql = command.sql ?? command.query ?? command.statement?.query;
      if (typeof sql !== 'string') return;
      const line = lines.get(connection) ?? new Line(calls);
      lines.set(connection, line);
      line.socket = connection.stream; // TLS replaces it.
      const asked = {
        call: calls.begin(calls.current(), 'query', describeQuery, connection.config, sql),
      };
      line.join(asked);
      if (!command.onResult)
        return void host.attach('mysql2', command, 'end', () => line.end(asked));
      // It is also called when the connection is lost or the query times out, which `end` is not.
      command.onResult = host.notice('mysql2', command.onResult, (_, [error]) => {
        line.end(asked, error);
        calls.enter(asked.call?.work);
      });
    });

  if (Object.hasOwn(prototype, 'getConnection'))
    host.intercept('mysql2', prototype, 'getConnection', (pool, args) => {
      if (typeof args[0] !== 'function' || waiters.has(args[0])) return;
      const wait = calls.begin(calls.current(), 'pool', describePool, pool, inUse);
      // It is called from a tick of its own, in the context of whoever freed the connection.
      args[0] = host.notice('mysql2', args[0], (_, [error, connection]) => {
        calls.end(wait, error);
        if (connection) Held.by(connection, wait);
        calls.enter(wait?.work);
      });
      waiters.add(args[0]);
    });
}

module.exports = { follow };
