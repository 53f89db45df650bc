// A server's routes, for naming a request that its framework has not routed: one that is still in a
// middleware, or that a middleware answered. The same routes are declared to the recorder's thread.

const { withoutLastSlash } = require('./patterns');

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
 * One pattern of a route. Of those that match, the lowest `rank` wins. `shown` is the template,
 * unless a path alone cannot tell this route from another.
 * @typedef {{ route: Route, pattern: string, rank: number, shown: string }} Entry
 */

/** A place in the tree of the patterns' segments. */
class Place {
  /** By the segment in lower case, since Express and Koa ignore case. @type {Map<string, Place>} */
  words = new Map();
  /** For segments with parameters: `texts` is what stands around them. @type {{ texts: string[], next: Place }[]} */
  parameters = [];
  /** The patterns that end here. @type {Entry[]} */
  ends = [];
  /** Those that go on with a wildcard, and the text around it. @type {{ entry: Entry, before: string, after: string }[]} */
  wildcards = [];

  /** @param {string} segment */
  grow(segment) {
    const texts = segment.split(PARAMETER);
    if (texts.length === 1) {
      const next = this.words.get(segment) ?? new Place();
      this.words.set(segment, next);
      return next;
    }
    const same = this.parameters.find((other) => other.texts.join('/') === texts.join('/'));
    if (same) return same.next;
    const next = new Place();
    this.parameters.push({ texts, next });
    return next;
  }
}

const PARAMETER = /[:*]\w*/g;

/** @param {string} path */
const segmentsOf = (path) => withoutLastSlash(path).toLowerCase().split('/');

/** Whether the segment is these texts with something between each two. @param {string} segment @param {string[]} texts */
function fits(segment, texts) {
  let at = texts[0].length;
  for (let i = 1; i < texts.length - 1 && at >= 0; i++) {
    const found = segment.indexOf(texts[i], at + 1);
    at = found < 0 ? -1 : found + texts[i].length;
  }
  const last = texts[texts.length - 1];
  return (
    at >= 0 &&
    at + last.length < segment.length &&
    segment.startsWith(texts[0]) &&
    segment.endsWith(last)
  );
}

/** @param {Route} route @param {string} method */
const serves = ({ methods }, method) =>
  methods[0] === '*' || methods.includes(method) || (method === 'HEAD' && methods.includes('GET'));

/** Plain paths come first, then parameters, wildcards and middleware. @param {Entry} entry */
function vagueness({ route, pattern }) {
  return (route.passes ? 3 : 0) + (pattern.includes('*') ? 2 : Number(pattern.includes(':')));
}

class RouteTable {
  /** @type {Entry[]} */
  #entries;
  #root = new Place();
  /** Every plain segment of every pattern. @type {Set<string>} */
  #words = new Set();
  /** Routes that have no pattern, but can test a path. */
  #irregular;

