// Attribution: knows which request is running, and tells the recorder.

const { AsyncResource } = require('node:async_hooks');
const { readsContexts } = require('./default');

/** @import { Work } from '../../requests/work' */

/**
 * @typedef {object} Owners
 * @property {() => Work | undefined} current The open work that is running.
 * @property {(work: Work | undefined) => void} enter Gives `work`, or nobody, the rest of this
 *   callback and all that it starts.
 * @property {(work: Work) => void} enterNew The same, for a work that nothing has entered yet.
 * @property {<T>(work: Work | undefined, fn: () => T) => T} run Likewise for one call.
 * @property {(leastTicks?: number) => void} report Tells `onRan` of all that has run so far, or
 *   perhaps of nothing if that is fewer ticks.
 */

/** @typedef {(work: Work, ms: number) => void} OnRan */

/**
 * @param {import('../registry').Registry} host
 * @param {import('../../engine/recorder').Recorder} recorder @param {number} intervalMs
 * @param {OnRan} onRan
 * @returns {Owners | null} Null if it cannot be had after all.
 */
function followOwners(host, recorder, intervalMs, onRan) {
  if (!readsContexts()) return require('./hooks').followByHooks(host, recorder, onRan);
  // Setting it up would leave a frame behind, which servers made later would copy for every request.
  return new AsyncResource('windowprof').runInAsyncScope(() =>
    require('./storage').followByStorage(host, recorder, intervalMs, onRan),
  );
}

module.exports = { followOwners };
