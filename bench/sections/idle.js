const { setTimeout: sleep } = require('node:timers/promises');
const { ALWAYS_ON, NONE, WINDOWPROF } = require('../harness/contenders');
const { repeat } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const CONTENDERS = [NONE, ...ALWAYS_ON];
const ROUND_MS = 3000;

async function measure(subject, contender, rounds) {
  await subject.call('start', contender);
  await sleep(1500);
  return repeat(rounds, async () => {
    const before = await subject.call('cpuMs');
    await sleep(ROUND_MS);
    return (((await subject.call('cpuMs')) - before) / ROUND_MS) * 100;
  });
}

module.exports = async (rounds) => {
  heading('Idle process, share of a core');
  const subjects = CONTENDERS.map(() => new Subject('idle.js'));
  const shares = await withSubjects(subjects, () =>
    Promise.all(subjects.map((subject, i) => measure(subject, CONTENDERS[i], rounds))),
  );
  for (const [i, contender] of CONTENDERS.entries()) {
    row(contender.name, shares[i], '%', contender === WINDOWPROF ? { atMost: 0.2 } : undefined);
  }
};
