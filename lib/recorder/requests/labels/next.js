// Next.js, with either router. It notes the route on a request once it has found it. Before that,
// and for the recorder's thread, the routes come from the manifest of the build.

const fs = require('node:fs');
const { resolve } = require('node:path');

/** @import { Listing, Router } from './site' */

const REQUEST_META = Symbol.for('NextInternalRequestMeta');
const PROJECTS = Symbol.for('@next/router-server-methods');

/** What Next renders in place of a route that failed or is missing. */
const ERROR_PAGE = /^\/(?:_error|_not-found|_global-error|404|500)$/;

/** The running projects, by their folders. @returns {Record<string, any> | undefined} */
const projects = () => Reflect.get(globalThis, PROJECTS);

/** @param {string} page Such as `/blog/[slug]` or `/docs/[[...path]]`. */
function patternsOf(page) {
  const pattern = page.replace(/\[+\.\.\.[^\]]*\]+/g, '*').replace(/\[[^\]]*\]/g, ':');
  return page.endsWith(']]') ? [pattern, pattern.slice(0, -2)] : [pattern];
}

/** @param {string} folder @param {any} config */
function manifestOf(folder, config) {
  try {
    return JSON.parse(
      fs.readFileSync(resolve(folder, config?.distDir ?? '.next', 'routes-manifest.json'), 'utf8'),
    );
  } catch {
    return {}; // There is no build: requests will still have their routes noted on them.
  }
}

/** @implements {Router} */
class NextRouter {
  /** Next's own server listens before it has loaded the project. A custom server may too. */
  static isRunning() {
    return projects() !== undefined || process.title.startsWith('next-server');
  }

  /** @param {any} req */
  static hasSeen(req) {
    return req[REQUEST_META] !== undefined;
  }

  /** @param {Listing} listing */
  list({ routes, watch }) {
    watch(projects);
    for (const [folder, project] of Object.entries(projects() ?? { '.': {} })) {
      const {
        basePath = '',
        i18n,
        staticRoutes = [],
        dynamicRoutes = [],
      } = manifestOf(folder, project.nextConfig);
      /** @type {string[]} */
      const locales = i18n?.locales ?? [];
      const prefixes = [basePath, ...locales.map((locale) => `${basePath}/${locale}`)];
      const pages = [...staticRoutes, ...dynamicRoutes].map(({ page }) => page);
      for (const page of ['/_next/image', '/_next/static/*', ...pages]) {
        if (ERROR_PAGE.test(page)) continue;
        const patterns = prefixes.flatMap((prefix) =>
          patternsOf(page).map((pattern) => prefix + pattern || '/'),
        );
        routes.push({ methods: ['*'], template: page, patterns });
      }
    }
  }

  /** @param {any} req @returns {string | undefined} */
  templateOf(req) {
    const page = req[REQUEST_META]?.match?.definition?.pathname;
    return typeof page === 'string' && !ERROR_PAGE.test(page) ? page : undefined;
  }
}

module.exports = { NextRouter };
