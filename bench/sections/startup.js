const { BARE, PEERS, WINDOWPROF } = require('../harness/contenders');
const { takeTurns } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const CONTENDERS = [BARE, WINDOWPROF, ...PEERS];

module.exports = async (rounds) => {
  heading('require() and start in a small process');
  const times = await takeTurns(CONTENDERS, rounds * 3, (contender) =>
    withSubjects([new Subject('idle.js')], ([subject]) => subject.call('start', contender)),
  );
  for (const [i, { name }] of CONTENDERS.entries()) row(name, times[i], 'ms');
  const [bare, ours] = times;
  const added = ours.map((ms, round) => ms - bare[round]);
  row(`windowprof over ${BARE.name}`, added, 'ms', { atMost: 10 });
};
