// track(): the `slow` trigger for any function.

const { isPromise } = require('node:util/types');
const { guard } = require('../guard');
const { Family } = require('./family');
const { Work } = require('./work');

/** @import { Workload } from './workload' */

class Tracked extends Work {
  /** Its promise was collected without settling. */
  isCollected = false;

  /** It has hung for good, so once that is in the log, there is no more to say. */
  isAbandoned() {
    const isDone = this.isCollected && (this.age?.slowMs === false || Boolean(this.age?.loggedAt));
    if (isDone) this.slowMs = false;
    return isDone;
  }
}

/** @type {FinalizationRegistry<Tracked>} */
const abandoned = new FinalizationRegistry((work) => {
  work.isCollected = true;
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

const end = guard((/** @type {Workload} */ workload, /** @type {Tracked} */ work) => {
  abandoned.unregister(work);
  workload.end(work, 'done');
});

/**
 * Returns a derived promise. With the original, a rejection that nobody handles would go unreported.
 * @param {Workload} workload @param {Tracked} work @param {Promise<unknown>} promise
 */
function follow(workload, work, promise) {
  abandoned.register(promise, work, work);
  const derived = promise.then(
    (value) => {
      end(workload, work);
      return value;
    },
    (error) => {
      end(workload, work);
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
 * @param {Workload} workload @param {Tracked} work @param {() => T} fn
 * @param {import('../arguments').CheckedAnnotation} options
 * @returns {T}
 */
function track(workload, work, fn, options) {
  if (workload.paused) return fn();
  const parent = workload.owners?.current();
  if (parent) Family.nest(work, parent);
  workload.begin(work);
  workload.annotate(work, options);

  let returned = false;
  let waiting = false;
  // A promise is followed inside the work's context, so that a job that waits keeps only that one.
  const call = () => {
    const result = fn();
    returned = true;
    if (!isPlainPromise(result)) return result;
    const derived = follow(workload, work, result);
    waiting = true;
    return /** @type {T} */ (derived);
  };
  try {
    return workload.owners ? workload.owners.run(work, call) : call();
  } finally {
    threw = returned ? undefined : work.label;
    if (!waiting) end(workload, work);
  }
}

module.exports = { Tracked, labelOfFailed, track };
