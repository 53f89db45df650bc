// Turns V8's call sites into the stack of a wait.

const path = require('node:path');
const { addon } = require('../../engine/binary');
const { MAX_CAPTURED } = require('../../host/stacks');

/** @import { CallSite } from '../../host/stacks' */

/**
 * @typedef {object} Stack
 * @property {string} frames Root first, joined by `;`, each at its function's definition.
 * @property {string} site The application's innermost frame, at the `await` or the call.
 * @property {boolean} near That frame had resumed already, so `site` is the statement after.
 * @property {string} waiter That frame, as it is in `frames`.
 * @property {string} [outerSite] The application's next frame, like `site`.
 * @property {boolean} [isDirect] In a call's stack: no dependency is between `site` and Node.
 * @property {Map<string | undefined, Stack>} [made] In a chain of `await`s: who made each call that it awaited.
 * @property {Map<string, Stack>} [callers] In a call's stack: the stack as far as each function of
 *   the application's that led straight to `waiter`, and as far as that itself.
 */

const MAX_FRAMES = 24;
const MAX_CALLERS = 4;
const OUR_FOLDER = path.join(__dirname, '../../..') + path.sep;

/** These run callbacks, promise jobs and their hooks, and are never the function that one resumes. */
const RUNNERS = /^node:internal\/(?:timers|process\/task_queues|async_hooks|promise_hooks)$/;

/** @param {CallSite} site */
const fileOf = (site) => site.getScriptNameOrSourceURL() ?? '';

/** Prisma may copy its runtime into the application's folders. */
const FOREIGN = /^node:|node_modules|[\\/]runtime[\\/](?:client|library)\.m?js$/;

/** @param {string} file */
const isApplications = (file) => !FOREIGN.test(file);

/** @param {CallSite} site */
const isShown = (site) =>
  !/^(?:$|wasm:)/.test(fileOf(site)) &&
  !fileOf(site).startsWith(OUR_FOLDER) &&
  !RUNNERS.test(fileOf(site));

class Stacks {
  /** By the positions of their frames. @type {Map<string, Stack>} */
  #known = new Map();
  #knownBytes = 0;
  #handle;
  #maxBytes;

  /** @param {import('../../engine/native').Handle} handle @param {number} maxBytes */
  constructor(handle, maxBytes) {
    this.#handle = handle;
    this.#maxBytes = maxBytes;
  }

  /**
   * The function that was resumed, if one is running, and those that await it. What it has called
   * since is no part of the wait. Like the next, it gives nothing if the application is not there.
   * @param {CallSite[]} sites
   */
  ofWait(sites) {
    const firstAsync = sites.findIndex((site) => site.isAsync());
    if (firstAsync < 0 && sites.length === MAX_CAPTURED) return undefined; // Its root is out of sight.
    const running = firstAsync < 0 ? sites.length : firstAsync;
    const resumed = sites.findLastIndex((site, i) => i < running && !RUNNERS.test(fileOf(site)));
    const chain = sites.filter((site, i) => (i === resumed || i >= running) && isShown(site));
    return this.#stackOf(chain, true);
  }

  /** The application's functions that are making a call, and those that await them. @param {CallSite[]} sites */
  ofCall(sites) {
    const shown = sites.filter(isShown);
    const first = shown.findIndex((site) => isApplications(fileOf(site)));
    if (first < 0) return undefined;
    const after = shown.findIndex(
      (site, i) => i > first && !site.isAsync() && !isApplications(fileOf(site)),
    );
    const chain = shown.filter(
      (site, i) => i >= first && (after < 0 || i < after || site.isAsync()),
    );
    const stack = this.#stackOf(chain, false);
    if (stack && !stack.callers) {
      stack.isDirect = shown.slice(0, first).every((site) => fileOf(site).startsWith('node:'));
      stack.callers = new Map();
      for (let i = 0; i < MAX_CALLERS && chain[i] && isApplications(fileOf(chain[i])); i++) {
        const outer = this.#stackOf(chain.slice(i), false);
        if (outer) stack.callers.set(outer.waiter, outer);
      }
    }
    return stack;
  }

  /** @param {CallSite[]} sites Leaf first. @param {boolean} resumed */
  #stackOf(sites, resumed) {
    const at = sites.findIndex((site) => isApplications(fileOf(site)));
    if (at < 0) return undefined;
    const near = resumed && !sites[at].isAsync();
    const chain = sites.slice(0, Math.max(MAX_FRAMES, at + 1));
    const key = near + chain.map((site) => `${fileOf(site)}:${site.getPosition()}`).join();
    return this.#known.get(key) ?? this.#learn(key, chain, at, near);
  }

  /** @param {string} key @param {CallSite[]} chain @param {number} at The application's innermost. @param {boolean} near */
  #learn(key, chain, at, near) {
    const frames = chain.map((site) =>
      this.#spell(site, site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()),
    );
    const outer = chain.find((site, i) => i > at && isApplications(fileOf(site)));
    /** @type {Stack} */
    const stack = {
      waiter: frames[at],
      frames: frames.reverse().join(';'),
      site: this.#spell(chain[at], chain[at].getLineNumber(), chain[at].getColumnNumber()),
      outerSite: outer && this.#spell(outer, outer.getLineNumber(), outer.getColumnNumber()),
      near,
    };
    this.#knownBytes += key.length + stack.frames.length + stack.site.length;
    if (this.#knownBytes > this.#maxBytes) {
      this.#known.clear();
      this.#knownBytes = 0;
    }
    this.#known.set(key, stack);
    return stack;
  }

  /** @param {CallSite} site @param {number | null} line @param {number | null} column */
  #spell(site, line, column) {
    return addon.spellFrame(
      this.#handle,
      site.getFunctionName() ?? '',
      fileOf(site),
      line ?? 0,
      column ?? 0,
    );
  }
}

module.exports = { Stacks };
