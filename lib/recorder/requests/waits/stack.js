// Reads the chain of `await`s that V8 keeps, from inside a promise job that has just resumed it.

const path = require('node:path');
const { addon } = require('../../engine/binary');

/**
 * @typedef {object} AwaitStack
 * @property {string} frames Root first, joined by `;`, each at its function's definition.
 * @property {string} site The application's innermost frame, at the `await`.
 * @property {boolean} near That frame had resumed already, so `site` is the statement after.
 */

/** @typedef {NodeJS.CallSite & { getPosition(): number }} CallSite */

const MAX_CAPTURED = 64;
const MAX_FRAMES = 24;
const OUR_FOLDER = path.join(__dirname, '..', '..') + path.sep;

/** These run promise jobs and their hooks, and are never the function that one resumes. */
const RUNNERS = /^node:internal\/(?:timers|process\/task_queues|async_hooks|promise_hooks)$/;

/** @param {string} file */
const isApplications = (file) => !file.startsWith('node:') && !file.includes('node_modules');

const { captureStackTrace } = Error;

/** @type {PropertyDescriptor} */
const AS_CALL_SITES = {
  value: (/** @type {unknown} */ _error, /** @type {CallSite[]} */ sites) => sites,
  configurable: true,
  writable: true,
};

/**
 * No code of the application's runs before its formatter and its limit are back. A realm of our own
 * would need no swap, but making one takes milliseconds.
 * @param {Function} above @returns {CallSite[] | string | undefined}
 */
function callSites(above) {
  const formatter = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  const limit = Error.stackTraceLimit;
  if (!Reflect.defineProperty(Error, 'prepareStackTrace', AS_CALL_SITES)) return undefined; // Frozen.
  try {
    Reflect.set(Error, 'stackTraceLimit', MAX_CAPTURED);
    /** @type {{ stack?: CallSite[] | string }} */
    const holder = {};
    captureStackTrace(holder, above);
    return holder.stack;
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
    if (formatter) Reflect.defineProperty(Error, 'prepareStackTrace', formatter);
    else Reflect.deleteProperty(Error, 'prepareStackTrace');
  }
}

/** The function that was resumed, then those that await it. What it has called since is no part of the wait. @param {CallSite[]} sites */
function awaitChain(sites) {
  const firstAsync = sites.findIndex((site) => site.isAsync());
  if (firstAsync < 0 && sites.length === MAX_CAPTURED) return []; // Its root is out of sight.
  const running = firstAsync < 0 ? sites.length : firstAsync;
  const resumed = sites.findLastIndex(
    (site, i) => i < running && !RUNNERS.test(site.getFileName() ?? ''),
  );
  return sites.filter((_, i) => i === resumed || i >= running);
}

class Stacks {
  /** By the positions of their frames. @type {Map<string, AwaitStack>} */
  #known = new Map();
  #knownBytes = 0;
  #handle;
  #maxBytes;

  /** @param {import('../../engine/native').Handle} handle @param {number} maxBytes */
  constructor(handle, maxBytes) {
    this.#handle = handle;
    this.#maxBytes = maxBytes;
  }

  /** Returns nothing if the application is not on the chain. @param {Function} hook The promise hook that is running. */
  capture(hook) {
    const sites = callSites(hook);
    if (!Array.isArray(sites)) return undefined; // A trace was being formatted already.

    const chain = [];
    let key = '';
    let innermost;
    for (const site of awaitChain(sites)) {
      const file = site.getScriptNameOrSourceURL();
      if (!file || file.startsWith(OUR_FOLDER)) continue;
      if (!innermost && isApplications(file)) innermost = site;
      key += `${file}:${site.getPosition()};`;
      if (chain.push(site) >= MAX_FRAMES && innermost) break;
    }
    return innermost && (this.#known.get(key) ?? this.#learn(key, chain, innermost));
  }

  /** @param {string} key @param {CallSite[]} chain Leaf first. @param {CallSite} innermost */
  #learn(key, chain, innermost) {
    const frames = chain.map((site) =>
      this.#spell(site, site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()),
    );
    /** @type {AwaitStack} */
    const stack = {
      frames: frames.reverse().join(';'),
      site: this.#spell(innermost, innermost.getLineNumber(), innermost.getColumnNumber()),
      near: !innermost.isAsync(),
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
    const name = site.getFunctionName() ?? '';
    return addon.spellFrame(
      this.#handle,
      name,
      site.getScriptNameOrSourceURL() ?? '',
      line ?? 0,
      column ?? 0,
    );
  }
}

module.exports = { Stacks };
