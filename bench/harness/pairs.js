// On a shared machine, runs that follow each other differ by more than a profiler costs. So a
// baseline and a candidate run at the same time on the same core, and suffer the same.

const os = require('node:os');
const { ALWAYS_ON, BARE, CONTROL, NONE, WINDOWPROF } = require('./contenders');
const { Subject, withSubjects } = require('./subject');
const { row } = require('./table');

const CORES = Math.min(os.availableParallelism(), 2);

/** One round, in new processes. Which of the two starts first alternates. */
async function runPair({ baseline, candidate }, { script, measure }, round, core) {
  const inOrder = (two) => (round % 2 === 0 ? two : two.toReversed());
  const contenders = inOrder([baseline, candidate]);
  const subjects = contenders.map(({ flags }) => new Subject(script, { core, flags }));
  const costs = await withSubjects(subjects, () => measure(subjects, contenders, core));
  return inOrder(costs);
}

/**
 * Runs each pair `rounds` times. `job.measure(subjects, contenders, core)` gives the two costs.
 * Returns the pairs, with each round's baseline `costs` and the `percents` that the candidate adds.
 */
async function comparePairs(pairs, job, rounds) {
  const results = pairs.map((pair) => ({ ...pair, costs: [], percents: [] }));
  const queue = Array.from({ length: rounds }, (_, round) =>
    results.map((result) => ({ result, round })),
  ).flat();
  async function lane(_, core) {
    while (queue.length > 0) {
      const { result, round } = queue.shift();
      const [baseline, candidate] = await runPair(result, job, round, core);
      result.costs.push(baseline);
      result.percents.push((candidate / baseline - 1) * 100);
    }
  }
  await Promise.all(Array.from({ length: CORES }, lane));
  return results;
}

function printPairs(results) {
  for (const { baseline, candidate, percents, target } of results) {
    const over = baseline === NONE ? '' : ` over ${baseline.name}`;
    row(candidate.name + over, percents, '%', target);
  }
}

/** What each profiler adds to a job, over no profiler, and then the pairs in `more`. */
async function printOverheads(job, rounds, more, contenders = [CONTROL, ...ALWAYS_ON]) {
  const pairs = contenders.map((candidate) => ({ baseline: NONE, candidate }));
  const results = await comparePairs([...pairs, ...more], job, rounds);
  row(NONE.name, results[0].costs, job.unit);
  printPairs(results);
}

/** What the defaults add to a bare sampler, as one row. Returns each round's figure. */
async function printOverBare(name, job, rounds, atMost) {
  const pair = { baseline: BARE, candidate: WINDOWPROF };
  const [{ percents }] = await comparePairs([pair], job, rounds);
  row(`${name}, over ${BARE.name}`, percents, '%', atMost && { atMost });
  return percents;
}

module.exports = { printOverBare, CORES, comparePairs, printOverheads, printPairs };
