const { NONE, WINDOWPROF } = require('../harness/contenders');
const { pace, saturate } = require('../harness/load');
const { cpuPerRequest, startServers, untilWarm } = require('../harness/servers');
const { comparePairs } = require('../harness/pairs');
const { ratios, takeTurns } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const LINEAR = { atMost: 10 };

function printGrowth(name, small, large, unit, target) {
  row(name, small, unit);
  row('  at ten times', large, unit);
  const growth = ratios(large, small);
  // Noise can make an added cost negative, and then a ratio would pass any target.
  const known = [...small, ...large].every((cost) => cost > 0);
  row(known ? '  growth' : '  growth (lost in the noise)', growth, '×', known ? target : undefined);
}

async function printRecords([short, long, varied], rounds) {
  const minuteKb = await short.call('claimedKb', 60_000);
  const tenMinutesKb = await short.call('claimedKb', 600_000);
  await short.call('fill', { ms: 1000, stacks: 100 });
  await Promise.all([
    long.call('fill', { ms: 10_000, stacks: 100 }),
    varied.call('fill', { ms: 10_000, stacks: 1000 }),
  ]);
  const cases = [
    [short, 900],
    [long, 900],
    [long, 9000],
    [varied, 9000],
  ];
  const [base, longHistory, longWindow, manyStacks] = await takeTurns(
    cases,
    rounds * 3,
    ([subject, ms]) => subject.call('dump', ms),
  );
  printGrowth('window: CPU for a record of 900 samples', longHistory, longWindow, 'ms', LINEAR);
  printGrowth('history: CPU for that record, of 1,000 held', base, longHistory, 'ms', {
    atMost: 1.5,
  });
  printGrowth('history: memory claimed for 60 s', [minuteKb], [tenMinutesKb], 'KB', LINEAR);
  printGrowth(
    'stacks: CPU for 9,000 samples in 100 functions',
    longWindow,
    manyStacks,
    'ms',
    LINEAR,
  );
}

/** The milliseconds of CPU that windowprof adds to each second. */
async function addedAtRate(perSecond, rounds) {
  async function measure(servers, contenders, core) {
    const ports = await startServers(servers, 'fastify', contenders);
    await saturate(ports, core, () => untilWarm(servers, 'fastify'));
    const load = (seconds) => Promise.all(ports.map((port) => pace(port, perSecond, seconds)));
    return cpuPerRequest(servers, load);
  }
  const job = { script: 'server.js', measure };
  const pair = { baseline: NONE, candidate: WINDOWPROF };
  const [{ costs, percents }] = await comparePairs([pair], job, rounds);
  return costs.map((us, round) => (us / 1000) * (percents[round] / 100) * perSecond);
}

module.exports = async (rounds) => {
  heading("Growth of windowprof's cost with ten times the ...");
  const histories = [0, 1, 2].map(() => new Subject('history.js'));
  await withSubjects(histories, () => printRecords(histories, rounds));
  const [slow, fast] = [await addedAtRate(200, rounds), await addedAtRate(2000, rounds)];
  printGrowth('rate: CPU added each second at 200 requests', slow, fast, 'ms', LINEAR);
};
