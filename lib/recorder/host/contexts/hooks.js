// Attribution by async hooks, which works on every Node: each change of owner is noted with its time.

const { createHook, executionAsyncResource } = require('node:async_hooks');
const { now } = require('../../clock');
const { Stamp } = require('../stamp');
const { addon } = require('../../engine/binary');
const { nearestOpen } = require('../../requests/family');

/** @import { Work } from '../../requests/work' */

/** The work in whose context a promise, a timer or another resource was made. */
class Context extends Stamp {
  /** @type {Work | undefined} */
  #work;

  /** @param {object} resource */
  static get(resource) {
    return #work in resource ? resource.#work : undefined;
  }

  /** @param {object} resource @param {Work | undefined} work */
  static set(resource, work) {
    if (#work in resource) resource.#work = work;
    else if (work) new Context(resource).#work = work;
  }
}

/**
 * @param {import('../registry').Registry} host
 * @param {import('../../engine/recorder').Recorder} recorder @param {import('./index').OnRan} onRan
 * @returns {import('./index').Owners}
 */
function followByHooks(host, { handle }, onRan) {
  /** @type {Work | undefined} */
  let context;
  /** Whose time it is, which for an ended context may be its parent's or nobody's. @type {Work | undefined} */
  let running;
  let since = 0;
  /** The context outside each callback that is running. @type {(Work | undefined)[]} */
  const outer = [];

  /** @param {number} time */
  function reportUntil(time) {
    if (running) onRan(running, time - since);
    since = time;
  }

  /** @param {Work | undefined} work */
  function switchTo(work) {
    if (work === context) return;
    context = work;
    const owner = work && work.index < 0 && now() > work.ownsUntil ? nearestOpen(work) : work;
    reportUntil(addon.markOwner(handle, owner === undefined ? 0 : owner.owner));
    running = owner;
  }

  const hook = createHook({
    init: (_id, _type, _trigger, created) => Context.set(created, context),
    before() {
      outer.push(context);
      switchTo(Context.get(executionAsyncResource()));
    },
    after: () => switchTo(outer.pop()),
  }).enable();
  host.add('contexts', () => hook.disable());

  return {
    // An unhandled rejection is reported with its promise as the resource, and no hook is called.
    current: () =>
      nearestOpen(outer.length > 0 ? context : (context ?? Context.get(executionAsyncResource()))),
    enter: switchTo,
    enterNew: switchTo,
    run(work, fn) {
      const before = context;
      switchTo(work);
      try {
        return fn();
      } finally {
        switchTo(before);
      }
    },
    report: () => reportUntil(now()),
  };
}

module.exports = { followByHooks };
