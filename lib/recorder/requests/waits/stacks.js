// Takes the stacks of waits, within a budget, and turns V8's call sites into frames.

const path = require('node:path');
const { isAmong, isDriver, packageOf } = require('../../../format/packages');
const { now } = require('../../clock');
const { addon } = require('../../engine/binary');
const { Budget } = require('./budget');

/** @import { CallSite } from '../../host/stacks' */
/** @import { Family } from '../family' */

/**
 * @typedef {object} Stack
 * @property {string} frames Root first, joined by `;`, each at its function's definition.
 * @property {string} site The function that waits, at the `await` or the call.
 * @property {string} place The same for a call and for the `await` on its line.
 * @property {boolean} near That function had resumed already, so `site` is the statement after.
 * @property {boolean} isNamed
 * @property {boolean} isDirect Only the application's files and Node's are in it.
 * @property {string} [outerSite] The application's next function, like `site`.
 * @property {{ frame: string, position: number }[]} steps The functions from `site` outwards, and where in its file each is.
 */

const MAX_FRAMES = 24;
const OUR_FOLDER = path.join(__dirname, '../../..') + path.sep;

/** If one seems to take longer, the thread was kept off the CPU. */
const LONGEST_CAPTURE_MS = 0.5;

/** These run callbacks, promise jobs and their hooks, and are never the function that waits. */
const RUNNERS = /^node:internal\/(?:timers|process\/task_queues|async_hooks|promise_hooks)$/;

/** Prisma may copy its runtime into the application's folders. */
const COPIED_DRIVER = /[\\/]runtime[\\/](?:client|library)\.m?js$/;

/** @param {CallSite} site */
const fileOf = (site) => site.getScriptNameOrSourceURL() ?? '';

/** @param {CallSite} site */
const isShown = (site) =>
  !/^(?:$|wasm:)/.test(fileOf(site)) &&
  !fileOf(site).startsWith(OUR_FOLDER) &&
  !RUNNERS.test(fileOf(site));

/** Whether a function is `async`. One that is still running has only its source to say so. @param {CallSite} site */
function awaits(site) {
  if (site.isAsync()) return true;
  const source = addon.runningSource(fileOf(site)) ?? '';
  let at = site.getPosition() - (site.getColumnNumber() ?? 1) + 1;
  for (
    let line = site.getLineNumber() ?? 0;
    line > (site.getEnclosingLineNumber() ?? 0) && at > 0;
    line--
  )
    at = source.lastIndexOf('\n', at - 2) + 1;
  at += (site.getEnclosingColumnNumber() ?? 1) - 1;
  return /^(?:static +)?async\b/.test(source.slice(at, at + 20));
}

class Stacks {
  /** For requests that are old or traced. */
  budget = new Budget();
  /** For rare calls, whose request may yet prove slow. */
  #spare = new Budget();
  /** By the positions of their frames. @type {Map<string, Stack | null>} */
  #known = new Map();
  #knownBytes = 0;
  #senses;
  #recorder;

  /** @param {import('./index').Senses} senses @param {import('../../engine/recorder').Recorder} recorder */
  constructor(senses, recorder) {
    this.#senses = senses;
    this.#recorder = recorder;
  }

