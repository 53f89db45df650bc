// A process with a profiler and nothing to do.

const { startProfiler } = require('../profilers');
const { answer, processCpuMs } = require('./answer');

answer({ start: (contender) => void startProfiler(contender), cpuMs: processCpuMs });
