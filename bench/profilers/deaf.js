// windowprof with no subscription to any channel: the cost of its engine alone.

require('../../lib/triggers/channels').subscribe = () => () => {};

module.exports = require('./windowprof');
