// Preloaded in place of windowprof.

const { startProfiler } = require('../bench/profilers');

if (require('node:worker_threads').isMainThread)
  startProfiler({ profiler: 'datadog', saveEveryMs: 60_000 });
