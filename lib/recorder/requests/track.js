// track(): the `slow` trigger for any function.

const { isPromise } = require('node:util/types');
const { Family } = require('./family');
const { Work } = require('./work');

/** @import { Workload } from './workload' */

/** Ends the work of a promise that was collected without settling. @type {FinalizationRegistry<[Workload, Work]>} */
const abandoned = new FinalizationRegistry(([workload, work]) => {
  work.slowMs = false;
  workload.end(work, 'done');
});

/** The label of the outermost tracked call that each error has rejected. @type {WeakMap<object, string | undefined>} */
const rejected = new WeakMap();

/** The label of the last tracked call to return or throw, if it threw. @type {string | undefined} */
let threw;

/** A tracked call has ended by the time that its error proves uncaught. @param {any} error */
function labelOfFailed(error) {
  return rejected.get(error) ?? (String(error?.stack).includes(__filename) ? threw : undefined);
}

/**
 * Any other thenable is left alone. Calling then() on a query builder would run the query, and what
 * a subclass derives lacks its methods or its state. A promise of another realm is plain too.
 * @param {unknown} value @returns {value is Promise<unknown>}
 */
function isPlainPromise(value) {
  if (!isPromise(value) || Object.hasOwn(value, 'then')) return false;
  const base = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {});
  return base !== null && Object.getPrototypeOf(base) === null && 'then' in value;
}

/**
 * Returns a derived promise. With the original, a rejection that nobody handles would go unreported.
 * @param {Workload} workload @param {Work} work @param {Promise<unknown>} promise
 */
function follow(workload, work, promise) {
  const end = (/** @type {import('./work').Ending} */ ending) => {
    abandoned.unregister(work);
    workload.end(work, ending);
  };
  abandoned.register(promise, [workload, work], work);
  const derived = promise.then(
    (value) => {
      end('done');
      return value;
    },
    (error) => {
      end('failed');
      if (Object(error) === error) rejected.set(error, work.label);
      throw error;
    },
  );
  // Such as the `child` on what a promisified exec() returns.
  for (const key of Object.getOwnPropertyNames(promise)) {
    // biome-ignore lint/plugin: this promise is ours.
    Reflect.defineProperty(derived, key, Object.getOwnPropertyDescriptor(promise, key) ?? {});
  }
  return derived;
}

/**
 * @template T
 * @param {Workload} workload @param {string} label @param {() => T} fn
 * @param {import('../arguments').CheckedAnnotation} options
 * @returns {T}
 */
function track(workload, label, fn, options) {
  if (workload.paused) return fn();
  const work = new Work(label);
  const parent = workload.owners?.current();
  if (parent) Family.nest(work, parent);
  workload.begin(work);
  workload.annotate(work, options);

  let returned = false;
  let waiting = false;
  try {
    const result = workload.owners ? workload.owners.run(work, fn) : fn();
    returned = true;
    if (!isPlainPromise(result)) return result;
    const derived = follow(workload, work, result);
    waiting = true;
    return /** @type {T} */ (derived);
  } finally {
    threw = returned ? undefined : label;
    if (!waiting) workload.end(work, returned ? 'done' : 'failed');
  }
}

module.exports = { labelOfFailed, track };
