// If a major collection comes while no process.nextTick() entry is alive, V8 forgets the entries'
// shape and makes them several times more slowly from then on. Starting a profiler brings on such
// collections, so this keeps one entry for good.

const { createHook, executionAsyncResource } = require('node:async_hooks');

/** @type {object[]} */
const kept = [];

/**
 * An async hook that is told of new resources and leaves promises alone. Null before Node had those.
 * @param {(id: number, type: string, trigger: number, resource: any) => void} init
 */
function resourceHook(init) {
  let isKnown = false;
  const options = {
    init,
    get trackPromises() {
      isKnown = true;
      return false;
    },
  };
  const hook = createHook(options);
  return isKnown ? hook : null;
}

/** Once executionAsyncResource() has been called, any hook adds a frame to every callback's stack. */
function keepTickShape() {
  if (kept.length > 0) return;
  const hook = resourceHook((_id, _type, _trigger, entry) => kept.push(entry))?.enable();
  process.nextTick(() => hook ?? kept.push(executionAsyncResource()));
  hook?.disable();
}

module.exports = { keepTickShape, resourceHook };
