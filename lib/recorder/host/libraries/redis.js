// node-redis, the package `redis`. Its channels are not used: while they have a subscriber, it turns
// each argument into a string. It keeps its sockets and options to itself, so the address is that of
// the socket that has answered.

const { Line } = require('../../requests/waits/line');
const { Held } = require('../../requests/waits/pools');
const { poolOf, redisCall } = require('../../requests/waits/words');

/** @param {Line} line @param {unknown} name */
const describeCommand = ({ socket }, name) =>
  redisCall(socket?._host ?? socket?.remoteAddress, socket?.remotePort, name);

/** @param {Set<any>} clients */
function describePool([client]) {
  if (!client) return poolOf('redis', undefined, undefined);
  const { path, host = 'localhost', port = 6379 } = client.options.socket ?? {};
  return poolOf('redis', path ?? host, port);
}

/** Nobody waits while a client is idle. @param {Set<any>} clients */
const inUse = (clients) => [...clients].filter(({ isOpen }) => isOpen);

/** @param {any} exported @param {import('./index').Means} means */
function follow(exported, { host, calls }) {
  /** By queue. @type {WeakMap<object, Line>} */
  const lines = new WeakMap();
  host.intercept('redis', exported.default?.prototype, 'addCommand', (queue, [args]) => {
    const line = lines.get(queue) ?? new Line(calls);
    lines.set(queue, line);
    const call = calls.begin(calls.current(), 'query', describeCommand, line, args[0]);
    return (promise) => line.join({ call, promise });
  });

  /** The clients that each pool has given out. @type {WeakMap<object, Set<any>>} */
  const pools = new WeakMap();
  // The pool runs a task that had to wait from a promise job of the task before.
  host.intercept('redis', exported.RedisClientPool?.prototype, 'execute', (pool, args) => {
    if (typeof args[0] !== 'function') return;
    const own = pool._self ?? pool; // A pool with other options is a view of it.
    const clients = pools.get(own) ?? new Set();
    pools.set(own, clients);
    const wait = calls.begin(calls.current(), 'pool', describePool, clients, inUse);
    args[0] = host.notice('redis', args[0], (_, [client]) => {
      if (!clients.has(client)) for (const one of clients) if (!one.isOpen) clients.delete(one);
      clients.add(client);
      calls.end(wait);
      Held.by(client, wait);
      calls.enter(wait?.work);
    });
  });
}

module.exports = { follow };
