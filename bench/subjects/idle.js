// A process with a profiler and nothing to do.

const fs = require('node:fs');
const { startProfiler } = require('../profilers');
const { answer, processCpuMs } = require('./answer');

const readThread = (id, file) => fs.readFileSync(`/proc/self/task/${id}/${file}`, 'utf8');

/** V8's sampling thread, if it has been looked for. */
let samplerId;

answer({
  start(contender) {
    startProfiler(contender);
  },

  findSampler() {
    const ids = fs.readdirSync('/proc/self/task');
    samplerId = ids.find((id) => readThread(id, 'comm').startsWith('v8:ProfEvntProc'));
  },

  cpuMs: () => ({
    all: processCpuMs(),
    sampler: samplerId && Number.parseInt(readThread(samplerId, 'schedstat'), 10) / 1e6,
  }),
});
