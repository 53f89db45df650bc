// The TypeScript compiler under a profiler.

const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises');
const { deletingMs, stopwatchMs, threadCpuMs } = require('../build/probe.node');
const { startProfiler } = require('../profilers');
const { compile } = require('../workloads/compile');
const { answer, processCpuMs } = require('./answer');

/** For the garbage collection that the compiler leaves behind, which is no part of a save. */
const SETTLE_MS = 100;

let save;

function* compileForever() {
  for (;;) yield* compile();
}
const steps = compileForever();

answer({
  /** With `timed`, windowprof's binary is the one that has native/stopwatch.cc linked in. */
  start({ contender, timed }) {
    if (timed) require('../../lib/addon').loadRecorder = () => require('../build/timed.node');
    save = startProfiler(contender);
  },

  /** Returns the process's CPU time. */
  async compileOnce() {
    const start = processCpuMs();
    for (const _ of compile()) await nextTurn();
    return processCpuMs() - start;
  },

  /**
   * Returns this thread's CPU time for the profiler, in two parts. Work that a save leaves for later
   * falls into one of them in the next call. `deleting` is within those two.
   */
  async compileAndSave(ms) {
    const stopwatchBefore = stopwatchMs();
    const deletingBefore = deletingMs();
    for (const end = performance.now() + ms; performance.now() < end; await nextTurn())
      steps.next();
    await sleep(SETTLE_MS);
    const meanwhile = stopwatchMs() - stopwatchBefore;
    const start = threadCpuMs();
    await save(ms);
    return { meanwhile, saving: threadCpuMs() - start, deleting: deletingMs() - deletingBefore };
  },
});
