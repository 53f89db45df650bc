// Hono. Nothing leads from Node's request to Hono's context, so a path is matched against its routes.
// `app.fetch` alone does not lead to its application: only a function around it does.

const { own } = require('../../host/closures');
const { parseTemplate } = require('./patterns');

/** @import { Listing, Router } from './site' */
/** @typedef {{ method: string, path: string, handler: Function }} HonoRoute */

/** Hono's own rule is that middleware takes `next`. A sub-application may wrap it. @param {HonoRoute} route */
function isMiddleware({ handler }) {
  return (own(handler, '__COMPOSED_HANDLER') ?? handler).length > 1;
}

/** Middleware for every path says nothing about a request. @param {HonoRoute} route */
const isTelling = (route) => route.path !== '/*' || !isMiddleware(route);

/** A test of the parameters that have a regular expression, as in `/:year{[0-9]{4}}`. @param {string} template */
function acceptsOf(template) {
  if (!template.includes('{')) return undefined;
  const source = template.replace(
    /\/:\w+(?:\{(.+?)\})?(\?)?(?=\/|$)|\W/g,
    (token, expression = '[^/]+', optional = '') =>
      token.length > 1 ? `(?:/(?:${expression}))${optional}` : token === '*' ? '.*' : `\\${token}`,
  );
  const pattern = new RegExp(`^${source}/?$`);
  return (/** @type {string} */ path) => pattern.test(path);
}

/** @implements {Router} */
class HonoRouter {
  #application;

  /** @param {unknown} application */
  static from(application) {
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
        accepts: acceptsOf(route.path),
        ...parseTemplate(route.path, '{'),
      });
    }
  }

  templateOf() {
    return undefined;
  }
}

module.exports = { HonoRouter };
