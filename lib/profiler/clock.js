// The clock and the timers, as they were before any test library replaced them with fakes.

const { performance } = require('node:perf_hooks');
const { clearInterval, clearTimeout, setInterval, setTimeout } = require('node:timers');

const now = performance.now.bind(performance);
const hrtime = process.hrtime.bigint;

/** When `now()` was 0, in nanoseconds on libuv's clock. */
function origin() {
  const readings = Array.from({ length: 5 }, () => {
    const ms = now();
    return hrtime() - BigInt(Math.round(ms * 1e6));
  });
  // Whatever came between the two calls made a reading too large.
  return readings.sort((a, b) => Number(a - b))[0];
}

module.exports = { now, origin, clearInterval, clearTimeout, setInterval, setTimeout };
