module.exports = { start: require('../build/probe.node').startSampler };
