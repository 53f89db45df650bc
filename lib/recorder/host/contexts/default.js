// What `attribute: 'auto'` comes to on this Node.

const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
const { addon } = require('../../engine/binary');

/** The AsyncLocalStorage that is built on async hooks has this private method. Windows has no SIGPROF. */
function needsNoHooks() {
  return !('_propagate' in AsyncLocalStorage.prototype) && process.platform !== 'win32';
}

/** The resource keeps the probe's context from outlasting it. */
const readsContexts = () =>
  needsNoHooks() &&
  new AsyncResource('windowprof').runInAsyncScope(() =>
    new AsyncLocalStorage().run(true, addon.readsContexts),
  );

/** Before these versions, a stack overflow that happens inside a hook ends the process. */
function survivesOverflowInHooks() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return minor >= ({ 20: 20, 21: Infinity, 22: 22, 23: Infinity, 24: 13, 25: 3 }[major] ?? 0);
}

/** Unless it was asked for, nothing that can harm the host is turned on. @param {{ attribute: boolean | 'auto', awaits: boolean }} options */
function resolveAttribution({ attribute, awaits }) {
  if (attribute !== 'auto') return { attribute, awaits };
  const isCheap = readsContexts();
  const trouble = needsNoHooks() && !isCheap ? 'contexts' : undefined;
  return { attribute: isCheap, awaits: awaits && survivesOverflowInHooks(), trouble };
}

module.exports = { readsContexts, resolveAttribution };
