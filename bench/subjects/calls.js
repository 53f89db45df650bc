// windowprof's calls, one at a time.

const { channel } = require('node:diagnostics_channel');
const fs = require('node:fs');
const { IncomingMessage, ServerResponse } = require('node:http');
const { Socket } = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
const windowprof = require('../..');
const { threadCpuMs } = require('../build/probe.node');
const { newFunction } = require('../workloads/generated');
const { answer } = require('./answer');

const LOG = 'calls.log';
const work = newFunction();
windowprof.start({ file: LOG });

answer({
  /** Returns this thread's CPU time for one call, in microseconds. */
  async dumpInLoop(count) {
    const dumps = [];
    const start = threadCpuMs();
    for (let i = 0; i < count; i++) dumps.push(windowprof.dump({ lastMs: 10 }));
    const spent = threadCpuMs() - start;
    const refused = (await Promise.all(dumps)).find(({ written }) => !written);
    if (refused) throw new Error(`a dump was not written: ${refused.reason}`);
    return (spent * 1000) / count;
  },

  /** Returns the milliseconds until the log has grown. A `busy` thread never returns to its loop. */
  async dumpToFile({ busy }) {
    work(5 + Math.random() * 10); // Anywhere between two ticks.
    const { size } = fs.statSync(LOG);
    const start = performance.now();
    const dumped = windowprof.dump();
    while (fs.statSync(LOG).size === size && performance.now() - start < 2000) {
      if (busy) work(0.5);
      else await sleep(1);
    }
    const ms = performance.now() - start;
    await dumped;
    return ms;
  },

  /** Tells of requests as node:http does. Returns the CPU time for one, in microseconds. */
  announceRequests(count) {
    const started = channel('http.server.request.start');
    const finished = channel('http.server.response.finish');
    if (!started.hasSubscribers) throw new Error('windowprof does not follow requests');
    const socket = new Socket();
    const request = Object.assign(new IncomingMessage(socket), { method: 'GET', url: '/users/42' });
    const response = new ServerResponse(request);
    const start = threadCpuMs();
    for (let i = 0; i < count; i++) {
      started.publish({ request, response, socket });
      finished.publish({ request, response, socket });
    }
    return ((threadCpuMs() - start) * 1000) / count;
  },
});
