// Fastify 4 and 5, and so Nest. Nothing leads from Node's request to Fastify's, and to ask its router
// again would run the application's parsers and constraints. So a path is matched against its routes.

const { own } = require('../../host/closures');
const { parseTemplate, pathOf, withoutLastSlash } = require('./patterns');

/** @import { Closures } from '../../host/closures' */
/** @import { Listing, Router } from './site' */

/** find-my-way prefers plain text to a parameter, and that to a wildcard, from left to right. @param {string} path */
const precedence = (path) =>
  `${withoutLastSlash(path).replace(/:\w+/g, '\ufffd').replace(/\*/g, '\ufffe')}\uffff`;

/** @implements {Router} */
class FastifyRouter {
  #router;
  #rewrites;

  /** @param {unknown} value An instance, or its request listener. @param {Closures} closures */
  static from(value, closures) {
    const listener = own(value, 'routing') ?? value;
    if (typeof listener !== 'function' || listener.length !== 2) return undefined;
    const variables = closures.variablesOf(listener);
    const routing = [...variables.values()].find(
      (found) => own(found, 'routing') && own(found, 'closeRoutes'),
    );
    const router = routing && closures.variablesOf(routing.printRoutes).get('[[BoundThis]]');
    if (!Array.isArray(own(router, 'routes'))) return undefined;
    return new FastifyRouter(router, Boolean(variables.get('rewriteUrl')));
  }

  /** @param {any} router @param {boolean} rewrites */
  constructor(router, rewrites) {
    this.#router = router;
    this.#rewrites = rewrites;
  }

  /** @param {Listing} listing */
  list({ routes, watch }) {
    watch(() => this.#router.routes.length);
    /** @type {{ method: string, path: string, store: any }[]} */
    const all = this.#router.routes;
    const ordered = all
      .map((route) => ({ ...route, key: precedence(route.path) }))
      .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
    for (const { method, path, store } of ordered) {
      const template = store?.config?.url ?? path;
      routes.push({ methods: [method], template, ...parseTemplate(path === '*' ? '/*' : path) });
    }
  }

  /** @param {any} req @param {string} method @param {string} path @param {import('./table').RouteTable} table */
  templateOf(req, method, path, table) {
    // Middleware in the style of Express changes `url` too, but after the routing.
    return table.find(method, this.#rewrites && req.url ? pathOf(req.url) : path);
  }
}

module.exports = { FastifyRouter };
