// Web servers under measurement: subjects/server.js.

const { setTimeout: sleep } = require('node:timers/promises');
const { saturate } = require('./load');
const { repeat } = require('./statistics');

/** Requests until V8 has optimized the app, and the cost of one has settled. */
const WARM_UP = { fastify: 120_000, express: 2000, promises: 30_000, database: 20_000 };

/** Returns their ports. */
function startServers(servers, app, contenders) {
  return Promise.all(servers.map((one, i) => one.call('start', { app, contender: contenders[i] })));
}

const usages = (servers) => Promise.all(servers.map((server) => server.call('usage')));

async function untilWarm(servers, app) {
  while ((await usages(servers)).some(({ served }) => served < WARM_UP[app])) await sleep(200);
}

async function readSecond(servers, wait) {
  const before = await usages(servers);
  await wait(1);
  return (await usages(servers)).map(
    ({ cpuMs, served }, i) => ((cpuMs - before[i].cpuMs) * 1000) / (served - before[i].served),
  );
}

/**
 * Two servers' CPU for a request, in microseconds, while `wait(seconds)` runs. Of three seconds it
 * takes the one with the middle ratio, since a late burst of V8's optimizer can spoil any one.
 */
async function cpuPerRequest(servers, wait) {
  const seconds = await repeat(3, () => readSecond(servers, wait));
  return seconds.sort((a, b) => a[1] / a[0] - b[1] / b[0])[1];
}

/** A job for harness/pairs.js: CPU per request under full load. */
function serving(app, traffic) {
  async function measure(servers, contenders, core) {
    async function whenWarm() {
      await untilWarm(servers, app);
      return cpuPerRequest(servers, (seconds) => sleep(seconds * 1000));
    }
    return saturate(await startServers(servers, app, contenders), core, whenWarm, traffic);
  }
  return { script: 'server.js', unit: 'µs', measure };
}

module.exports = { cpuPerRequest, serving, startServers, untilWarm };
