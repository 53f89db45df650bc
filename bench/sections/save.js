const { PEERS, WINDOWPROF } = require('../harness/contenders');
const { lowest, ratios, repeat } = require('../harness/statistics');
const { Subject, withSubjects } = require('../harness/subject');
const { heading, row } = require('../harness/table');

/** One process at a time, because a profile's size depends on how much of a core it had. */
function measure(contender, rounds) {
  return withSubjects([new Subject('compiler.js')], async ([compiler]) => {
    await compiler.call('start', { contender, timed: contender === WINDOWPROF });
    const seconds = await repeat(rounds + 2, () => compiler.call('compileAndSave', 1000));
    return seconds.slice(2); // By then the compiler and the profiler's own code are warm.
  });
}

const totals = (seconds) => seconds.map(({ meanwhile, saving }) => meanwhile + saving);

module.exports = async (rounds) => {
  heading("JavaScript thread's CPU to save one second of the TypeScript compiler");
  const ours = await measure(WINDOWPROF, rounds);
  const deleting = ours.map((second) => second.deleting);
  if (ours.some(({ meanwhile }) => meanwhile === 0))
    throw new Error('the stopwatch saw no rotation');
  row(WINDOWPROF.name, totals(ours), 'ms');
  row("  of that, V8's Delete", deleting, 'ms');
  const peers = [];
  for (const peer of PEERS) {
    peers.push(totals(await measure(peer, rounds)));
    row(peer.name, peers.at(-1), 'ms');
  }
  row('best peer / windowprof', ratios(lowest(peers), totals(ours)), '×', { atLeast: 20 });
  row("best peer / V8's Delete alone", ratios(lowest(peers), deleting), '×');
};
