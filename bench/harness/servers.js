// Web servers under measurement: subjects/server.js.

const { setTimeout: sleep } = require('node:timers/promises');
const { saturate } = require('./load');

/** Requests until V8 has optimized the app, and the cost of one has settled. */
const WARM_UP = { fastify: 12_000, express: 1000 };
const MEASURED_SECONDS = 2;

/** Returns their ports. */
function startServers(servers, app, contenders) {
  return Promise.all(servers.map((one, i) => one.call('start', { app, contender: contenders[i] })));
}

const usages = (servers) => Promise.all(servers.map((server) => server.call('usage')));

async function untilWarm(servers, app) {
  while ((await usages(servers)).some(({ served }) => served < WARM_UP[app])) await sleep(200);
}

/** Each server's CPU for a request, in microseconds, while `wait(seconds)` runs. */
async function cpuPerRequest(servers, wait) {
  const before = await usages(servers);
  await wait(MEASURED_SECONDS);
  return (await usages(servers)).map(
    ({ cpuMs, served }, i) => ((cpuMs - before[i].cpuMs) * 1000) / (served - before[i].served),
  );
}

/** A job for harness/pairs.js: CPU per request under full load. */
function serving(app) {
  async function measure(servers, contenders, core) {
    return saturate(await startServers(servers, app, contenders), core, async () => {
      await untilWarm(servers, app);
      return cpuPerRequest(servers, (seconds) => sleep(seconds * 1000));
    });
  }
  return { script: 'server.js', unit: 'µs', measure };
}

module.exports = { cpuPerRequest, serving, startServers, untilWarm };
