// Gives a library's file to each copy of that library that the application has loaded or goes on to
// load, and loads none itself. They are CommonJS, so `import` takes them through the same loader.

const Module = require('node:module');

/**
 * What each file's `follow(exported, means)` is given.
 * @typedef {object} Means
 * @property {import('../registry').Registry} host
 * @property {import('../../requests/waits/calls').Calls} calls Only there with `awaits`.
 * @property {import('../../requests/workload').Workload} workload
 */

/** Each group is named after its file here. A package may be installed under a longer name. */
const MODULES = new RegExp(
  `/node_modules/(?:${Object.entries({
    pg: 'pg/lib/client',
    pg_pool: 'pg-pool/index',
    mysql2: 'mysql2[^/]*/lib/(?:base/)?(?:connection|pool)',
    ioredis: 'ioredis[^/]*/built/(?:Command|Redis)',
    redis: '@redis/client/dist/lib/client/(?:commands-queue|pool)',
    mongodb: 'mongodb[^/]*/lib/cmap/connection_pool',
    knex: 'knex/lib/client',
    knex_pg: 'knex/lib/dialects/postgres/index',
    undici: 'undici/lib/dispatcher/dispatcher-base',
    bullmq: 'bullmq/dist/cjs/classes/(?:worker|async-fifo-queue)',
  })
    .map(([file, modules]) => `(?<${file}>${modules})`)
    .join('|')})\\.js$`,
);

/** @param {string} id */
function fileFor(id) {
  const groups = MODULES.exec(id.replaceAll('\\', '/'))?.groups ?? {};
  return Object.keys(groups)
    .find((file) => groups[file])
    ?.replace('_', '-');
}

/**
 * @param {import('../registry').Registry} host @param {boolean} awaits
 * @param {() => ReturnType<typeof import('../../requests').followRequests>} requests
 */
function followLibraries(host, awaits, requests) {
  const means = () =>
    /** @type {Means} */ ({
      host,
      calls: requests().workload.waits?.calls,
      workload: requests().workload,
    });
  /** Returns what to do once it has loaded. @param {NodeJS.Module} module */
  function follower(module) {
    const file = fileFor(String(module.id));
    if (!file || (!awaits && file !== 'bullmq')) return undefined;
    return () => require(`./${file}`).follow(module.exports, means());
  }

  for (const module of Object.values(require.cache))
    if (module?.loaded) host.guard(() => follower(module)?.())();
  host.intercept('modules', Module.prototype, 'load', follower);
  if (!awaits) return;

  // It is an ES module, which no loader shows.
  /** @type {ReturnType<typeof import('./postgres').follow> | undefined} */
  let postgres;
  const handlers = () => {
    postgres ??= require('./postgres').follow(means());
    return postgres;
  };
  host.subscribe('postgres', {
    'tracing:postgres:query:start': (context) => handlers().onStart(context),
    'postgres:pool': (message) => handlers().onPool(message),
  });
}

module.exports = { followLibraries };
