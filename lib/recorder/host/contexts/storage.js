// Attribution with no async hooks, for Node 24 and later. src/v8/contexts.h says how a tick finds
// the Work in this AsyncLocalStorage.

const { AsyncLocalStorage } = require('node:async_hooks');
const { addon } = require('../../engine/binary');
const { nearestOpen } = require('../../requests/family');

/**
 * Returns null where the addon cannot read the storage.
 * @param {import('../registry').Registry} host
 * @param {import('../../engine/recorder').Recorder} recorder @param {number} intervalMs
 * @param {import('./index').OnRan} onRan
 * @returns {import('./index').Owners | null}
 */
function followByStorage(host, { handle, ticked, warnings }, intervalMs, onRan) {
  /** @type {AsyncLocalStorage<import('../../requests/work').Work | undefined>} */
  const storage = new AsyncLocalStorage();
  storage.enterWith(undefined);
  if (!addon.useContexts(handle, storage)) {
    warnings.trouble('contexts');
    return null;
  }
  host.add('contexts', () => storage.disable());

  return {
    current: () => nearestOpen(storage.getStore()),
    enter(work) {
      if (work !== storage.getStore()) storage.enterWith(work);
    },
    enterNew: (work) => storage.enterWith(work),
    run: (work, fn) => storage.run(work, fn),
    report(leastTicks = 1) {
      if (ticked[0] < leastTicks) return;
      const pairs = /** @type {any[]} */ (addon.takeRunners(handle) ?? []);
      for (let i = 0; i < pairs.length; i += 2) onRan(pairs[i], pairs[i + 1] * intervalMs);
    },
  };
}

module.exports = { followByStorage };
