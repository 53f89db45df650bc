// pg's Client, which has no channel.

const { sqlCall } = require('../../requests/waits/words');
const { Stamp } = require('../stamp');

/** @import { Calls } from '../../requests/waits/calls' */
/** @import { Wait } from '../../requests/waits/wait' */

/** `query` is pg's object, which is not there yet when it is asked for. @typedef {{ work?: Wait['work'], call?: Wait, query?: object }} Asked */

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

/** The queries of one client, oldest first. */
class Queries {
  /** The run that is following it. @type {Calls | undefined} */
  calls;
  /** @type {Turn | undefined} */
  turn;
  /** @type {Asked[]} */
  #open = [];
  #client;

  /** @param {any} client */
  constructor(client) {
    this.#client = client;
  }

  /** @param {Asked} asked */
  add(asked) {
    this.#findLast();
    if (this.#open.push(asked) === 1) this.#serve();
  }

  onReady() {
    this.#findLast();
    const query = activeOf(this.#client);
    const at = this.#open.findIndex((asked) => asked.query === query);
    // Those before it left pg's queue with no word, as by its own time-out.
    for (let i = 0; i < at; i++) this.calls?.end(this.#open.shift()?.call, 'timeout');
    if (at >= 0) this.end(query);
    else this.#serve(); // TLS has replaced the socket.
  }

  /** @param {object} query @param {unknown} [error] */
  end(query, error) {
    const open = this.#open;
    const at = open.findIndex((asked) => (asked.query ?? query) === query);
    if (at < 0) return;
    const { work, call } = /** @type {Asked} */ (at === 0 ? open.shift() : open.splice(at, 1)[0]);
    if (!call?.settles) this.calls?.enter(work);
    this.calls?.end(call, error);
    this.#serve();
  }

  /** The newest query in pg's queues is the last that was asked for, unless pg refused that. */
  #findLast() {
    const last = this.#open.at(-1);
    if (!last || last.query) return;
    const client = this.#client;
    last.query = queueOf(client).at(-1) ?? client._sentQueryQueue?.at(-1) ?? activeOf(client);
    if (!last.query || last.query === this.#open.at(-2)?.query)
      this.calls?.end(this.#open.pop()?.call);
  }

  #serve() {
    const [next] = this.#open;
    this.calls?.serve(this.#client.connection.stream, next?.work, next?.call);
  }
}

class Connection extends Stamp {
  /** @type {Queries | undefined} */
  #queries;

  /** @param {object} connection */
  static queries(connection) {
    return #queries in connection ? connection.#queries : undefined;
  }

  /** @param {any} client */
  static of(client) {
    const { connection } = client;
    const stamped = #queries in connection ? connection : new Connection(connection);
    stamped.#queries ??= new Queries(client);
    return /** @type {Queries} */ (stamped.#queries);
  }
}

/** @param {any} client @param {Turn | undefined} turn */
function handOver(client, turn) {
  if (client.connection) Connection.of(client).turn = turn;
}

/** @this {object} */
function onReady() {
  Connection.queries(this)?.onReady();
}

/** @param {any} Client @param {import('./index').Means} means */
function follow(Client, { host, calls }) {
  host.intercept('pg', Client.prototype, 'query', (client, args) => {
    const [config] = args;
    if (!config) return undefined;
    const queries = Connection.of(client);
    if (queries.calls !== calls) {
      queries.calls = calls;
      host.listen('pg', client.connection, 'readyForQuery', onReady, 'prependListener');
    }
    const current = calls.current();
    const { turn } = queries;
    const waiter = turn && turn.giver === current ? turn.waiter : undefined;
    queries.turn = undefined;
    // A cursor or a stream is open while the application works, so only its reads are waits.
    const isPlain = !config.submit || config instanceof Client.Query;
    const sql = config.text ?? config;
    const call = !isPlain
      ? undefined
      : waiter
        ? calls.follow(waiter, 'query', describeQuery, client, sql)
        : calls.begin(current, 'query', describeQuery, client, sql);
    queries.add({ work: waiter?.work ?? current, call, query: undefined });
    if (!call) return undefined;
    call.promise = waiter && turn?.promise;
    const gives = givesPromise(args);
    // Knex marks its connections, and wraps each query's callback in a promise.
    call.settles = gives || Boolean(call.promise) || client.__knexUid !== undefined;
    return gives ? (promise) => (call.promise = promise) : undefined;
  });
  host.intercept('pg', Client.Query?.prototype, 'handleError', (query, [error, connection]) => {
    if (connection) Connection.queries(connection)?.end(query, error);
  });
}

module.exports = { follow, givesPromise, handOver };