  /**
   * Who is making a call just now. Null if nobody can be named, and undefined if the budget is short.
   * @param {number} time @param {Family | false} family Only if it needs to know.
   */
  ofCall(time, family) {
    if (!this.#affords(time, family)) return undefined;
    const take = () => this.#stackOf(this.#senses.callSites(), 'call');
    return this.#paying(take, family ? this.budget : this.#spare);
  }

  /** The function that has just been resumed, and those that await it. What it has called since is no part of the wait. @param {Family} family */
  ofResumed(family) {
    if (!this.#affords(now(), family)) return undefined;
    return this.#paying(() => {
      const sites = this.#senses.callSites();
      const resumed = sites.findLastIndex((site) => !site.isAsync() && !RUNNERS.test(fileOf(site)));
      return this.#stackOf(
        sites.filter((site, i) => i === resumed || site.isAsync()),
        'resumed',
      );
    });
  }

  /**
   * Finds who awaits a call, in a moment.
   * @param {import('./call').Wait} wait @param {object} awaited Its promise, or what resolves that.
   * @param {Family | false} family Only if it needs to know.
   */
  read(wait, awaited, family) {
    if (!this.#affords(now(), family)) return;
    wait.chain = null;
    this.#senses.sitesAwaiting(awaited, (take) => {
      wait.chain = this.#paying(() => this.#stackOf(take(), 'chain'));
    });
  }

  /** @param {number} time @param {Family | false} family */
  #affords(time, family) {
    const affords = (family ? this.budget : this.#spare).allows(time, true);
    if (family && !affords) family.coarse = true;
    return affords;
  }

  /** @template T @param {() => T} take */
  #paying(take, budget = this.budget) {
    const before = now();
    const taken = take();
    budget.spend(Math.min(now() - before, LONGEST_CAPTURE_MS));
    return taken;
  }

  /** @param {CallSite[]} all Leaf first. @param {'call' | 'chain' | 'resumed'} how */
  #stackOf(all, how) {
    const sites = all.filter(isShown);
    const key = how + sites.map((site) => `${fileOf(site).slice(-24)}${site.getPosition()}`).join();
    let stack = this.#known.get(key);
    if (stack !== undefined) return stack;
    stack = this.#learn(sites, how);
    this.#knownBytes += key.length + 3 * (stack?.frames.length ?? 0);
    if (this.#knownBytes > this.#recorder.waitsBytes / 4) {
      this.#known.clear();
      this.#knownBytes = 0;
    }
    this.#known.set(key, stack);
    return stack;
  }

  /** 2 for the application's code, 1 for that of a package which is no driver, and else 0. @param {CallSite} site */
  #standing(site) {
    const file = fileOf(site);
    const name = packageOf(file);
    if (file.startsWith('node:') || COPIED_DRIVER.test(file)) return 0;
    return !name || isAmong(this.#recorder.ownPackages, name) ? 2 : Number(!isDriver(name));
  }

  /**
   * The function that waits is the application's innermost. Of those that are making a call, that is the first
   * which can await it, or else has a name. If that has no name, it is a package's inside it.
   * @param {CallSite[]} sites @param {'call' | 'chain' | 'resumed'} how @returns {Stack | null}
   */
  #learn(sites, how) {
    const isNamed = (/** @type {CallSite} */ site) => Boolean(site.getFunctionName());
    const own = sites.filter((site) => this.#standing(site) === 2);
    const awaiting = how === 'call' ? own.slice(0, 8).find(awaits) : own[0];
    const inner = own.slice(0, awaiting && own.indexOf(awaiting) + 1);
    const ownWaiter = [awaiting, ...inner].find((site) => site && isNamed(site));
    const fallback = awaiting ?? own[0];
    const waiter =
      ownWaiter ??
      sites
        .slice(0, fallback && sites.indexOf(fallback))
        .find(
          (site) =>
            this.#standing(site) === 1 &&
            isNamed(site) &&
            (how === 'call' ? !fallback || awaits(site) : site.isAsync()),
        ) ??
      fallback;
    if (!waiter) return null;
    const at = sites.indexOf(waiter);
    // A framework's functions that led to a call are no part of its wait.
    const outwards = sites
      .slice(at)
      .filter((site) => site === waiter || site.isAsync() || own.includes(site))
      .slice(0, MAX_FRAMES);
    const steps = outwards.map((site) => ({
      frame: this.#spell(site, site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()),
      position: site.getPosition(),
    }));
    const here = (/** @type {CallSite} */ site) =>
      this.#spell(site, site.getLineNumber(), site.getColumnNumber());
    const outer = own.find((site) => sites.indexOf(site) > at);
    return {
      frames: steps
        .map(({ frame }) => frame)
        .reverse()
        .join(';'),
      site: here(waiter),
      place: `${steps[0].frame} ${waiter.getLineNumber()}`,
      outerSite: outer && here(outer),
      near: how === 'resumed' && !waiter.isAsync(),
      isNamed: waiter === ownWaiter,
      isDirect: sites
        .slice(0, at)
        .every((site) => own.includes(site) || fileOf(site).startsWith('node:')),
      steps,
    };
  }

  /** @param {CallSite} site @param {number | null} line @param {number | null} column */
  #spell(site, line, column) {
    const name = site.getFunctionName() ?? '';
    return addon.spellFrame(this.#recorder.handle, name, fileOf(site), line ?? 0, column ?? 0);
  }
}

module.exports = { Stacks };
