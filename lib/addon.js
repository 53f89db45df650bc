// Finds and loads the two native binaries.

const path = require('node:path');

const root = path.join(__dirname, '..');

/** The recorder. @returns {import('./profiler/native').Addon} */
function loadRecorder() {
  return require(path.join(root, 'build/Release/windowprof.node'));
}

/** The log reader, which the profiled process never loads. @returns {any} */
function loadReader() {
  return require(path.join(root, 'build/Release/windowprof_reader.node'));
}

module.exports = { loadRecorder, loadReader };
