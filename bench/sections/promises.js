const { BARE, FLOORS, WINDOWPROF } = require('../harness/contenders');
const { WITH_ONE_SLOW } = require('../harness/load');
const { serving } = require('../harness/servers');
const { comparePairs, printOverBare, printPairs } = require('../harness/pairs');
const { heading, row } = require('../harness/table');

module.exports = async (rounds) => {
  heading('CPU per request, a handler that makes 400 promises');
  const pairs = [FLOORS.hooked, WINDOWPROF].map((candidate) => ({ baseline: BARE, candidate }));
  const results = await comparePairs(pairs, serving('promises'), rounds);
  row(BARE.name, results[0].costs, 'µs');
  printPairs(results);
  await printOverBare('a slow request always open', serving('promises', WITH_ONE_SLOW), rounds);
};
