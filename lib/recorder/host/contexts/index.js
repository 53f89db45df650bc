// Attribution: knows which request is running, and tells the recorder.

const { AsyncResource } = require('node:async_hooks');
const { needsNoHooks } = require('./default');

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
 * @returns {Owners}
 */
function followOwners(host, recorder, intervalMs, onRan) {
  // The probe would leave a frame behind, which servers made later would copy for every request.
  const byStorage = () => require('./storage').followByStorage(host, recorder, intervalMs, onRan);
  return (
    (needsNoHooks() && new AsyncResource('windowprof').runInAsyncScope(byStorage)) ||
    require('./hooks').followByHooks(host, recorder, onRan)
  );
}

module.exports = { followOwners };
