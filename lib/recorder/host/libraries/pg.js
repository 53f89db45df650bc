// pg's Client, which answers its queries in order.

const { isAmongLast } = require('../../requests/waits/lines');
const { sqlCall } = require('../../requests/waits/words');

/** Older versions have these names without the underscore, and newer ones warn of those. @param {any} client */
const openOn = (client) =>
  client._queryQueue
    ? client._queryQueue.length +
      (client._sentQueryQueue?.length ?? 0) +
      (client._activeQuery ? 1 : 0)
    : client.queryQueue.length + (client.activeQuery ? 1 : 0);

/** A prepared statement may be run by its name alone. @type {import('../../requests/waits/call').Kind} */
const QUERY = {
  role: 'call',
  describe: ({ host, port, connection }, sql) =>
    sqlCall(
      'postgres',
      host,
      port,
      typeof sql === 'string' ? sql : connection.parsedStatements[sql.name],
    ),
  isOpen: (call) => isAmongLast(call, openOn(call.subject)),
};

/** @param {any} Client @param {import('./index').Means} means */
function follow(Client, { host, calls, owners, sockets }) {
  host.intercept('pg', Client.prototype, 'query', null, (client, [config], result) => {
    if (openOn(client) === 0) return;
    const line = calls.lineOf(client);
    // A cursor or a stream is open while the application works, so only what it asks of the socket is a wait.
    const isCursor = config.submit !== undefined && !(config instanceof Client.Query);
    sockets.carry(line, isCursor ? undefined : client.connection.stream);
    const sql = typeof config === 'string' ? config : (config.text ?? { name: config.name });
    // A pool calls its waiter back from wherever the client came free, such as inside another request's release().
    const waiter = line.giver === (owners.current() ?? null) ? line.taker : undefined;
    line.giver = undefined;
    const call =
      waiter || isCursor
        ? calls.stampFor(isCursor ? undefined : waiter?.work, QUERY, client, sql, waiter)
        : calls.stamp(QUERY, client, sql, sql.length);
    // The pool's own query() gave its caller a promise for both the client and the result.
    call.promise = result instanceof Promise ? result : waiter?.detail;
    if (waiter) waiter.detail = waiter.promise = undefined;
    line.join(call);
  });
}

module.exports = { follow };
