// A server's routes, for naming a request that its framework has not routed: one that is still in a
// middleware, or that a middleware answered. src/core/record/routes.c does the matching, as it
// does for the recorder's thread.

const { addon } = require('../../engine/binary');

/**
 * @typedef {object} Route
 * @property {string[]} methods `*` for any.
 * @property {string} template As the application wrote it, with its prefixes.
 * @property {string[]} patterns
 * @property {boolean} [loose] The patterns match more paths than the route does.
 * @property {boolean} [passes] It is middleware, and so counts only where no other route matches.
 * @property {(path: string) => boolean} [accepts] The framework's own test of a path.
 * @property {object} [source] The framework's object for it.
 */

/**
 * One pattern of a route. `shown` is the template, unless a path alone cannot tell this route from another.
 * @typedef {{ route: Route, pattern: string, shown: string }} Entry
 */

const PARAMETER = /[:*]\w*/g;

/** @param {Route} route @param {string} method */
const serves = ({ methods }, method) =>
  methods[0] === '*' || methods.includes(method) || (method === 'HEAD' && methods.includes('GET'));

/** Plain paths come first, then parameters, wildcards and middleware. @param {Entry} entry */
function vagueness({ route, pattern }) {
  return (route.passes ? 3 : 0) + (pattern.includes('*') ? 2 : Number(pattern.includes(':')));
}

/** Only a regular expression tells `/:year(\d+)` from a later `/:slug`, and patterns have none. @param {Entry[]} entries */
function blurRivals(entries) {
  /** @type {Map<string, Entry[]>} */
  const loose = new Map();
  for (const entry of entries) {
    const shape = entry.pattern.replace(/([:*])\w*/g, '$1');
    for (const rival of entry.route.passes ? [] : (loose.get(shape) ?? [])) {
      const contested = entry.route.methods.some(
        (method) => method === '*' || serves(rival.route, method),
      );
      if (contested && rival.route.template !== entry.route.template)
        rival.shown = rival.pattern.replace(PARAMETER, ':id');
    }
    if (entry.route.loose) loose.set(shape, [...(loose.get(shape) ?? []), entry]);
  }
}

class RouteTable {
  /** In the form that src/core/record/routes.h describes. @type {string[]} */
  declarations = [];
  #bytes;
  /** By where the next line begins. @type {Map<number, Entry>} */
  #entries = new Map();
  /** Routes that have no pattern, but can test a path. */
  #irregular;

  /** @param {Route[]} routes In the order in which the framework tries them. */
  constructor(routes) {
    this.#irregular = routes.filter((route) => route.accepts && route.patterns.length === 0);
    const entries = routes
      .flatMap((route) =>
        route.patterns.map((pattern) => ({ route, pattern, shown: route.template })),
      )
      .filter(({ pattern, shown }) => !/\p{Cc}/u.test(pattern + shown))
      .sort((a, b) => vagueness(a) - vagueness(b));
    blurRivals(entries);
    let size = 0;
    for (const entry of entries) {
      const { route, pattern, shown } = entry;
      for (const method of route.methods) {
        const line = `${method} ${pattern}${shown === pattern ? '' : `\t${shown}`}`;
        this.declarations.push(line);
        size += Buffer.byteLength(line) + 1;
        this.#entries.set(size, entry);
      }
    }
    this.#bytes = Buffer.from(`${this.declarations.map((line) => `${line}\n`).join('')}\0`);
  }

  get isEmpty() {
    return this.#entries.size === 0;
  }

  /**
   * The template of the first route that matches.
   * @param {string} method @param {string} path
   * @param {object} [source] Only the routes that come from this object of the framework's.
   */
  find(method, path, source) {
    const request = `${method} ${path}`;
    for (let at = 0; ; ) {
      const length = addon.matchRoute(request, at === 0 ? this.#bytes : this.#bytes.subarray(at));
      if (length === 0) break;
      at += length;
      const { route, shown } = /** @type {Entry} */ (this.#entries.get(at));
      if ((source && route.source !== source) || route.accepts?.(path) === false) continue;
      return source || route.accepts ? route.template : shown;
    }
    return this.#irregular.find((route) => serves(route, method) && route.accepts?.(path))
      ?.template;
  }

  /** The path with `:id` for each segment that no route has. With no routes, for all but the first. @param {string} path */
  mask(path) {
    return addon.mask(`- ${path}`, this.#bytes).slice(2);
  }
}

/** A route's methods, or `*` if a framework's `all()` has listed every one. @param {string[]} methods */
const methodsOrAny = (methods) => (methods.length === 0 || methods.length > 12 ? ['*'] : methods);

module.exports = { RouteTable, methodsOrAny };
