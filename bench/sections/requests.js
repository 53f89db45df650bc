const { BARE, FLOORS, MODES, WINDOWPROF } = require('../harness/contenders');
const { serving } = require('../harness/servers');
const { printOverheads } = require('../harness/pairs');
const { heading } = require('../harness/table');

const ENGINE = { name: 'the engine alone', profiler: 'deaf', options: { attribute: false } };

module.exports = async (rounds) => {
  heading('CPU per request, small Fastify handler');
  await printOverheads(serving('fastify'), rounds, [
    { baseline: BARE, candidate: ENGINE },
    { baseline: BARE, candidate: FLOORS.context },
    { baseline: BARE, candidate: MODES.unattributed },
    { baseline: BARE, candidate: WINDOWPROF },
    { baseline: BARE, candidate: MODES.hooks },
  ]);
};
