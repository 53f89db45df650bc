const { serving } = require('../harness/servers');
const { printOverheads } = require('../harness/pairs');
const { heading } = require('../harness/table');

module.exports = async (rounds) => {
  heading('CPU per request, small Fastify handler');
  await printOverheads(serving('fastify'), rounds, { atMost: 4 });
};
