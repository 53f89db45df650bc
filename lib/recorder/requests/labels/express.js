// Express 4 and 5, and so Nest. `req.route` is the route that took a request, but its path is only
// the part below the mount. `req.baseUrl` has the rest with real values in it, and is reset when an
// error leaves the router. So the application is walked once, for the whole template of each route.

const { own } = require('../../host/closures');
const { parseRoute, pathOf, patternsOfRegExp, withoutLastSlash } = require('./patterns');
const { methodsOrAny } = require('./table');

/** @import { Closures } from '../../host/closures' */
/** @import { Listing, Router } from './site' */
/** @import { RouteTable } from './table' */

/** A router that is mounted in many places, or in itself, is walked once for each. */
const MAX_LAYERS = 50_000;
const MAX_DEPTH = 10;

/** @param {unknown} value */
const isApplication = (value) =>
  typeof value === 'function' && own(value, 'handle') && own(value, 'settings');

/** The layers of an application or a router. @param {any} value @returns {any[] | undefined} */
function stackOf(value) {
  if (typeof value !== 'function') return undefined;
  // Express 4 makes its router at the first route, and throws if `router` is read.
  const router = !isApplication(value)
    ? value
    : own(value, 'lazyrouter')
      ? value._router
      : value.router;
  const stack = own(router, 'stack');
  return Array.isArray(stack) && own(router, 'params') ? stack : undefined;
}

/** Where a layer is mounted. Empty if that cannot be known. @param {any} layer @param {Closures} closures @returns {string[]} */
function mountsOf(layer, closures) {
  if (layer.slash || layer.regexp?.fast_slash) return [''];
  if (layer.rawPath !== undefined) {
    return [layer.rawPath]
      .flat()
      .flatMap((path) => (typeof path === 'string' ? path : patternsOfRegExp(path)));
  }
  if (layer.regexp) return patternsOfRegExp(layer.regexp, layer.keys); // Express 4.
  // Early versions of Express 5 keep the regular expression in a closure.
  return (layer.matchers ?? []).flatMap((/** @type {Function} */ matcher) => {
    const values = [...closures.variablesOf(matcher).values()];
    const regexp = values.find((value) => value instanceof RegExp);
    return regexp
      ? patternsOfRegExp(
          regexp,
          values.find((value) => value?.[0]?.name !== undefined),
        )
      : [];
  });
}

/**
 * The application or router that a layer hands requests to. `app.use()` hides another application in
 * a function, whose name a minifier shortens.
 * @param {any} layer @param {unknown} parent @param {Closures} closures
 */
function mountedAt({ handle }, parent, closures) {
  const unwrapped = handle?.__original ?? handle; // As OpenTelemetry and others wrap it.
  const direct = [handle, unwrapped].find(stackOf);
  if (direct || !/^(?:mounted_app|.{0,2})$/.test(unwrapped.name) || !isApplication(parent))
    return direct;
  return [...closures.variablesOf(unwrapped).values()].find(
    (value) => isApplication(value) && own(value, 'parent') === parent,
  );
}

/** The path as the application's middleware has left it. @param {any} req */
const currentPath = (req) => (req.baseUrl ?? '') + pathOf(req.url ?? '');

/** @implements {Router} */
class ExpressRouter {
  #application;
  /** The templates of each of Express's routes. @type {WeakMap<object, string[]>} */
  #templates = new WeakMap();
  /** What each layer that is no route has been found to be. @type {WeakMap<object, { mounts: string[], inner: unknown }>} */
  #layers = new WeakMap();

  /** @param {unknown} value */
  static from(value) {
    return isApplication(value) || stackOf(value) ? new ExpressRouter(value) : undefined;
  }

  /** @param {unknown} application */
  constructor(application) {
    this.#application = application;
  }

  /** @param {Listing} listing */
  list({ routes, watch, closures }) {
    this.#templates = new WeakMap();
    let layers = 0;
    /** @param {unknown} router @param {string} prefix @param {number} depth */
    const walk = (router, prefix, depth) => {
      const stack = stackOf(router);
      watch(stack ? () => stack.length : () => stackOf(router));
      for (const layer of stack ?? []) {
        if (++layers > MAX_LAYERS) return;
        if (layer.route) {
          routes.push(...this.#routesOf(layer.route, prefix));
          continue;
        }
        const { mounts, inner } = this.#layers.get(layer) ?? {
          mounts: mountsOf(layer, closures).map(withoutLastSlash),
          inner: mountedAt(layer, router, closures),
        };
        this.#layers.set(layer, { mounts, inner });
        for (const mount of mounts) {
          // Middleware at a path, such as `/graphql`, answers as a route does.
          if (mount !== '' && mount !== '/*' && mount !== '*') {
            routes.push({ methods: ['*'], passes: true, ...parseRoute(prefix, mount) });
          }
          if (inner && depth < MAX_DEPTH) walk(inner, prefix + mount, depth + 1);
        }
      }
    };
    walk(this.#application, '', 0);
  }

  /** @param {any} source @param {string} prefix */
  #routesOf(source, prefix) {
    const names = source.methods._all ? [] : Object.keys(source.methods);
    const methods = methodsOrAny(names.map((name) => name.toUpperCase()));
    const routes = [source.path]
      .flat(Infinity)
      .map((path) => ({ methods, source, ...parseRoute(prefix, path) }));
    const known = this.#templates.get(source) ?? [];
    for (const { template } of routes) if (template !== known[0]) known.push(template);
    this.#templates.set(source, known);
    return routes;
  }

  /** @param {any} req @param {string} method @param {string} path @param {RouteTable} table */
  templateOf(req, method, path, table) {
    const { route } = req;
    if (!route?.path)
      return req.originalUrl === undefined ? undefined : table.find(method, currentPath(req));
    const templates = this.#templates.get(route);
    if (templates?.length === 1) return templates[0];
    return (
      templates && (table.find(method, currentPath(req), route) ?? table.find(method, path, route))
    );
  }
}

/** The outermost application above the one whose route took this request. @param {any} req @returns {object | undefined} */
function applicationOf(req) {
  let application = req.route && req.app;
  for (let depth = 0; application?.parent && depth < MAX_DEPTH; depth++)
    application = application.parent;
  return isApplication(application) ? application : undefined;
}

/**
 * The template of a route that no walk has placed, as when a middleware calls a router itself.
 * @param {any} req @param {string} path @param {RouteTable} table
 */
function strayTemplateOf(req, path, table) {
  if (!Array.isArray(req.route?.stack) || !req.route.path) return undefined;
  const route = String(req.route.path);
  let base = req.baseUrl ?? '';
  if (base === '' && /^[\w/:.-]+$/.test(route)) {
    // After an error, the mounts are the segments of the path that the route does not account for.
    const segments = withoutLastSlash(pathOf(req.url ?? path)).split('/');
    const below = withoutLastSlash(route).split('/').length - 1;
    base = segments.slice(0, Math.max(segments.length - below, 0)).join('/');
  }
  const mounts = base && (table.find('*', base) ?? table.mask(base));
  return route === '/' && mounts ? mounts : mounts + route;
}

module.exports = { ExpressRouter, applicationOf, currentPath, strayTemplateOf };
