// Koa with @koa/router or koa-router, also below koa-mount. Nothing leads from Node's request to
// Koa's context, so the routers' own regular expressions are asked again.

const { own } = require('../../host/closures');
const { parseRoute, pathOf, withoutLastSlash } = require('./patterns');
const { methodsOrAny } = require('./table');

/** @import { Closures } from '../../host/closures' */
/** @import { Listing, Router } from './site' */
/** @import { RouteTable } from './table' */

const MAX_DEPTH = 10;

/** The list that koa-compose made this function of. @param {unknown} fn @param {Closures} closures */
function composedOf(fn, closures) {
  if (typeof fn !== 'function' || fn.length !== 2 || fn.name !== '') return undefined;
  const isList = (/** @type {unknown} */ value) =>
    Array.isArray(value) && value.every((one) => typeof one === 'function');
  return [...closures.variablesOf(fn).values()].find(isList);
}

/** What koa-mount's middleware closes over. @param {Map<string, unknown>} variables */
const isMount = (variables) =>
  typeof variables.get('prefix') === 'string' && typeof variables.get('downstream') === 'function';

/** @implements {Router} */
class KoaRouter {
  #middleware;
  #hasMounts = false;

  /** @param {unknown} value An application, or its composed middleware. @param {Closures} closures */
  static from(value, closures) {
    const middleware = own(value, 'context')
      ? own(value, 'middleware')
      : composedOf(value, closures);
    return Array.isArray(middleware) ? new KoaRouter(middleware) : undefined;
  }

  /** @param {unknown[]} middleware */
  constructor(middleware) {
    this.#middleware = middleware;
  }

  /** @param {Listing} listing */
  list({ routes, watch, closures }) {
    /** @param {any[]} middleware @param {string} prefix @param {number} depth */
    const walk = (middleware, prefix, depth) => {
      watch(() => middleware.length);
      for (const fn of depth < MAX_DEPTH ? middleware : []) {
        const layers = own(own(fn, 'router'), 'stack');
        if (Array.isArray(layers)) {
          watch(() => layers.length);
          for (const layer of layers) routes.push(...routesOf(layer, prefix));
        } else if (typeof fn === 'function' && isMount(closures.variablesOf(fn))) {
          const variables = closures.variablesOf(fn);
          this.#hasMounts = true;
          walk(
            [variables.get('downstream')],
            prefix + withoutLastSlash(variables.get('prefix') ?? ''),
            depth + 1,
          );
        } else {
          const inner = composedOf(fn, closures);
          if (inner) walk(inner, prefix, depth + 1);
        }
      }
    };
    walk(this.#middleware, '', 0);
  }

  /** @param {any} req @param {string} method @param {string} path @param {RouteTable} table */
  templateOf(req, method, path, table) {
    // A middleware may have rewritten the URL. But koa-mount shortens it too, for a while.
    const current = req.url ? pathOf(req.url) : path;
    return (this.#hasMounts ? table.find(method, path) : undefined) ?? table.find(method, current);
  }
}

/** @param {any} layer @param {string} prefix */
function routesOf(layer, prefix) {
  if (!(layer.methods?.length > 0)) return []; // From use().
  /** @param {string} path */
  const accepts = (path) =>
    path.startsWith(prefix) && (path.slice(prefix.length) || '/').search(layer.regexp) >= 0;
  return [layer.path].flat().map((path) => ({
    methods: methodsOrAny(layer.methods),
    accepts,
    ...parseRoute(prefix, path),
  }));
}

module.exports = { KoaRouter };
