// Every profiler here samples at 10 ms. Its start(options) returns `save(ms)`, if it can save: a
// promise that what it saw in the last `ms`, which is since the last save, is in a file.

/** Starts what a contender of harness/contenders.js describes. Returns its `save`. */
function startProfiler({ profiler, options, saveEveryMs }) {
  const save = profiler && require(`./${profiler}`).start(options);
  if (saveEveryMs) setInterval(save, saveEveryMs, saveEveryMs);
  return save;
}

module.exports = { startProfiler };
