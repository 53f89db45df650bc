const { BARE, FLOOR, WINDOWPROF } = require('../harness/contenders');
const { serving } = require('../harness/servers');
const { printOverheads } = require('../harness/pairs');
const { heading } = require('../harness/table');

const ENGINE = { name: 'windowprof, deaf to requests', profiler: 'deaf' };

module.exports = async (rounds) => {
  heading('CPU per request, small Fastify handler');
  await printOverheads(serving('fastify'), rounds, {
    target: { atMost: 4 },
    more: [
      { baseline: BARE, candidate: ENGINE },
      { baseline: BARE, candidate: FLOOR },
      { baseline: FLOOR, candidate: WINDOWPROF },
    ],
  });
};
