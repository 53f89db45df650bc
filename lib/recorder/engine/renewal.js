// V8's profiler keeps an entry for every WebAssembly function and native callback that it has ever
// seen, until it is replaced. That blocks the loop for a walk of the heap. V8 can say how much the
// profiler holds, but that takes a shorter walk of its own, so it is asked only when memory outside
// the heap has doubled.

const { clearTimeout, now, setTimeout } = require('../clock');

const CHECK_MS = 10 * 60_000;
const LEAST_GROWTH = 128 * 1024 * 1024;

function nativeBytes() {
  try {
    const { rss, heapTotal, external } = process.memoryUsage();
    return rss - heapTotal - external;
  } catch {
    return Number.NaN; // It reads a file, which fails when the process is out of descriptors.
  }
}

/**
 * @typedef {object} Profiler
 * @property {() => number} heldBytes What V8's profiler holds.
 * @property {() => void} renew
 * @property {(since: number, what: string) => void} onPause Either of these has just blocked the loop.
 */

/** Returns a function to call now and then. @param {Profiler} profiler @param {() => number} measure */
function renewalCheck({ heldBytes, renew, onPause }, measure) {
  let baseline = Number.NaN;
  return () => {
    const grown = measure() - baseline;
    const doubled = grown > Math.max(baseline, LEAST_GROWTH);
    if (doubled) {
      const since = now();
      const isOurs = heldBytes() > grown / 4;
      if (isOurs) renew();
      onPause(since, isOurs ? "renewing V8's profiler" : "measuring V8's profiler");
    }
    if (doubled || Number.isNaN(baseline)) baseline = measure();
  };
}

/** Returns a function that ends it. @param {Profiler} profiler */
function renewWhenGrown(profiler) {
  const check = renewalCheck(profiler, nativeBytes);
  const timer = setTimeout(() => {
    check();
    timer.refresh();
  }, CHECK_MS).unref();
  return () => clearTimeout(timer);
}

module.exports = { renewalCheck, renewWhenGrown };
