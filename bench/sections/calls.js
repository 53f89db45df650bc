const { repeat } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

/** Two intervals and 30 ms. */
const TO_FILE = { atMost: 50 };

module.exports = (rounds) =>
  withSubjects([new Subject('calls.js')], async ([subject]) => {
    async function measure(method, argument) {
      const batch = () => subject.call(method, argument);
      await repeat(10, batch);
      return repeat(rounds * 10, batch);
    }
    heading('Single calls');
    row('following one fast request', await measure('announceRequests', 50_000), 'µs');
    row('dump() in a hot loop', await measure('dumpInLoop', 500), 'µs', { atMost: 5 });
    for (const busy of [false, true]) {
      const delays = await measure('dumpToFile', { busy });
      row(`from dump() to the file, loop ${busy ? 'blocked' : 'idle'}`, delays, 'ms', TO_FILE);
      row(`  slowest of ${delays.length}`, [Math.max(...delays)], 'ms', TO_FILE);
    }
  });
