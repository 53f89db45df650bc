// V8's profiler keeps an entry for every WebAssembly function and native callback that it has ever
// seen, until it is replaced. That blocks the loop for a walk of the heap, so it is done only when
// memory outside the heap has doubled. Growth from other causes thus costs a few pauses in a
// process's life, and this leak stays bounded.

const { clearInterval, setInterval } = require('../clock');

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

/** Returns a function to call now and then. @param {() => void} renew @param {() => number} measure */
function renewalCheck(renew, measure) {
  let baseline = Number.NaN;
  return () => {
    const bytes = measure();
    if (bytes - baseline > Math.max(baseline, LEAST_GROWTH)) {
      renew();
      baseline = measure();
    } else if (Number.isNaN(baseline)) {
      baseline = bytes;
    }
  };
}

/** Returns a function that ends it. @param {() => void} renew */
function renewWhenGrown(renew) {
  const timer = setInterval(renewalCheck(renew, nativeBytes), CHECK_MS).unref();
  return () => clearInterval(timer);
}

module.exports = { renewalCheck, renewWhenGrown };
