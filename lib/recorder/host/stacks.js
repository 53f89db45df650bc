// Takes stack traces as call sites: of the running code, and of whoever awaits a pending promise.

const { guard, report } = require('../guard');

const MAX_CAPTURED = 64;

/** @typedef {NodeJS.CallSite & { getPosition(): number }} CallSite */

const { captureStackTrace } = Error;
const { then } = Promise.prototype;

/** @type {PropertyDescriptor} */
const AS_CALL_SITES = {
  value: (/** @type {unknown} */ _error, /** @type {CallSite[]} */ sites) => sites,
  configurable: true,
  writable: true,
};

let isFrozen = false;

/**
 * The running frames, innermost first, and then the chain of `await`s of the running job.
 * No code of the application's runs before its formatter and its limit are back. A realm of our own
 * would need no swap, but making one takes milliseconds.
 * @returns {CallSite[]}
 */
function callSites() {
  if (isFrozen) return [];
  const formatter = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  const limit = Error.stackTraceLimit;
  isFrozen = !Reflect.defineProperty(Error, 'prepareStackTrace', AS_CALL_SITES);
  if (isFrozen) {
    report(new Error('`Error` is frozen, so waits have no function'));
    return [];
  }
  try {
    Reflect.set(Error, 'stackTraceLimit', MAX_CAPTURED);
    /** @type {{ stack?: CallSite[] | string }} */
    const holder = {};
    captureStackTrace(holder, callSites);
    return Array.isArray(holder.stack) ? holder.stack : []; // Else a trace was being formatted already.
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
    if (formatter) Reflect.defineProperty(Error, 'prepareStackTrace', formatter);
    else Reflect.deleteProperty(Error, 'prepareStackTrace');
  }
}

/**
 * In the next promise job, gives `onJob` the means to take the chain of `await`s that hangs on `target`.
 *
 * V8's CaptureAsyncStackTrace() follows reactions from the promise that the running job will resolve,
 * and stops at one that has several. A species makes `target` that promise for a `then` of our own,
 * whose resolving functions do nothing. So `target` is never touched. If V8 comes to work otherwise,
 * the chain is empty. V8 also follows a reaction that is a promise's own resolving function, which is never called here.
 * @param {object} target A promise, or a function that may resolve one.
 * @param {(take: () => CallSite[]) => void} onJob
 */
function sitesAwaiting(target, onJob) {
  const link = Promise.resolve().then(() => {
    guard(onJob)(() => callSites().filter((site) => site.isAsync()));
    return new Promise(nothing); // So that no job ever runs in the target's name.
  });
  if (typeof target === 'function') return void then.call(link, /** @type {any} */ (target));
  Object.setPrototypeOf(link, LINK);
  lent = target;
  then.call(link);
  lent = undefined;
}

/** The target, during that `then`. @type {object | undefined} */
let lent;

/** @param {(resolve: () => void, reject: () => void) => void} executor */
function Species(executor) {
  executor(nothing, nothing);
  return lent;
}

const LINK = { constructor: { [Symbol.species]: Species } };

function nothing() {}

module.exports = { callSites, sitesAwaiting };
