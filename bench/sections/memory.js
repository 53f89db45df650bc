const { setTimeout: sleep } = require('node:timers/promises');
const { BARE, WINDOWPROF } = require('../harness/contenders');
const { saturate } = require('../harness/load');
const { CORES } = require('../harness/pairs');
const { startServers } = require('../harness/servers');
const { STEADY_HEAP, Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const MB = 1024 * 1024;
const APPS = ['fastify', 'express'];
const CONTENDERS = [BARE, BARE, WINDOWPROF];

function measure(app, core) {
  const servers = CONTENDERS.map(() => new Subject('server.js', { core, flags: STEADY_HEAP }));
  const rssMb = async (server) => (await server.call('rss')) / MB;
  return withSubjects(servers, async () => {
    await saturate(await startServers(servers, app, CONTENDERS), core, () => sleep(60_000));
    const [bare, control, ours] = await Promise.all(servers.map(rssMb));
    return { app, bare, control, ours, held: (await servers[2].call('heldBytes')) / MB };
  });
}

module.exports = async () => {
  heading('RSS after 60 s of full load (one round)');
  const results = await Promise.all(APPS.map((app, i) => measure(app, i % CORES)));
  for (const { app, bare, control, ours, held } of results) {
    row(`${app}: ${BARE.name}`, [bare], 'MB');
    row('  the same again, over it (control)', [control - bare], 'MB');
    row('  windowprof over it', [ours - bare], 'MB', { atMost: 8 });
    row("  windowprof's own count, stats().memoryBytes", [held], 'MB');
  }
};
