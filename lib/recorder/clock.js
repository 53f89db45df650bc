// The real clock and timers, even if a test library has put fakes in their place, before or after
// this file was loaded.

const { performance } = require('node:perf_hooks');
const timers = require('node:timers');

/**
 * Tells Node's own function from a fake by a piece of its source. If a later Node words it otherwise,
 * the detours below are taken: they are slower, and as right.
 * @param {unknown} fn @param {RegExp} piece
 */
const isNodes = (fn, piece) =>
  typeof fn === 'function' && piece.test(Function.prototype.toString.call(fn));

const { nodeTiming } = performance;

/** `performance.now()`, by a way that no fake takes over. */
const uptimeMs = () => nodeTiming.duration;

/** When `performance.now()` was 0, in nanoseconds on libuv's clock. @param {() => bigint} readLibuvClock */
function findOrigin(readLibuvClock) {
  const readings = Array.from({ length: 5 }, () => {
    const ms = uptimeMs();
    return readLibuvClock() - BigInt(Math.round(ms * 1e6));
  });
  // Whatever came between the two calls made a reading too large.
  return readings.sort((a, b) => Number(a - b))[0];
}

const { hrtime } = process;
const hasHrtime = isNodes(hrtime, /hrValues\[/);
const origin = hasHrtime ? findOrigin(readHrtime) : 0n;
const originSeconds = Number(origin / 1_000_000_000n);
const originNanoseconds = Number(origin % 1_000_000_000n);

/** `hrtime.bigint` can be a fake while `hrtime` is not. */
function readHrtime() {
  const [seconds, nanoseconds] = hrtime();
  return BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds);
}

/** `performance.now()`, without the check of its receiver that every request would pay for twice. */
function hrtimeNow() {
  const time = hrtime();
  return (time[0] - originSeconds) * 1e3 + (time[1] - originNanoseconds) / 1e6;
}

/** @type {() => number} */
const now = hasHrtime ? hrtimeNow : uptimeMs;

/** When `now()` was 0, in nanoseconds on libuv's clock. @param {() => bigint} readLibuvClock */
const originOn = (readLibuvClock) => (hasHrtime ? origin : findOrigin(readLibuvClock));

/** @type {any} */
let Timeout;

/** No fake reaches the timer of a socket, and its class makes real timers. */
function findTimeoutClass() {
  /** @type {any} */
  const socket = new (require('node:net').Socket)().setTimeout(1000);
  const values = Object.getOwnPropertySymbols(socket).map((key) => socket[key]);
  const timer = values.find((value) => typeof value?.refresh === 'function');
  timer.close();
  return timer.constructor;
}

/**
 * @param {typeof timers.setInterval} offered @param {boolean} repeats
 * @returns {(callback: () => void, ms: number) => NodeJS.Timeout}
 */
function realTimer(offered, repeats) {
  if (isNodes(offered, /new Timeout\(/)) return offered;
  return (callback, ms) => {
    Timeout ??= findTimeoutClass();
    return new Timeout(callback, ms, undefined, repeats, true).refresh();
  };
}

const setTimeout = realTimer(timers.setTimeout, false);
const setInterval = realTimer(timers.setInterval, true);

/** @param {NodeJS.Timeout | undefined} timer */
function clearTimeout(timer) {
  timer?.close();
}

module.exports = {
  now,
  originOn,
  clearInterval: clearTimeout,
  clearTimeout,
  setInterval,
  setTimeout,
};
