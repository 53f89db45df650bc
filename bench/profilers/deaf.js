// windowprof with no subscription to any channel: the cost of its engine alone.

require('../../lib/recorder/host/registry').Registry.prototype.subscribe = () => {};

module.exports = require('./windowprof');
