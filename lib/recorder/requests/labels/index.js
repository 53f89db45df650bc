// Names HTTP requests by their routes' templates. Nothing here runs for a request until its label is
// asked for: a server's routes are read once, and no framework is patched or listened to.

const { ExpressRouter, applicationOf, currentPath, strayTemplateOf } = require('./express');
const { NextRouter } = require('./next');
const { Operations } = require('./operations');
const { Paths } = require('./paths');
const { pathOf } = require('./patterns');
const { Site } = require('./site');

/** The recorder's thread reads through all the declared routes for each open request. */
const MAX_DECLARED = 5000;
const MAX_DECLARED_SITES = 16;

/** As much of a path as the addon keeps. */
const MAX_PATH = 256;

class Labels {
  #declare;
  #onError;
  #operations = new Operations();
  #hasFailed = false;
  /** By server, or by an Express application that no server led to. @type {WeakMap<object, Site>} */
  #sites = new WeakMap();
  /** The servers that have had no request yet. @type {WeakSet<object>} */
  #unvisited = new WeakSet();
  /** The latest sites that have routes. @type {WeakRef<Site>[]} */
  #declared = [];
  /** Next.js is found in the process, whichever server calls it. */
  #next = new Site(() => [new NextRouter()]);
  #nowhere = new Site(() => []);
  /** Requests that find nothing have a share of their own, so that a scanner cannot use up the rest. */
  #paths = { served: new Paths(), missing: new Paths() };

  /**
   * @param {object} hooks
   * @param {(templates: string[]) => void} hooks.declare Takes all the routes, in place of the last list.
   * @param {(error: unknown) => void} hooks.onError
   */
  constructor({ declare, onError }) {
    this.#declare = declare;
    this.#onError = onError;
  }

  /** For a server that has begun to listen. Its application may still be to come. @param {object} server */
  expect(server) {
    this.meet(server);
    this.#unvisited.add(server);
  }

  /** Learns a server's routes, if they are new, before it gets a request. @param {any} server */
  meet(server) {
    if (!server) return;
    try {
      const site = this.#sites.get(server) ?? Site.ofServer(server);
      this.#sites.set(server, site);
      if (this.#unvisited.delete(server)) site.retryIfEmpty();
      this.#refresh(site);
      if (NextRouter.isRunning()) this.#refresh(this.#next);
    } catch (error) {
      this.#fail(error);
    }
  }

  /**
   * The label of a request, open or ended.
   * @param {any} incoming Node's request, or its HTTP/2 stream. @param {any} outgoing Null for HTTP/2.
   * @param {string} method As it arrived. @param {string} target As it arrived.
   * @param {Buffer | string} [body] Its start, if that may name an operation.
   * @returns {string}
   */
  of(incoming, outgoing, method, target, body) {
    // HTTP/2, unlike Node's parser of HTTP/1, takes any word for a method.
    const verb = outgoing || require('node:http').METHODS.includes(method) ? method : 'OTHER';
    try {
      const req = incoming ?? {};
      const path = pathOf(target);
      const operation = this.#operations.of(req, outgoing, path, target, body);
      if (operation) return operation;
      const site = this.#siteFor(req, method, path);
      const template =
        site.templateOf(req, method, path) ?? this.#lookAgain(site, req, method, path);
      return `${verb} ${template ?? this.#withoutTemplate(site, path, req, outgoing)}`;
    } catch (error) {
      this.#fail(error);
      return `${verb} /*`;
    }
  }

  /** @param {string} path @param {number | undefined} status */
  ofGrpc(path, status) {
    return this.#operations.ofGrpc(path, status);
  }

  /** @param {any} req @param {string} method @param {string} path @returns {Site} */
  #siteFor(req, method, path) {
    if (NextRouter.hasSeen(req)) return this.#next;
    // Node clears `socket` when the body is abandoned.
    const server = (req.socket ?? req.client ?? req.session)?.server;
    if (server) return this.#sites.get(server) ?? this.#nowhere;
    // An ended request or a closed HTTP/2 stream has forgotten its server, so the path must tell.
    const sites = this.#declaredSites().filter((site) => site.isHttp2 || !req.sentHeaders);
    const matching = sites.filter(({ table }) => table.find(method, path) !== undefined);
    const agree = new Set(matching.map(({ table }) => table.find(method, path))).size === 1;
    return (agree ? matching[0] : sites.length === 1 ? sites[0] : undefined) ?? this.#nowhere;
  }

  /**
   * The template of a request that the site's routers have none for.
   * @param {Site} site @param {any} req @param {string} method @param {string} path
   */
  #lookAgain(site, req, method, path) {
    return (
      (this.#refresh(site) ? site.templateOf(req, method, path) : undefined) ??
      this.#siteOfApplication(req)?.table.find(method, currentPath(req), req.route) ??
      strayTemplateOf(req, path, site.table) ??
      site.table.find(method, path)
    );
  }

  /** An Express request knows its application, even one that was picked by the host's name. @param {any} req */
  #siteOfApplication(req) {
    const application = applicationOf(req);
    if (!application) return undefined;
    const site = this.#sites.get(application) ?? new Site(() => [new ExpressRouter(application)]);
    this.#sites.set(application, site);
    this.#refresh(site);
    return site;
  }

  /** @param {Site} site @param {string} fullPath @param {any} req @param {any} outgoing */
  #withoutTemplate({ table }, fullPath, req, outgoing) {
    const path = fullPath.slice(0, MAX_PATH);
    const status = outgoing ? outgoing.statusCode : req.sentHeaders?.[':status'];
    const isAnswered = (outgoing ?? req).headersSent;
    const paths = isAnswered && status === 404 ? this.#paths.missing : this.#paths.served;
    // Where the routes are known, a segment that none of them declares may be anything.
    return paths.admit(table.mask(path), table.isEmpty ? path : '');
  }

  /** Brings a site's routes up to date, and says whether they had changed. @param {Site} site */
  #refresh(site) {
    if (!site.refresh()) return false;
    if (site.table.isEmpty) return true;
    const sites = [...new Set([site, ...this.#declaredSites()])].slice(0, MAX_DECLARED_SITES);
    this.#declared = sites.map((latest) => new WeakRef(latest));
    const lines = sites.flatMap(({ table }) => table.declarations);
    // One server's wildcard must not hide another's routes.
    const isWide = (/** @type {string} */ line) => Number(/^\S+ [^\t]*\*/.test(line));
    this.#declare([...new Set(lines)].sort((a, b) => isWide(a) - isWide(b)).slice(0, MAX_DECLARED));
    return true;
  }

  #declaredSites() {
    return this.#declared.flatMap((reference) => reference.deref() ?? []);
  }

  /** Warns once, since the cause would come back with every request. @param {unknown} error */
  #fail(error) {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    this.#onError(error);
  }
}

module.exports = { Labels };
