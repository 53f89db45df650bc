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
    'Ticks, and last records',
  ],
  process: [
    "Listeners for `exit`, `uncaughtExceptionMonitor` and `removeListener` on `process`, and for the `signal` option's signal",
    ALWAYS,
    'Last records',
  ],
  execve: ['`process.execve`, and its channel', ALWAYS, 'A tick would kill the new program'],
  output: [
    'The writes of `process.stdout` and `process.stderr`, and `fs.write` and `fs.writeSync` for descriptors 1 and 2',
    'When the log goes there',
    'So that no record lands inside a line',
  ],
  modules: ['`Module.prototype.load`', ALWAYS, 'To see a library below being loaded'],
  servers: [
    "Node's channels for servers. A `close` listener on an old request's socket and on each HTTP/2 stream. Before Node 22.17 and 24.2, a `stream` listener on an HTTP/2 server",
    ALWAYS,
    'To time requests',
  ],
  bodies: [
    '`push` of a request that may have a body, and `write` of a gRPC call',
    'With attribution, and for GraphQL and gRPC',
    "A body arrives in the connection's context, and names the operation",
  ],
  closures: [
    "A `node:inspector` session with no port and no debugger, which reads the variables of a server's listener",
    'For some milliseconds, when its routes are new',
    'Route templates',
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
  promises: ["V8's promise hooks", `${AWAITS}, in short spells`, 'To hear an `await` resume'],
  stacks: [
    '`Error.prepareStackTrace` and `stackTraceLimit`, within one call that runs nothing else',
    AWAITS,
    'To read a chain of `await`s',
  ],
  code: ["V8's handler for JIT events", 'Always, but on Windows', 'To tell tiers'],
  allocations: [
    "V8's sampling heap profiler, unless the application's is running",
    'While the heap looks to be in trouble',
    'To find a leak',
  ],
  trace: [
    "A listener on a slow request's response, within one call",
    'With OpenTelemetry',
    'Its trace id',
  ],
  pg: [
    'pg: `query` and `_pulseQueryQueue` of `Client`; `handleReadyForQuery` and `handleError` of `Query`; `connect`, `query`, `newClient` and `_acquireClient` of `Pool`; `timedOut` of a waiter',
    LOADED,
    'Words, pools and holders',
  ],
  postgres: [
    'postgres 4: its channels `postgres:query` and `postgres:pool`',
    AWAITS,
    'Words and pools',
  ],
  mysql2: [
    'mysql2: `addCommand` and `getConnection`, and their callbacks',
    LOADED,
    'Words, pools and holders',
  ],
  ioredis: ['ioredis: `initPromise` and `sendCommand`', LOADED, 'Words'],
  redis: ['redis: `addCommand` of its queue, and `execute` of its pool', LOADED, 'Words and pools'],
  mongodb: [
    'mongodb: `checkOut` of its pool, and the callbacks of a waiter there',
    LOADED,
    'Pools and holders',
  ],
  knex: [
    'knex: `acquireConnection`, listeners on its pool, and `_query` of its PostgreSQL dialect',
    LOADED,
    "Pools, holders, and a query's promise",
  ],
  undici: ['undici: `dispatch`', LOADED, 'Pools'],
  bullmq: [
    'bullmq: `callProcessJob`, `handleCompleted` and `handleFailed` of `Worker`, and `add` of its queue',
    'Once the application loads it',
    'To time jobs',
  ],
});

/** @typedef {keyof typeof CATALOG} Entry */

module.exports = { CATALOG };
