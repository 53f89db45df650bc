// Gives a library's file to each copy of that library that the application has loaded or goes on to
// load, and loads none itself. They are CommonJS, so `import` takes them through the same loader.

const Module = require('node:module');
const { nextTick } = require('../../clock');

/** @typedef {ReturnType<typeof import('../index').followRequests>} Requests */

/**
 * What each file's `follow(exported, means)` is given. `calls`, `owners` and `sockets` are there only with `awaits`.
 * @typedef {object} Means
 * @property {import('../registry').Registry} host
 * @property {Requests['workload']} workload
 * @property {import('../../requests/waits/calls').Calls} calls
 * @property {import('../contexts').Owners} owners
 * @property {import('../sockets').Sockets} sockets
 * @property {Requests['clients']} clients
 */

/** By their files here. A package may be installed under a longer name. */
const MODULES = Object.entries({
  pg: 'pg/lib/client',
  'pg-pool': 'pg-pool/index',
  mysql2: 'mysql2[^/]*/lib/(?:base/)?(?:connection|pool)',
  ioredis: 'ioredis[^/]*/built/(?:Command|Redis)',
  redis: '@redis/client/dist/lib/client/(?:commands-queue|pool)',
  mongodb: 'mongodb[^/]*/lib/cmap/connection_pool',
  knex: 'knex/lib/(?:client|dialects/postgres/index)',
  sequelize: 'sequelize-pool/lib/Pool',
  undici: 'undici[^/]*/lib/(?:dispatcher/)?dispatcher-base',
  bullmq: 'bullmq[^/]*/dist/cjs/classes/worker',
}).map(([file, modules]) => ({ file, pattern: new RegExp(`/node_modules/${modules}\\.js$`) }));

const PACKAGES =
  /node_modules[\\/](?:pg|mysql2|ioredis|@redis|mongodb|knex|sequelize|undici|bullmq)/;

/**
 * Returns a function that follows at once those that have just been loaded.
 * @param {import('../registry').Registry} host @param {boolean} awaits @param {() => Requests} requests
 */
function followLibraries(host, awaits, requests) {
  function means() {
    const { workload, sockets, clients } = requests();
    return /** @type {Means} */ ({
      host,
      workload,
      sockets,
      clients,
      calls: workload.waits?.calls,
      owners: workload.owners,
    });
  }
  const followed = new WeakSet();
  let isDue = true;
  const catchUp = host.guard(() => {
    if (!isDue) return;
    isDue = false;
    for (const [id, module] of Object.entries(require.cache)) {
      if (!PACKAGES.test(id) || !module?.loaded || followed.has(module)) continue;
      followed.add(module);
      const file = MODULES.find(({ pattern }) => pattern.test(id.replaceAll('\\', '/')))?.file;
      if (file === 'bullmq' || (file && awaits && means().calls))
        host.guard(() => require(`./${file}`).follow(module.exports, means()))();
    }
  });
  catchUp();
  // The loader asks this of each module, and it has returned before the module runs. So it is in no stack trace.
  host.intercept('modules', Module, '_nodeModulePaths', (_, [folder]) => {
    if (isDue || !PACKAGES.test(folder)) return;
    isDue = true;
    nextTick(catchUp);
  });

  // It is an ES module, which no loader shows.
  /** @type {ReturnType<typeof import('./postgres').follow> | undefined} */
  let postgres;
  const handlers = () => (postgres ??= require('./postgres').follow(means()));
  if (awaits) {
    host.subscribe('postgres', {
      'tracing:postgres:query:start': (context) => handlers().onStart(context),
      'postgres:pool': (message) => handlers().onPool(message),
    });
  }
  return catchUp;
}

module.exports = { followLibraries };
