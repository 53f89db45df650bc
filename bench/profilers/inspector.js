const fs = require('node:fs');
const { Session } = require('node:inspector/promises');

function start() {
  const session = new Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.setSamplingInterval', { interval: 10_000 });
  session.post('Profiler.start');
  return async () => {
    const { profile } = await session.post('Profiler.stop');
    await session.post('Profiler.start');
    await fs.promises.writeFile('profile.cpuprofile', JSON.stringify(profile));
  };
}

module.exports = { start };
