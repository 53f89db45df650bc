// The real clock and timers, even if a test library has put fakes in their place, before or after
// this file was loaded. What a callback throws becomes a warning.

const { performance } = require('node:perf_hooks');
const timers = require('node:timers');
const { guard } = require('./guard');

/** The function behind `performance.now()`. No fake takes this over, and it checks no receiver. */
const now = /** @type {() => number} */ (
  Object.getOwnPropertyDescriptor(performance.nodeTiming, 'duration')?.get
);

/** When `performance.now()` was 0, in nanoseconds on another clock. @param {() => bigint} readClock */
function originOn(readClock) {
  const readings = Array.from({ length: 5 }, () => {
    const ms = now();
    return readClock() - BigInt(Math.round(ms * 1e6));
  });
  // Whatever came between the two calls made a reading too large.
  return readings.sort((a, b) => Number(a - b))[0];
}

/** @typedef {(callback: () => void, ms: number) => NodeJS.Timeout} SetTimeout */

/** No fake reaches the timer of a socket, and its class makes real timers. @returns {SetTimeout} */
function findSetTimeout() {
  /** @type {any} */
  const probe = timers.setTimeout(() => {}, 1);
  const isReal = typeof probe._idleStart === 'number';
  timers.clearTimeout(probe);
  if (isReal) return timers.setTimeout;
  /** @type {any} */
  const socket = new (require('node:net').Socket)().setTimeout(1000);
  const values = Object.getOwnPropertySymbols(socket).map((key) => socket[key]);
  const Timeout = values.find((value) => typeof value?.refresh === 'function').close().constructor;
  return (callback, ms) => new Timeout(callback, ms, undefined, false, true).refresh();
}

/** @param {NodeJS.Timeout | undefined} timer */
function clearTimeout(timer) {
  timer?.close();
}

const setRealTimeout = findSetTimeout();

/** @type {SetTimeout} */
const setTimeout = (callback, ms) => setRealTimeout(guard(callback), ms);

/** @param {() => void} callback */
const nextTick = (callback) => process.nextTick(guard(callback));

module.exports = {
  now,
  originOn,
  clearTimeout,
  nextTick,
  setTimeout,
  setImmediate: timers.setImmediate,
};
