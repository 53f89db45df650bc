// postgres.js, the package `postgres`, from version 4. A query starts with no connection, and the
// driver fills in the context's `connection`, `host` and `port`, in that order, when it has one.
//
// Its channel for transactions is not used, since a subscriber adds a promise job to each. The pool's
// channel says afterwards how long one waited, and its first query says whose it was.

const { now } = require('../../clock');
const { Line } = require('../../requests/waits/line');
const { Held } = require('../../requests/waits/pools');
const { poolOf, sqlCall } = require('../../requests/waits/words');

/** @typedef {import('../../requests/waits/line').Command & { line?: Line }} Asked */

/** @param {any} context @param {unknown} sql */
const describeQuery = ({ host, port }, sql) => sqlCall('postgres', host, port, sql);

/** @param {import('./index').Means} means */
function follow({ host, calls }) {
  /** By context. @type {WeakMap<object, Asked>} */
  const open = new WeakMap();
  /** By the number of a connection. @type {Map<unknown, { line: Line, lease?: { from: number, until: number } }>} */
  const connections = new Map();
  /** @param {unknown} id */
  function connectionOf(id) {
    const connection = connections.get(id) ?? { line: new Line(calls) };
    connections.set(id, connection);
    return connection;
  }
  /** A waiting query does not know its pool's address, so it gets the latest one's. */
  const latest = { host: undefined, port: undefined };
  /** The connections that a transaction or reserve() has. @type {Set<object>} */
  const leased = new Set();
  const inUse = () => leased;
  /** The query that its pool is about to place. @type {Asked['call']} */
  let starting;

  /** @param {any} context */
  const describePool = (context) =>
    poolOf('postgres', context.host ?? latest.host, context.port ?? latest.port);

  const onConnection = host.guard((/** @type {any} */ context) => {
    const asked = open.get(context);
    if (!asked) return;
    Object.assign(latest, { host: context.host, port: context.port });
    const connection = connectionOf(context.connection);
    const { lease, line } = connection;
    if (lease) {
      calls.waited(asked.call?.work, describePool(context), lease.from, lease.until);
      Held.by(connection, asked.call);
    }
    connection.lease = undefined;
    calls.end(asked.call);
    asked.call = calls.follow(asked.call, 'query', describeQuery, context, context.query);
    asked.line = line;
    line.join(asked);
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
      const asked = open.get(context);
      const socket = calls.lastRead;
      if (!context.error && socket?.remotePort === Number(context.port)) asked?.line?.learn(socket);
      if (asked?.line) asked.line.end(asked, context.error);
      else calls.end(asked?.call, context.error);
    },
  });

  return {
    /** @param {object} context */
    onStart(context) {
      starting = calls.begin(calls.current(), 'pool', describePool, context);
      open.set(context, { call: starting, line: undefined });
      host.shadow('postgres', context, 'port', NOTICED_PORT);
    },
    /** @param {any} message */
    onPool({ event, connection: id, waited, stats }) {
      if (event === 'wait') {
        // No event says which pool it is of, so holders are known only while one has all the leases.
        if (starting?.until === 0 && stats.leased === leased.size)
          Object.assign(starting, { subject: latest, detail: inUse });
        starting = undefined;
      } else if (event === 'lease') {
        const connection = connectionOf(id);
        connection.lease = { from: now() - waited, until: now() };
        Held.by(connection, undefined);
        leased.add(connection);
      } else if (event === 'release' || event === 'close') {
        const connection = connections.get(id);
        if (!connection) return;
        connection.lease = undefined;
        leased.delete(connection);
        if (event === 'close') connections.delete(id);
      }
    },
  };
}

module.exports = { follow };
