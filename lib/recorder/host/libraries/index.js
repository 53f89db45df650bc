// The drivers that give a wait its words, as docs/drivers.md lists them. A driver's file is loaded
// only once the application has that driver. HTTP is apart, since the header's `waits` needs it
// without attribution too.

const { subscribe } = require('../../requests/channels');
const { followModules } = require('./modules');
const net = require('./net');

/** By tracing channel. Each file exports `tracers(calls)`. */
const TRACED = {
  'mysql2:query': './mysql2',
  'mysql2:execute': './mysql2',
  'mysql2:pool:connect': './mysql2',
  'node-redis:command': './node-redis',
  'node-redis:batch': './node-redis',
  'postgres:query': './postgres',
  'postgres:transaction': './postgres',
};

/** By the module that is patched. Each file exports `patch(exported, patches, calls)`. */
const PATCHED = {
  'pg/lib/client.js': './pg',
  'pg-pool/index.js': './pg-pool',
  'knex/lib/client.js': './knex',
  'ioredis/built/Command.js': './ioredis',
  'ioredis/built/Redis.js': './ioredis',
  '@redis/client/dist/lib/client/pool.js': './node-redis-pool',
};

/** @param {import('../../requests/waits/calls').Calls} calls @param {(error: unknown) => void} onError */
function followTraces(calls, onError) {
  /** By file. @type {Record<string, Record<string, import('./traces').Tracer>>} */
  const tracers = {};
  /** By channel. @type {Record<string, ReturnType<typeof import('./traces').followTrace>>} */
  const followed = {};
  const handlers = Object.entries(TRACED).map(([name, file]) => [
    `tracing:${name}:start`,
    (/** @type {object} */ context) => {
      tracers[file] ??= require(file).tracers(calls);
      followed[name] ??= require('./traces').followTrace(name, tracers[file][name], calls, onError);
      followed[name].onStart(context);
    },
  ]);
  const unsubscribe = subscribe(Object.fromEntries(handlers), onError);
  return () => {
    unsubscribe();
    for (const { stop } of Object.values(followed)) stop();
  };
}

/** @param {import('../../requests/waits/calls').Calls} calls @param {(error: unknown) => void} onError */
function followDrivers(calls, onError) {
  const stops = [
    net.follow(calls, onError),
    followTraces(calls, onError),
    followModules(PATCHED, calls, onError),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}

module.exports = { followDrivers };
