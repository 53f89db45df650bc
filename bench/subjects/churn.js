// The soak's server: whatever could make a profiler grow, it does all the time.

const { once } = require('node:events');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { answer } = require('./answer');
const { newFunction, newWasmFunction } = require('../workloads/generated');

const DUMP_EVERY_MS = 200;
const COLLECT_EVERY_MS = 5000;

const routes = {
  script: () => newFunction()(1),
  wasm: () => newWasmFunction()(1e6),
  slow: () => sleep(600),
};

let windowprof;
let dumps = 0;
let unwritten = 0;

async function dump() {
  const label = `dump ${dumps++}`;
  const { written } = await windowprof.dump({ lastMs: 2000, label, tags: { label } });
  if (!written) unwritten++;
}

answer({
  /** Without `options` it is the control. Returns the port. */
  async start(options) {
    if (options) {
      windowprof = require('../..');
      windowprof.start(options);
      setInterval(dump, DUMP_EVERY_MS);
    }
    setInterval(gc, COLLECT_EVERY_MS);
    const server = http.createServer(async (request, response) => {
      await routes[request.url.split('/')[1]]();
      response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  },

  rss: () => process.memoryUsage.rss(),

  counts: () => ({ ...windowprof.stats(), dumps, unwritten }),
});
