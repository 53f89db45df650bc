// If a major collection comes while no process.nextTick() entry is alive, V8 forgets the entries'
// shape and makes them several times more slowly from then on. Starting a profiler brings on such
// collections, so this keeps one entry for good.

const { executionAsyncResource } = require('node:async_hooks');

/** @type {object[]} */
const kept = [];

function keepTickShape() {
  if (kept.length === 0) process.nextTick(() => kept.push(executionAsyncResource()));
}

module.exports = { keepTickShape };
