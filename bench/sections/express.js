const { serving } = require('../harness/servers');
const { printOverheads } = require('../harness/pairs');
const { heading } = require('../harness/table');

module.exports = async (rounds) => {
  heading('CPU per request, Express with about 1 ms of work');
  await printOverheads(serving('express'), rounds);
};
