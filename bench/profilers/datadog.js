const fs = require('node:fs');
const { encode, time } = require('@datadog/pprof');

function start() {
  time.start({ intervalMicros: 10_000 });
  return async () => fs.promises.writeFile('wall.pb.gz', await encode(time.stop(true)));
}

module.exports = { start };
