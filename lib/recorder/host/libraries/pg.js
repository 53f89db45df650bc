// pg's Client, which has no channel. query() puts a Query in a queue and pulses the queue, and so
// does the end of each query. The public methods are left to OpenTelemetry and its like.

const { Stamp } = require('../stamp');
const { sqlCall } = require('../../requests/waits/words');

/** @typedef {{ client: any, query: any, work?: import('../../requests/work').Work, call?: import('../../requests/waits/calls').Call }} Asked */

class Queued extends Stamp {
  /** @type {Asked} */
  #asked;

  /** @param {Asked} asked */
  constructor(asked) {
    super(asked.query);
    this.#asked = asked;
  }

  /** @param {object | undefined} query */
  static get(query) {
    return query && #asked in query ? query.#asked : undefined;
  }
}

/** A prepared statement may be run by its name alone. @param {Asked} asked */
function describe({ client: { host, port, connection }, query: { text, name } }) {
  const sql = text ?? connection.parsedStatements[name];
  return sqlCall('postgres', host, port, sql);
}

/** @param {any} Client @param {import('./modules').Patches} patches @param {import('../../requests/waits/calls').Calls} calls */
function patch(Client, patches, calls) {
  const { Query } = Client;

  patches.notice(Client.prototype, '_pulseQueryQueue', (client) => {
    // Older versions have these names without the underscore, and newer ones warn of those.
    const queue = client._queryQueue ?? client.queryQueue;
    const active = client._queryQueue ? client._activeQuery : client.activeQuery;
    const socket = client.connection?.stream;
    if (!queue || !socket) return;

    const query = queue.at(-1);
    if (query && !Queued.get(query)) {
      /** @type {Asked} */
      const asked = { client, query, work: calls.current(), call: undefined };
      // A cursor or a stream is open while the application works, so only its reads are waits.
      if (query instanceof Query) asked.call = calls.begin(asked.work, describe, asked);
      if (asked.call) asked.call.socket = socket;
      new Queued(asked);
    }
    calls.serve(socket, Queued.get(active ?? client._sentQueryQueue?.[0] ?? queue[0])?.work);
  });

  /** @param {object} query */
  function onEnd(query) {
    const asked = Queued.get(query);
    if (!asked) return;
    calls.end(asked.call);
    calls.enter(asked.work);
  }
  patches.notice(Query?.prototype, 'handleReadyForQuery', onEnd);
  patches.notice(Query?.prototype, 'handleError', onEnd);
}

module.exports = { patch };
