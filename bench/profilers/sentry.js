const fs = require('node:fs');

// Its docs advise this for quick starts. The interval is fixed, at 99 samples a second.
process.env.SENTRY_PROFILER_LOGGING_MODE = 'eager';
const { CpuProfilerBindings, ProfileFormat } = require('@sentry-internal/node-cpu-profiler');

function start() {
  let chunk = 0;
  CpuProfilerBindings.startProfiling(String(chunk));
  return () => {
    const profile = CpuProfilerBindings.stopProfiling(String(chunk), ProfileFormat.CHUNK);
    CpuProfilerBindings.startProfiling(String(++chunk));
    return fs.promises.writeFile('chunk.json', JSON.stringify(profile));
  };
}

module.exports = { start };
