const { setTimeout: sleep } = require('node:timers/promises');
const { BARE, WINDOWPROF } = require('../harness/contenders');
const { saturate } = require('../harness/load');
const { CORES } = require('../harness/pairs');
const { startServers } = require('../harness/servers');
const { median } = require('../harness/statistics');
const { STEADY_HEAP, Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const MB = 1024 * 1024;
const APPS = ['fastify', 'express'];
/** What V8's compilers leave in malloc's arenas differs by megabytes between identical processes. */
const COPIES = 3;
const CONTENDERS = [BARE, WINDOWPROF].flatMap((contender) => Array(COPIES).fill(contender));

function measure(app, core) {
  const servers = CONTENDERS.map(() => new Subject('server.js', { core, flags: STEADY_HEAP }));
  const inMb = (some, method) =>
    Promise.all(some.map(async (server) => (await server.call(method)) / MB));
  return withSubjects(servers, async () => {
    await saturate(await startServers(servers, app, CONTENDERS), core, () => sleep(60_000));
    const rss = await inMb(servers, 'rss');
    const held = await inMb(servers.slice(COPIES), 'heldBytes');
    return { app, bare: rss.slice(0, COPIES), ours: rss.slice(COPIES), held };
  });
}

module.exports = async () => {
  heading(`RSS after 60 s of full load, in ${COPIES} processes each`);
  const results = await Promise.all(APPS.map((app, i) => measure(app, i % CORES)));
  for (const { app, bare, ours, held } of results) {
    const added = ours.map((mb) => mb - median(bare));
    row(`${app}: ${BARE.name}`, bare, 'MB');
    row('  windowprof over it', added, 'MB', { atMost: 8 });
    row("  windowprof's own count, stats().memoryBytes", held, 'MB');
  }
};
