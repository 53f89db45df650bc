// The recorder's binary, loaded. This folder is first required by start(), which reports a failure.

const { loadRecorder } = require('../../addon');

const addon = loadRecorder();

module.exports = { addon };
