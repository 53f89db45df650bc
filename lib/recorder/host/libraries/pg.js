// pg's Client, which has no channel.

const { Wait } = require('../../requests/waits/wait');
const { sqlCall } = require('../../requests/waits/words');
const { Stamp } = require('../stamp');

/**
 * A pool calls its waiter back from wherever the client came free, such as inside another request's
 * release(). A query that is made on it from that same context is the waiter's.
 * @typedef {{ waiter: Wait, giver?: Wait['work'], promise?: object }} Turn
 */

/** A prepared statement may be run by its name alone. @param {any} client @param {string | { name: string }} sql */
const describeQuery = ({ host, port, connection }, sql) =>
  sqlCall(
    'postgres',
    host,
    port,
    typeof sql === 'string' ? sql : connection.parsedStatements[sql.name],
  );

/** pg takes a promise's stack anew when it rejects, so a frame of ours under such a call never shows. @param {any[]} args */
const givesPromise = ([first, second, third]) =>
  Boolean(first) &&
  typeof second !== 'function' &&
  !third &&
  (typeof first === 'string' || !(first.callback || first.submit));

/** Older versions have these names without the underscore, and newer ones warn of those. @param {any} client */
const activeOf = (client) =>
  client._queryQueue ? (client._activeQuery ?? client._sentQueryQueue?.[0]) : client.activeQuery;

/** @param {any} client */
const queueOf = (client) => client._queryQueue ?? client.queryQueue;

/** The call of one of pg's query objects, until it ends. Null if it is no request's. */
class Asked extends Stamp {
  /** @type {Wait | null | undefined} */
  #call;

  /** @param {object} query */
  static call(query) {
    return #call in query ? query.#call : undefined;
  }

  /** @param {object} query @param {Wait | null | undefined} call */
  static note(query, call) {
    (#call in query ? query : new Asked(query)).#call = call;
  }
}

/** What is kept for a client. It is on the connection, since a further shape would slow the client's methods. */
class Session extends Stamp {
  /** @type {{ turn: Turn | undefined, answering: () => Wait | undefined } | undefined} */
  #state;

  /** @param {any} client */
  static of(client) {
    const { connection } = client;
    const stamped = #state in connection ? connection : new Session(connection);
    stamped.#state ??= { turn: undefined, answering: () => callAnswered(client) };
    return stamped.#state;
  }
}

/** The call that a client's socket is reading for. @param {any} client */
function callAnswered(client) {
  const query = activeOf(client) ?? queueOf(client)[0];
  return (query && Asked.call(query)) ?? undefined;
}

/** @param {any} client @param {Turn | undefined} turn */
function handOver(client, turn) {
  if (client.connection) Session.of(client).turn = turn;
}

/** @param {any} Client @param {import('./index').Means} means */
function follow(Client, { host, calls }) {
  /** The call that query() has just made. @type {Wait | undefined} */
  let made;

  /** @param {any} client @param {ReturnType<typeof Session.of>} session @param {any} query Which is being asked for now. */
  function begin(client, session, query) {
    const current = calls.current();
    const turn = session.turn?.giver === current ? session.turn : undefined;
    const work = turn?.waiter.work ?? current;
    session.turn = undefined;
    if (!work) return null;
    // A cursor or a stream is open while the application works, so only its reads are waits.
    if (!(query instanceof Client.Query)) return Wait.seen(work, undefined, work.start, work.start);
    const sql = query.text ?? { name: query.name };
    made = turn
      ? calls.follow(turn.waiter, 'query', describeQuery, client, sql)
      : calls.begin(work, 'query', describeQuery, client, sql);
    if (!made) return null;
    made.promise = turn?.promise;
    return made;
  }

  /** @param {object} query @param {unknown} [error] */
  function end(query, error) {
    const call = Asked.call(query);
    if (call === undefined) return;
    Asked.note(query, undefined);
    if (!call?.promise) calls.enter(call?.work);
    if (call) calls.end(call, error);
  }

  /** @param {object} promise */
  function onReturned(promise) {
    if (made) made.promise = promise;
    made = undefined;
  }

  host.intercept('pg', Client.prototype, 'query', (_, args) => {
    made = undefined;
    return givesPromise(args) ? onReturned : undefined;
  });
  // It is called once a query has joined the queue, and whenever the server is ready for the next.
  host.glimpse('pg', Client.prototype, '_pulseQueryQueue', (client) => {
    const queue = queueOf(client);
    if (queue.length === 0) return;
    const last = queue[queue.length - 1];
    const session = Session.of(client);
    calls.serve(client.connection.stream, session.answering); // TLS replaces it.
    if (Asked.call(last) === undefined) Asked.note(last, begin(client, session, last));
  });
  host.glimpse('pg', Client.Query?.prototype, 'handleReadyForQuery', end);
  host.intercept('pg', Client.Query?.prototype, 'handleError', (query, [error]) =>
    end(query, error),
  );
}

module.exports = { follow, givesPromise, handOver };
