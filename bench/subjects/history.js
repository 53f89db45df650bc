// A history of a chosen length and variety, and the cost of cutting a record from it.

const { setImmediate: nextTurn } = require('node:timers/promises');
const windowprof = require('../..');
const { newFunction } = require('../workloads/generated');
const { answer, processCpuMs } = require('./answer');

const DUMPS = 50;

let end;

answer({
  /** Room for a history's samples is claimed at the start. */
  async claimedKb(historyMs) {
    windowprof.start({ historyMs });
    const { memoryBytes } = windowprof.stats();
    await windowprof.stop();
    return memoryBytes / 1024;
  },

  /** Samples every millisecond, to fill it sooner. */
  async fill({ ms, stacks }) {
    const functions = Array.from({ length: stacks }, newFunction);
    windowprof.start({ intervalMs: 1 });
    end = performance.now() + ms;
    for (let i = 0; performance.now() < end; await nextTurn()) functions[i++ % stacks](2);
    windowprof.pause();
    await windowprof.capture();
  },

  /** Returns the CPU time of all threads for one record of the history's last `ms`. */
  async dump(ms) {
    const start = processCpuMs();
    for (let i = 0; i < DUMPS; i++) {
      const { written, clipped } = await windowprof.dump({ since: end - ms, until: end });
      if (!written || clipped) throw new Error('the window was not written whole');
    }
    return (processCpuMs() - start) / DUMPS;
  },
});
