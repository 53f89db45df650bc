// A process with a profiler and nothing to do.

const { startProfiler } = require('../profilers');
const { answer, processCpuMs } = require('./answer');

answer({
  /** Returns how long loading and starting took. */
  start(contender) {
    const start = performance.now();
    startProfiler(contender);
    return performance.now() - start;
  },

  cpuMs: processCpuMs,
});
