// pg's Client and Pool, which have no channel.

const { Held } = require('../../requests/waits/pools');
const { poolOf, sqlCall } = require('../../requests/waits/words');
const { Stamp } = require('../stamp');

/** @import { Wait } from '../../requests/waits/wait' */
/** @import { Means } from './index' */

/** A value of ours on a query or a pool's pending item. */
class Noted extends Stamp {
  /** @type {any} */
  #note;

  /** @param {object} target */
  static get(target) {
    return #note in target ? target.#note : undefined;
  }

  /** @param {object} target @param {unknown} note */
  static set(target, note) {
    (#note in target ? target : new Noted(target)).#note = note;
  }
}

/** A prepared statement may be run by its name alone. @param {any} client @param {string | { name: string }} sql */
const describeQuery = ({ host, port, connection }, sql) =>
  sqlCall(
    'postgres',
    host,
    port,
    typeof sql === 'string' ? sql : connection.parsedStatements[sql.name],
  );

/** A client has the address as pg worked it out from a URL or the environment. @param {any} pool */
function describePool(pool) {
  const { host, port } = pool._clients[0] ?? pool.options;
  return poolOf('postgres', host, port);
}

/** @param {any} pool */
const inUse = ({ _clients, _idle }) =>
  _clients.filter(
    (/** @type {object} */ client) =>
      !_idle.some((/** @type {any} */ idle) => idle.client === client),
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

/** @typedef {{ work?: Wait['work'], call?: Wait }} Asked */

/**
 * A pool calls its waiter back from wherever the client came free, such as inside another request's
 * release(). A query that is made on it from that same context is the waiter's.
 * @typedef {{ waiter: Wait, giver?: Wait['work'], promise?: object }} Turn
 */

/** @param {any} Client @param {Means} means */
function followClient(Client, { host, calls }) {
  /** The one that query() is making, until it is in the queue. @type {Asked | undefined} */
  let making;

  host.intercept('pg', Client.prototype, 'query', (client, args) => {
    const current = calls.current();
    /** @type {Turn | undefined} */
    const turn = Noted.get(client);
    const waiter = turn && turn.giver === current ? turn.waiter : undefined;
    if (turn) Noted.set(client, undefined);
    const [config] = args;
    // A cursor or a stream is open while the application works, so only its reads are waits.
    const isPlain = config && (!config.submit || config instanceof Client.Query);
    const sql = config?.text ?? config;
    const call = !isPlain
      ? undefined
      : waiter
        ? calls.follow(waiter, 'query', describeQuery, client, sql)
        : calls.begin(current, 'query', describeQuery, client, sql);
    making = { work: waiter?.work ?? current, call };
    if (!call) return undefined;
    call.promise = waiter && turn?.promise;
    return givesPromise(args) ? (promise) => (call.promise = promise) : undefined;
  });

  // query() puts a Query in the queue and pulses that, and so does the end of each query.
  host.intercept('pg', Client.prototype, '_pulseQueryQueue', (client) => {
    const queue = queueOf(client);
    const socket = client.connection?.stream;
    if (!queue || !socket) return;
    if (making && queue.length > 0) Noted.set(queue.at(-1), making);
    making = undefined;
    const next = activeOf(client) ?? queue[0];
    /** @type {Asked | undefined} */
    const asked = next && Noted.get(next);
    calls.serve(socket, asked?.work, asked?.call);
  });

  /** @param {object} query @param {unknown} [error] */
  function onEnd(query, error) {
    /** @type {Asked | undefined} */
    const asked = Noted.get(query);
    calls.end(asked?.call, error);
    if (asked) calls.enter(asked.work);
  }
  host.intercept('pg', Client.Query?.prototype, 'handleReadyForQuery', (query) => onEnd(query));
  host.intercept('pg', Client.Query?.prototype, 'handleError', (query, [error]) =>
    onEnd(query, error),
  );
}

/** Whoever asks for a client becomes a pending item, which is queued or gets a new client. @param {any} Pool @param {Means} means */
function followPool(Pool, { host, calls }) {
  /** The turn that connect() has just made. @type {Turn | undefined} */
  let made;

  /** @param {any} pool @param {any} item */
  function follow(pool, item) {
    if (!item || Noted.get(item) !== undefined) return;
    const waiter = calls.begin(calls.current(), 'pool', describePool, pool, inUse);
    made = waiter && { waiter, giver: undefined, promise: undefined };
    Noted.set(item, made ?? null);
    if (!waiter || !pool.options.connectionTimeoutMillis) return;
    // The pool sets this when it gives up on the item.
    let timedOut = false;
    const set = (/** @type {boolean} */ value) => {
      timedOut = value;
      host.guard(() => calls.end(waiter, 'timeout'))();
    };
    Object.defineProperty(item, 'timedOut', { get: () => timedOut, set });
  }

  host.intercept('pg', Pool.prototype, 'query', (pool, args) => {
    if (pool.ending || !givesPromise(args)) return undefined;
    return (promise) => {
      if (made) made.waiter.promise = made.promise = promise;
      made = undefined;
    };
  });
  host.intercept('pg', Pool.prototype, 'connect', (pool) => {
    made = undefined;
    if (pool.ending) return undefined;
    return (promise) => {
      if (!made) follow(pool, pool._pendingQueue?.at(-1));
      if (made) made.waiter.promise = promise;
    };
  });
  host.intercept('pg', Pool.prototype, 'newClient', (pool, [item]) => follow(pool, item));
  host.intercept('pg', Pool.prototype, '_acquireClient', (_, [client, item]) => {
    /** @type {Turn | undefined} */
    const turn = Noted.get(item) ?? undefined;
    calls.end(turn?.waiter);
    Held.by(client, turn?.waiter);
    if (turn) turn.giver = calls.current();
    Noted.set(client, turn);
    made = undefined;
  });
}

/** @param {any} exported @param {Means} means */
const follow = (exported, means) => (exported.Query ? followClient : followPool)(exported, means);

module.exports = { follow };
