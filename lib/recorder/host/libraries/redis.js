// node-redis, the package `redis`. Its channels are not used: while they have a subscriber, it turns
// each argument into a string. It keeps its sockets and options to itself, so the address is that of
// the socket that has answered.

const { nextTick } = require('../../clock');
const { isPending } = require('../../requests/waits/call');
const { poolOf, redisCall } = require('../../requests/waits/words');

/** @import { Kind } from '../../requests/waits/call' */

/** @type {Kind} */
const COMMAND = {
  role: 'call',
  describe: ({ socket }, name) =>
    redisCall(socket?._host ?? socket?.remoteAddress, socket?.remotePort, name),
  isOpen: ({ promise }) => isPending(promise),
};

/** Its `subject` is the clients that the pool has given out. Nobody waits while one is idle. @type {Kind} */
const WAITER = {
  role: 'pool',
  describe([client]) {
    const { path, host = 'localhost', port = 6379 } = client?.options.socket ?? {};
    return client ? poolOf('redis', path ?? host, port) : poolOf('redis', undefined, undefined);
  },
  inUse: (clients) => [...clients].filter(({ isOpen }) => isOpen),
};

/** @param {any} prototype Of the queue. @param {import('./index').Means} means */
function followCommands(prototype, { host, calls, sockets }) {
  /** The lines whose socket is not known. @type {Set<import('../../requests/waits/lines').Line>} */
  const unplaced = new Set();
  /** A stream may hand its data over in a tick of its own. The next still comes before any promise job. */
  function onRead() {
    const socket = sockets.lastRead;
    const heads = Array.from(unplaced, (line) => ({ line, head: line.head }));
    nextTick(() =>
      nextTick(() => {
        for (const { line, head } of heads) {
          if (head && !head.isOpen && !socket?.destroyed) sockets.carry(line, socket);
          if (!head?.isOpen) unplaced.delete(line);
        }
        if (unplaced.size === 0) sockets.onUntold.delete(onRead);
      }),
    );
  }
  host.intercept('redis', prototype, 'addCommand', null, (queue, [args], promise) => {
    const line = calls.lineOf(queue);
    const call = calls.stamp(COMMAND, line, args[0], args[0]?.length);
    call.promise = promise;
    line.join(call);
    if (line.socket && !line.socket.destroyed) return;
    unplaced.add(line);
    sockets.onUntold.add(onRead);
  });
}

/** @param {any} exported @param {import('./index').Means} means */
function follow(exported, means) {
  if (!exported.RedisClientPool) return followCommands(exported.default?.prototype, means);
  const { host, calls, owners } = means;
  /** @type {WeakMap<object, Set<any>>} */
  const pools = new WeakMap();
  // The pool runs a task that had to wait from a promise job of the task before.
  host.intercept(
    'redis',
    exported.RedisClientPool.prototype,
    'execute',
    (pool, args) => {
      if (typeof args[0] !== 'function') return undefined;
      const own = pool._self ?? pool; // A pool with other options is a view of it.
      const clients = pools.get(own) ?? new Set();
      pools.set(own, clients);
      const call = calls.stamp(WAITER, clients);
      args[0] = host.wrap(args[0], (_, [client]) => {
        if (!clients.has(client)) for (const one of clients) if (!one.isOpen) clients.delete(one);
        clients.add(client);
        call.ended = true;
        calls.taken(client, call);
        owners.enter(call.work);
      });
      return call;
    },
    (_pool, _args, promise, call) => {
      if (call && !call.ended) call.promise = promise;
    },
  );
}

module.exports = { follow };
