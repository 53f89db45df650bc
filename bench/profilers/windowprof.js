const windowprof = require('../..');

function start(options) {
  windowprof.start(options);
  return async (lastMs) => {
    const { written, reason } = await windowprof.dump({ lastMs });
    if (!written) throw new Error(`a dump was not written: ${reason}`);
  };
}

module.exports = { start };
