const { setTimeout: sleep } = require('node:timers/promises');
const { ALWAYS_ON, NONE, WINDOWPROF } = require('../harness/contenders');
const { repeat } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const CONTENDERS = [NONE, ...ALWAYS_ON];
const ROUND_MS = 3000;

async function measure(subject, contender, rounds) {
  await subject.call('start', contender);
  if (contender === WINDOWPROF) await subject.call('findSampler');
  await sleep(1500);
  return repeat(rounds, async () => {
    const before = await subject.call('cpuMs');
    await sleep(ROUND_MS);
    const after = await subject.call('cpuMs');
    const share = (part) => ((after[part] - before[part]) / ROUND_MS) * 100;
    return { all: share('all'), sampler: share('sampler') };
  });
}

module.exports = async (rounds) => {
  heading('Idle process, share of a core');
  const subjects = CONTENDERS.map(() => new Subject('idle.js'));
  const shares = await withSubjects(subjects, () =>
    Promise.all(subjects.map((subject, i) => measure(subject, CONTENDERS[i], rounds))),
  );
  for (const [i, contender] of CONTENDERS.entries()) {
    const ours = contender === WINDOWPROF;
    const of = (part) => shares[i].map((share) => share[part]);
    row(contender.name, of('all'), '%', ours ? { atMost: 0.2 } : undefined);
    if (ours) row("  of that, V8's sampling thread", of('sampler'), '%');
  }
};
