// The routers behind a server's request listeners, and the table of their routes.

const { types } = require('node:util');
const { now } = require('../../clock');
const { Closures } = require('../../host/closures');
const { ExpressRouter } = require('./express');
const { FastifyRouter } = require('./fastify');
const { HonoRouter } = require('./hono');
const { KoaRouter } = require('./koa');
const { RouteTable } = require('./table');

/**
 * @typedef {object} Listing
 * @property {import('./table').Route[]} routes A router adds its own.
 * @property {(read: () => unknown) => void} watch The routes are listed again when `read`, which must be quick, gives another value.
 * @property {Closures} closures
 */

/**
 * @typedef {object} Router What is particular to a framework.
 * @property {(listing: Listing) => void} list
 * @property {(req: any, method: string, path: string, table: RouteTable) => string | undefined} templateOf
 */

const FRAMEWORKS = [ExpressRouter, KoaRouter, HonoRouter, FastifyRouter];

/** A listener may call an application through a few functions of its own. The search ends there. */
const MAX_DEPTH = 3;
const MAX_FUNCTIONS = 16;
/** Or once it has had so many variables copied, which is a look or two in a large bundle. */
const MAX_COPIED = 30_000;

/** Routes that keep changing are listed again so seldom that it takes this share of the time. */
const LISTING_SHARE = 0.01;
const FREE_LISTINGS = 8;

/** @param {unknown[]} listeners @param {Closures} closures */
function findRouters(listeners, closures) {
  /** @type {Router[]} */
  const routers = [];
  const seen = new Set();
  let functions = 0;
  let level = listeners;
  for (let depth = 0; depth <= MAX_DEPTH; depth++) {
    const next = [];
    for (const value of level) {
      if (seen.has(value) || types.isProxy(value)) continue;
      seen.add(value);
      if (typeof value === 'function' && ++functions > MAX_FUNCTIONS) continue;
      /** @type {Router | undefined} */
      let router;
      for (const framework of FRAMEWORKS) router ??= framework.from(value, closures);
      if (router) routers.push(router);
      else if (typeof value === 'function' && closures.copied < MAX_COPIED)
        next.push(...closures.variablesOf(value).values());
    }
    level = next;
  }
  return routers;
}

/** @type {WeakMap<object, object>} */
const standIns = new WeakMap();

/** What stands for a listener, which after its removal must not keep its closure alive. @param {object} [listener] */
function weakly(listener) {
  if (listener && !standIns.has(listener)) standIns.set(listener, {});
  return listener && standIns.get(listener);
}

class Site {
  table = new RouteTable([]);
  isHttp2 = false;
  /** @type {Router[]} */
  #routers = [];
  /** @type {{ read: () => unknown, value: unknown }[] | undefined} */
  #watched;
  #listings = 0;
  /** The last search for routers gave up, as the next would. */
  #gaveUp = false;
  #nextListing = 0;
  #find;

  /** @param {(listing: Listing) => Router[]} find */
  constructor(find) {
    this.#find = find;
  }

  /** @param {import('node:events').EventEmitter} server */
  static ofServer(server) {
    /** @type {WeakMap<object, Router[]>} */
    const found = new WeakMap();
    const site = new Site(({ watch, closures }) => {
      watch(() => weakly(server.listeners('request').at(-1)));
      return server.listeners('request').flatMap((listener) => {
        // A listener may be given its application later, so only a success is remembered.
        const routers = found.get(listener) ?? findRouters([listener], closures);
        if (routers.length > 0) found.set(listener, routers);
        return routers;
      });
    });
    site.isHttp2 = 'updateSettings' in server;
    return site;
  }

  /** Lists the routes if they are new or have changed, and says whether it did. */
  refresh() {
    if (this.#watched?.every(({ read, value }) => read() === value)) return false;
    const start = now();
    if (start < this.#nextListing) return false;
    /** @type {{ read: () => unknown, value: unknown }[]} */
    const watched = [];
    this.#watched = watched;
    /** @type {Listing} */
    const listing = {
      routes: [],
      watch: (read) => watched.push({ read, value: read() }),
      closures: new Closures(),
    };
    try {
      this.#routers = this.#find(listing);
      for (const router of this.#routers) router.list(listing);
      this.table = new RouteTable(listing.routes);
    } finally {
      listing.closures.close();
      this.#gaveUp = listing.closures.copied >= MAX_COPIED;
      if (++this.#listings > FREE_LISTINGS)
        this.#nextListing = start + (now() - start) / LISTING_SHARE;
    }
    return true;
  }

  /** Makes the next refresh() look again, if no router has been found yet. */
  retryIfEmpty() {
    if (this.#routers.length === 0 && !this.#gaveUp) this.#watched = undefined;
  }

  /** The template according to the framework itself. @param {any} req @param {string} method @param {string} path */
  templateOf(req, method, path) {
    for (const router of this.#routers) {
      const template = router.templateOf(req, method, path, this.table);
      if (template !== undefined) return template;
    }
  }
}

module.exports = { Site };
