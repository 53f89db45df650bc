// postgres.js, the package `postgres`, from version 4. A query starts with no connection, and the
// driver fills in the context's `connection`, `host` and `port`, in that order, when it has one.
//
// Its channel for transactions is not used, since a subscriber adds a promise job to each. The pool's
// channel says afterwards how long one waited, and its first query says whose it was.

const { now } = require('../../clock');
const { Wait } = require('../../requests/waits/call');
const { isTimeOut } = require('../../requests/waits/sample');
const { poolOf, sqlCall } = require('../../requests/waits/words');

/** @import { Call, Kind } from '../../requests/waits/call' */

/** @type {Kind} */
const QUERY = {
  role: 'call',
  describe: ({ host, port }, sql) => sqlCall('postgres', host, port, sql),
};

/** @param {import('./index').Means} means */
function follow({ host, calls, sockets }) {
  /** By context. @type {WeakMap<object, Call>} */
  const open = new WeakMap();
  /** By their numbers. @type {Map<unknown, { lease?: { from: number, until: number } }>} */
  const connections = new Map();
  /** @param {unknown} id */
  function connectionOf(id) {
    if (!connections.has(id)) connections.set(id, {});
    return connections.get(id) ?? {};
  }
  /** A waiting query does not know its pool's address, so it gets the latest one's. */
  const latest = { host: undefined, port: undefined };
  /** The connections that a transaction or reserve() has. @type {Set<object>} */
  const leased = new Set();
  /** The query that its pool is about to place. @type {Call | undefined} */
  let starting;

  /** Its `detail` is the holders, where those are known. @type {Kind} */
  const WAITER = {
    role: 'pool',
    describe: (context) =>
      poolOf('postgres', context.host ?? latest.host, context.port ?? latest.port),
    inUse: (_, holders) => holders ?? [],
  };

  const onConnection = host.guard((/** @type {any} */ context) => {
    const waiter = open.get(context);
    if (!waiter) return;
    Object.assign(latest, { host: context.host, port: context.port });
    const connection = connectionOf(context.connection);
    const { lease } = connection;
    if (lease) {
      calls.taken(connection, waiter, lease.until);
      if (waiter.work) waiter.work.family?.addWait(Object.assign(new Wait(waiter).settle(), lease));
    }
    connection.lease = undefined;
    waiter.ended = true;
    const call = calls.stampFor(waiter.work, QUERY, context, context.query, waiter);
    open.set(context, call);
    calls.lineOf(connection).join(call);
  });

  /** @type {PropertyDescriptor & ThisType<any>} */
  const NOTICED_PORT = {
    get: () => null,
    set(value) {
      host.shadow('postgres', this, 'port', { value });
      onConnection(this);
    },
  };

  host.subscribe('postgres', {
    'tracing:postgres:query:asyncStart'(context) {
      const call = open.get(context);
      if (!call) return;
      call.ended = true;
      if (call.work && isTimeOut(context.error)) Wait.of(call).timedOut = true;
      const { line } = call;
      const socket = sockets.lastRead;
      const isUnplaced = line && (!line.socket || line.socket.destroyed);
      if (isUnplaced && !context.error && socket?.remotePort === Number(context.port))
        sockets.carry(line, socket);
    },
  });

  return {
    /** @param {object} context */
    onStart(context) {
      starting = calls.stamp(WAITER, context);
      // A query is sent from a promise job of its own, so no stack shows who asked.
      starting.caller ??= null;
      open.set(context, starting);
      host.shadow('postgres', context, 'port', NOTICED_PORT);
    },
    /** @param {any} message */
    onPool({ event, connection: id, waited, stats }) {
      if (event === 'wait') {
        // No event says which pool it is of, so holders are known only while one has all the leases.
        if (starting && !starting.ended && stats.leased === leased.size) starting.detail = leased;
        starting = undefined;
      } else if (event === 'lease') {
        const connection = connectionOf(id);
        connection.lease = { from: now() - waited, until: now() };
        calls.taken(connection, undefined);
        leased.add(connection);
      } else if (event === 'release' || event === 'close') {
        const connection = connectionOf(id);
        connection.lease = undefined;
        leased.delete(connection);
        if (event === 'close') connections.delete(id);
      }
    },
  };
}

module.exports = { follow };
