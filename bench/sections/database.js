const { startPostgres } = require('../../test/system/databases');
const { ALWAYS_ON, BARE, MODES, TRACING } = require('../harness/contenders');
const { WITH_ONE_SLOW } = require('../harness/load');
const { serving } = require('../harness/servers');
const { printOverBare, printOverheads } = require('../harness/pairs');
const { median } = require('../harness/statistics');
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
      modes.map((candidate) => ({ baseline: BARE, candidate })),
      [...ALWAYS_ON.slice(0, 3), TRACING],
    );
    const withSlow = await printOverBare(
      'a slow request always open',
      serving('database', WITH_ONE_SLOW),
      rounds,
    );
    const atMost = Math.round(10 * (median(withSlow) + 3)) / 10;
    for (const [name, traffic] of [
      ['none is slow', undefined],
      ['each waits 100 to 300 ms', { '/waiting/42': 100 }],
      ['a fifth are slow', { '/outage/42': 150 }],
    ]) {
      await printOverBare(name, serving('database', traffic), rounds, atMost);
    }
  } finally {
    await stop();
  }
};