  /** @param {Route[]} routes In the order in which the framework tries them. */
  constructor(routes) {
    this.#irregular = routes.filter((route) => route.accepts && route.patterns.length === 0);
    this.#entries = routes
      .flatMap((route) =>
        route.patterns.map((pattern) => ({ route, pattern, rank: 0, shown: route.template })),
      )
      .sort((a, b) => vagueness(a) - vagueness(b));
    this.#entries.forEach((entry, rank) => {
      entry.rank = rank;
      this.#add(entry);
    });
  }

  get isEmpty() {
    return this.#entries.length === 0;
  }

  /** The routes in the form that src/core/record/routes.h describes. */
  declarations() {
    return this.#entries.flatMap(({ route, pattern, shown }) =>
      /\p{Cc}/u.test(pattern + shown)
        ? []
        : route.methods.map(
            (method) => `${method} ${pattern}${shown === pattern ? '' : `\t${shown}`}`,
          ),
    );
  }

  /**
   * The template of the first route that matches.
   * @param {string} method @param {string} path
   * @param {object} [source] Only the routes that come from this object of the framework's.
   */
  find(method, path, source) {
    /** @type {Entry | undefined} */
    let best;
    /** @param {Entry} entry */
    const consider = (entry) => {
      const { route } = entry;
      if (best && best.rank < entry.rank) return;
      if (source ? route.source !== source : !serves(route, method)) return;
      if (route.accepts?.(path) !== false) best = entry;
    };
    const segments = segmentsOf(path);
    this.#walk(this.#root, segments, 0, (place, at) => {
      if (at === segments.length) place.ends.forEach(consider);
      for (const { entry, before, after } of place.wildcards) {
        const reaches =
          at < segments.length
            ? segments[at].startsWith(before)
            : before === '' && path.endsWith('/');
        if (reaches && segments.join('/').endsWith(after)) consider(entry);
      }
    });
    if (best) return source || best.route.accepts ? best.route.template : best.shown;
    return this.#irregular.find((route) => serves(route, method) && route.accepts?.(path))
      ?.template;
  }

  /** The path with `:id` for each segment that no route has. @param {string} path */
  hideUnknown(path) {
    return this.#hide(path, () => true);
  }

  /**
   * The path with `:id` wherever a route that begins in the same way has a parameter. That may be
   * after a prefix, such as a language, which the application removes before it routes.
   * @param {string} path
   */
  hideParameters(path) {
    const segments = segmentsOf(path);
    const hidden = new Set();
    let hiddenFrom = Infinity;
    /** @param {Place} place @param {number} at */
    const mark = (place, at) => {
      if (place.parameters.some(({ texts }) => fits(segments[at] ?? '', texts))) hidden.add(at);
      // A route that catches every path says nothing about this one.
      if (place.wildcards.length > 0 && at > 1) hiddenFrom = Math.min(hiddenFrom, at);
    };
    this.#walk(this.#root, segments, 0, mark);
    const top = this.#root.words.get('');
    for (let at = 2; at < segments.length; at++) {
      const place = top?.words.get(segments[at]);
      if (place) this.#walk(place, segments, at + 1, mark);
    }
    return this.#hide(path, (at) => at >= hiddenFrom || hidden.has(at));
  }

  /** @param {string} path @param {(at: number) => boolean} mayBeValue */
  #hide(path, mayBeValue) {
    return path
      .split('/')
      .map((segment, at) =>
        segment && mayBeValue(at) && !this.#words.has(segment.toLowerCase()) ? ':id' : segment,
      )
      .join('/');
  }

  /**
   * Visits each place that the segments from `at` on lead to or through.
   * @param {Place} place @param {string[]} segments @param {number} at
   * @param {(place: Place, at: number) => void} visit
   */
  #walk(place, segments, at, visit) {
    visit(place, at);
    if (at === segments.length) return;
    const next = place.words.get(segments[at]);
    if (next) this.#walk(next, segments, at + 1, visit);
    for (const parameter of place.parameters) {
      if (fits(segments[at], parameter.texts)) this.#walk(parameter.next, segments, at + 1, visit);
    }
  }

  /** @param {Entry} entry */
  #add(entry) {
    const segments = segmentsOf(entry.pattern);
    for (const segment of segments) if (!/[:*]/.test(segment)) this.#words.add(segment);
    let place = this.#root;
    for (const segment of segments) {
      if (segment.includes('*')) {
        const after = segments.join('/').split(PARAMETER).at(-1) ?? '';
        place.wildcards.push({ entry, before: segment.split(PARAMETER)[0], after });
        return;
      }
      place = place.grow(segment);
    }
    // Only a regular expression tells `/:year(\d+)` from a later `/:slug`, and patterns have none.
    for (const rival of place.ends) {
      const { route } = rival;
      const contested =
        !entry.route.passes &&
        entry.route.methods.some((method) => method === '*' || serves(route, method));
      if (route.loose && contested && route.template !== entry.route.template) {
        rival.shown = rival.pattern.replace(PARAMETER, ':id');
      }
    }
    place.ends.push(entry);
  }
}

/** A route's methods, or `*` if a framework's `all()` has listed every one. @param {string[]} methods */
const methodsOrAny = (methods) => (methods.length === 0 || methods.length > 12 ? ['*'] : methods);

module.exports = { RouteTable, methodsOrAny };
