// Every way in which the recorder touches what is not its own. A change names its entry here, and
// docs/host.md is made from this table by `node scripts/host-table.js`. The recorder never loads it.

const ALWAYS = 'Always';
const ATTRIBUTING = 'With attribution';
const AWAITS = 'With `awaits`';
const LOADED = 'With `awaits`, once the application loads it';

/** What is changed, when, and why. */
const CATALOG = /** @type {const} */ ({
  signals: [
    'Handlers in front of SIGPROF, and of SIGTERM, SIGINT and SIGABRT while those are fatal',
    'Always, but on Windows',
    'To take samples, and to write the last records',
  ],
  process: [
    "Listeners for `exit`, `uncaughtExceptionMonitor` and `removeListener` on `process`, and for the `signal` option's signal",
    ALWAYS,
    'To write the last records',
  ],
  execve: [
    '`process.execve`, and its channel',
    ALWAYS,
    "The sampler's signal would kill the new program",
  ],
  output: [
    'The writes of `process.stdout` and `process.stderr`, and `fs.write` and `fs.writeSync` for descriptors 1 and 2',
    'When the log goes there',
    'So that no record lands inside a line',
  ],
  modules: ['`Module._nodeModulePaths`', ALWAYS, 'To see a library below being loaded'],
  servers: [
    "Node's channels for servers. A `close` listener on each HTTP/2 stream. Before Node 22.17 and 24.2, a `stream` listener on an HTTP/2 server",
    ALWAYS,
    'To time requests',
  ],
  bodies: [
    'Listeners for `data` and `end` on a request that may have a body, which do not set it flowing, and `write` of a gRPC call',
    ALWAYS,
    "A body arrives in the connection's context, and names the operation",
  ],
  closures: [
    "A `node:inspector` session with no port and no debugger, which reads the variables of a server's listener",
    'For some milliseconds, when its routes are new',
    'To name routes',
  ],
  clients: [
    "Node's and undici's channels for outbound calls and sockets, and listeners on those",
    ALWAYS,
    'To time calls',
  ],
  contexts: [
    'One `AsyncLocalStorage`, or before Node 24 an async hook',
    ATTRIBUTING,
    'To tell who is running',
  ],
  sockets: [
    "`net.Socket.prototype._unrefTimer`, and the writes of an outbound socket's handle",
    ATTRIBUTING,
    'To tell whom a socket serves, and what it was asked',
  ],
  resources: [
    "An async hook that hears only of new resources, and not of promises. A getter for the callback of Node's internal request, once that has waited 20 ms",
    AWAITS,
    'To see timers and the thread pool',
  ],
  promises: [
    "V8's promise hooks",
    `${AWAITS}, while a nearly slow request waits for something that nothing else explains`,
    'To hear an `await` resume',
  ],
  stacks: [
    '`Error.prepareStackTrace` and `stackTraceLimit`, within one call that runs nothing else',
    AWAITS,
    'To read a chain of `await`s',
  ],
  code: [
    "V8's handler for JIT events",
    'Always, but on Windows',
    'To tell interpreted code from optimized code',
  ],
  allocations: [
    "V8's sampling heap profiler, unless the application's is running",
    'Only with `allocations`',
    'To find a leak',
  ],
  trace: [
    "A listener on a slow request's response, within one call",
    'With OpenTelemetry',
    'Its trace id',
  ],
  pg: [
    'pg: `query` of `Client`; `connect`, `query`, `newClient` and `_releaseOnce` of `Pool`',
    LOADED,
    'To name queries, pools and their holders',
  ],
  postgres: [
    'postgres 4: its channels `postgres:query` and `postgres:pool`',
    AWAITS,
    'To name calls and pools',
  ],
  mysql2: [
    'mysql2: `addCommand` of a connection; `query`, `execute`, `getConnection` and the release of a pool',
    LOADED,
    'To name queries, pools and their holders',
  ],
  ioredis: ['ioredis: `initPromise` and `sendCommand`', LOADED, 'To name commands'],
  redis: [
    'redis: `addCommand` of its queue, and `execute` of its pool',
    LOADED,
    'To name calls and pools',
  ],
  mongodb: [
    'mongodb: `checkOut` of its pool, and the callbacks of a waiter there',
    LOADED,
    'To name pools and their holders',
  ],
  knex: [
    'knex: `acquireConnection`, the callback of a waiter in its pool, and `_query` of its PostgreSQL dialect',
    LOADED,
    'To name pools, their holders, and who awaits a query',
  ],
  sequelize: [
    'sequelize: `acquire` of its pool, and the callback of a waiter there',
    LOADED,
    'To name pools and their holders',
  ],
  undici: ['undici: `dispatch`', LOADED, 'To name pools and their holders'],
  bullmq: ['bullmq: `callProcessJob` of `Worker`', 'Once the application loads it', 'To time jobs'],
});

/** @typedef {keyof typeof CATALOG} Entry */

module.exports = { CATALOG };
