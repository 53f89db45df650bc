// windowprof with no subscription to any channel: the cost of its engine alone.

require('../../lib/recorder/requests/channels').subscribe = () => () => {};

module.exports = require('./windowprof');
