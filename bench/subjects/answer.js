// A subject's end of harness/subject.js.

/** Of all the process's threads. */
function processCpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The subject lives no longer than its parent. */
function answer(methods) {
  process.on('message', async ({ method, argument }) => {
    process.send({ method, result: await methods[method](argument) });
  });
  process.on('disconnect', () => process.kill(process.pid));
}

module.exports = { answer, processCpuMs };
