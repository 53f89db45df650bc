const { startPostgres } = require('../../test/system/databases');
const { ALWAYS_ON, BARE, MODES, TRACING, WINDOWPROF } = require('../harness/contenders');
const { WITH_ONE_SLOW } = require('../harness/load');
const { serving } = require('../harness/servers');
const { printOverBare, printOverheads } = require('../harness/pairs');
const { heading } = require('../harness/table');
const { createTables } = require('../workloads/database');

module.exports = async (rounds) => {
  heading('CPU per request, Express with Knex and PostgreSQL');
  const { url, stop } = await startPostgres();
  try {
    process.env.BENCH_POSTGRES = url;
    await createTables();
    const { unattributed, unawaited, automatic, allocating } = MODES;
    const modes = [unattributed, unawaited, automatic, allocating];
    await printOverheads(
      serving('database'),
      rounds,
      [
        { baseline: BARE, candidate: WINDOWPROF, target: { atMost: 5 } },
        ...modes.map((candidate) => ({ baseline: BARE, candidate })),
      ],
      [...ALWAYS_ON.slice(0, 3), TRACING],
    );
    for (const [name, traffic, atMost] of [
      ['a slow request always open', WITH_ONE_SLOW, 8],
      ['each waits 100 to 300 ms', { '/waiting/42': 100 }, 7],
      ['a fifth are slow', { '/outage/42': 150 }, 10],
    ]) {
      await printOverBare(name, serving('database', traffic), rounds, atMost);
    }
  } finally {
    await stop();
  }
};
