// A web server of workloads/ under a profiler.

const { executionAsyncResource } = require('node:async_hooks');
const { once } = require('node:events');
const { startProfiler } = require('../profilers');
const { answer, processCpuMs } = require('./answer');

// If a major collection comes while no process.nextTick() entry is alive, V8 forgets their shape and
// makes them the slow way from then on. Start-up decides that by chance, and it can outweigh any
// profiler, so every contender keeps one entry.
process.nextTick(() => {
  globalThis.keptTick = executionAsyncResource();
});

let served = 0;
let save;
let saver;

answer({
  /** Returns the port. */
  async start({ app, contender }) {
    save = startProfiler(contender);
    const server = await require(`../workloads/${app}`).createServer(() => served++);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  },

  usage: () => ({ cpuMs: processCpuMs(), served }),

  /** Without `ms` it saves no more. */
  saveEvery(ms) {
    clearInterval(saver);
    if (ms) saver = setInterval(save, ms, ms);
  },

  /** Needs --expose-gc. */
  rss() {
    gc();
    return process.memoryUsage.rss();
  },

  heldBytes: () => require('../..').stats().memoryBytes,
});
