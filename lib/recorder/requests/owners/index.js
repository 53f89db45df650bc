// Attribution: knows which request is running, and tells the recorder.

const { AsyncResource } = require('node:async_hooks');
const { needsNoHooks } = require('./default');

/** @import { Work } from '../work' */

/**
 * @typedef {object} Owners
 * @property {() => Work | undefined} current The open work that is running.
 * @property {(work: Work | undefined) => void} enter Gives `work`, or nobody, the rest of this
 *   callback and all that it starts.
 * @property {<T>(work: Work | undefined, fn: () => T) => T} run Likewise for one call.
 * @property {() => void} report Tells `onRan` of all that has run so far.
 * @property {() => void} stop
 */

/** @typedef {(work: Work, ms: number) => void} OnRan */

/**
 * @param {import('../../engine/recorder').Recorder} recorder @param {number} intervalMs
 * @param {OnRan} onRan
 * @returns {Owners}
 */
function followOwners(recorder, intervalMs, onRan) {
  // The probe would leave a frame behind, which servers made later would copy for every request.
  const byStorage = () => require('./storage').followByStorage(recorder, intervalMs, onRan);
  return (
    (needsNoHooks() && new AsyncResource('windowprof').runInAsyncScope(byStorage)) ||
    require('./hooks').followByHooks(recorder, onRan)
  );
}

module.exports = { followOwners };
