// track(): the `slow` trigger for any function.

const { isPromise } = require('node:util/types');
const { Work } = require('./work');

/**
 * @template T
 * @param {import('./workload').Workload} workload @param {string} label @param {() => T} fn
 * @param {import('../profiler/arguments').CheckedAnnotation} options
 * @returns {T}
 */
function track(workload, label, fn, options) {
  if (workload.paused) return fn();
  const work = new Work();
  work.label = label;
  workload.begin(work);
  workload.annotate(work, options);
  work.nestIn(workload.current());

  let waiting = false;
  try {
    const result = workload.attribution ? workload.attribution.run(work, fn) : fn();
    // Other thenables are left alone: calling then() on a query builder would run the query.
    if (!isPromise(result)) return result;
    waiting = true;
    // The caller gets the derived promise, so that a rejection nobody handles is still reported.
    const derived = result.then(
      (value) => {
        workload.end(work);
        return value;
      },
      (error) => {
        workload.end(work);
        throw error;
      },
    );
    return /** @type {T} */ (derived);
  } finally {
    if (!waiting) workload.end(work);
  }
}

module.exports = { track };
