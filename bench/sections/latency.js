const { NONE, PEERS, WINDOWPROF } = require('../harness/contenders');
const { pace, saturate } = require('../harness/load');
const { startServers, untilWarm } = require('../harness/servers');
const { lowest, quantile, ratios, takeTurns } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const PER_SECOND = 300;
const TURNS_PER_ROUND = 4;

const savingOften = (contender) => ({ ...contender, name: `${contender.name}, saving`, ms: 100 });
const CONTENDERS = [
  NONE,
  WINDOWPROF,
  { ...WINDOWPROF, name: 'windowprof again (control)' },
  ...[WINDOWPROF, ...PEERS].map(savingOften),
];

function p99OfEachRound(turns) {
  const p99s = [];
  while (turns.length > 0) p99s.push(quantile(turns.splice(0, TURNS_PER_ROUND).flat(), 0.99));
  return p99s;
}

/** The servers take turns of a second, so that none is in another's way. */
async function measure(servers, rounds) {
  const ports = await startServers(servers, 'express', CONTENDERS);
  await saturate(ports, 0, () => untilWarm(servers, 'express'));
  const turns = await takeTurns(servers, 1 + rounds * TURNS_PER_ROUND, async (server, i) => {
    await server.call('saveEvery', CONTENDERS[i].ms);
    const latencies = await pace(ports[i], PER_SECOND, 1);
    await server.call('saveEvery');
    return latencies;
  });
  return turns.map((all) => p99OfEachRound(all.slice(1))); // The first warms up the code that saves.
}

module.exports = async (rounds) => {
  heading(`p99 latency, Express at ${PER_SECOND} requests a second, saving 10 times a second`);
  const servers = CONTENDERS.map(() => new Subject('server.js'));
  const p99s = await withSubjects(servers, () => measure(servers, rounds));
  for (const [i, { name }] of CONTENDERS.entries()) row(name, p99s[i], 'ms');
  const [, quiet, control, dumping, ...peers] = p99s;
  const overQuiet = (values) => ratios(values, quiet).map((ratio) => (ratio - 1) * 100);
  row('control over windowprof', overQuiet(control), '%');
  row('windowprof saving over windowprof', overQuiet(dumping), '%', { atMost: 5 });
  row('best peer / windowprof, both saving', ratios(lowest(peers), dumping), '×', { atLeast: 1 });
};
