// mysql2, for MySQL and MariaDB. Its channels are not used: while they have a subscriber, a query with
// no callback fails silently.

const { isAmongLast } = require('../../requests/waits/lines');
const { poolOf, sqlCall } = require('../../requests/waits/words');

/** @import { Kind } from '../../requests/waits/call' */

/** @param {any} connection */
const openOn = ({ _command, _commands, stream }) =>
  stream?.destroyed ? 0 : _commands.length + (_command ? 1 : 0);

/** The text has the query's values in it. @type {Kind} */
const COMMAND = {
  role: 'call',
  describe: ({ config: { socketPath, host, port } }, sql) =>
    sqlCall('mysql', socketPath ?? host, port, sql),
  isOpen: (call) => isAmongLast(call, openOn(call.subject)),
};

/** @type {Kind} */
const WAITER = {
  role: 'pool',
  describe: ({
    config: {
      connectionConfig: { socketPath, host, port },
    },
  }) => poolOf('mysql', socketPath ?? host, port),
  isOpen: (call) => isAmongLast(call, call.subject._connectionQueue.length),
  inUse(pool) {
    const free = new Set(pool._freeConnections.toArray());
    return pool._allConnections.toArray().filter((/** @type {object} */ one) => !free.has(one));
  },
};

/** @param {any} exported A class of connections or of pools. @param {import('./index').Means} means */
function follow({ prototype }, { host, calls, owners, sockets }) {
  if (Object.hasOwn(prototype, 'addCommand')) {
    host.intercept('mysql2', prototype, 'addCommand', null, (connection, [command]) => {
      if (openOn(connection) === 0) return;
      const line = calls.lineOf(connection);
      const sql = command.sql ?? command.query ?? command.statement?.query;
      sockets.carry(line, connection.stream);
      // The first query of a waiter comes from the pool's own tick, where the caller is out of sight.
      const call = calls.stamp(COMMAND, connection, sql, sql?.length);
      if (line.giver && call.work === line.taker?.work && !call.caller?.isNamed)
        call.caller = line.taker?.caller;
      line.giver = undefined;
      line.join(call);
    });
  }
  if (!Object.hasOwn(prototype, 'getConnection')) return;

  /** @param {object} connection @param {import('../../requests/waits/call').Call | undefined} call */
  function handOut(connection, call) {
    calls.taken(connection, call).giver = call;
  }
  host.intercept(
    'mysql2',
    prototype,
    'getConnection',
    (pool) => [
      pool._connectionQueue.length,
      pool._freeConnections.peekBack(),
      pool._freeConnections.peekFront(),
    ],
    (pool, _args, _result, [queued, last, first]) => {
      const call = calls.stamp(WAITER, pool, undefined, sqlLength);
      sqlLength = 0;
      if (pool._connectionQueue.length > queued) return calls.lineOf(pool).join(call);
      const connection = last
        ? pool._freeConnections.peekBack() === last
          ? first
          : last
        : pool._allConnections.peekBack();
      if (connection && (last || !calls.lineOf(connection).taker)) handOut(connection, call);
    },
  );
  /** Tells a rare query's wait for the pool from the common ones. */
  let sqlLength = 0;
  for (const method of ['query', 'execute'].filter((key) => Object.hasOwn(prototype, key)))
    host.intercept('mysql2', prototype, method, (_, [sql]) => {
      sqlLength = (sql?.sql ?? sql)?.length ?? 0;
    });

  // The next waiter is called from a tick that is queued here, which would have the context of whoever freed the connection.
  const release = prototype._handleSuccessfulRelease
    ? '_handleSuccessfulRelease'
    : 'releaseConnection';
  host.intercept(
    'mysql2',
    prototype,
    release,
    (pool, [connection]) => {
      const call = calls.lineOf(pool).head;
      if (!call) return undefined;
      const giver = owners.current();
      handOut(connection, call);
      owners.enter(call.work);
      return { giver };
    },
    (_pool, _args, _result, entered) => entered && owners.enter(entered.giver),
  );
}

module.exports = { follow };
