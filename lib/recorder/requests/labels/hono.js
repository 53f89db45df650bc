// Hono. Nothing leads from Node's request to Hono's context, so its router is asked again.

const { own, sourceOf } = require('../../host/closures');
const { parseTemplate } = require('./patterns');

/** @import { Closures } from '../../host/closures' */
/** @import { Listing, Router } from './site' */
/** @typedef {{ method: string, path: string, handler: Function }} HonoRoute */

/** `app.fetch`, which is all that the server is given. It first reads its request's method. */
const FETCH =
  /^\(([\w$]+), ?\.\.\.([\w$]+)\) ?=>[^;]{0,120}\bthis\b[^;]{0,80}\1, ?\2\[1\], ?\2\[0\], ?\1\.method\)[;\s}]*$/;

/** The application of each `fetch`, since finding it is slow. @type {WeakMap<Function, unknown>} */
const applications = new WeakMap();

/** Hono's own rule is that middleware takes `next`. A sub-application may wrap it. @param {HonoRoute} route */
function isMiddleware({ handler }) {
  return (own(handler, '__COMPOSED_HANDLER') ?? handler).length > 1;
}

/** Middleware for every path says nothing about a request. @param {HonoRoute} route */
const isTelling = (route) => route.path !== '/*' || !isMiddleware(route);

/** @implements {Router} */
class HonoRouter {
  #application;

  /** @param {unknown} value An application, or its `fetch`. @param {Closures} closures */
  static from(value, closures) {
    let application = value;
    if (typeof value === 'function' && FETCH.test(sourceOf(value))) {
      if (!applications.has(value)) applications.set(value, closures.receiverOf(value));
      application = applications.get(value);
    }
    const isHono = Array.isArray(own(application, 'routes')) && own(application, 'getPath');
    return isHono ? new HonoRouter(application) : undefined;
  }

  /** @param {any} application */
  constructor(application) {
    this.#application = application;
  }

  /** @param {Listing} listing */
  list({ routes, watch }) {
    /** @type {HonoRoute[]} */
    const all = this.#application.routes;
    watch(() => all.length);
    for (const route of all.filter(isTelling)) {
      routes.push({
        methods: [route.method === 'ALL' ? '*' : route.method],
        template: route.path,
        passes: isMiddleware(route),
        ...parseTemplate(route.path, '{'),
      });
    }
  }

  /** @param {unknown} _req @param {string} method @param {string} path */
  templateOf(_req, method, path) {
    const { router } = this.#application;
    // The default router takes no more routes after its first match, which must not be ours.
    if (router.name === 'SmartRouter') return undefined;
    /** @type {[[unknown, HonoRoute]][]} */
    const matches = router.match(method === 'HEAD' ? 'GET' : method, path)[0];
    return matches.find(([[, route]]) => !isMiddleware(route))?.[0][1].path;
  }
}

module.exports = { HonoRouter };
