const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { BARE, FLOOR, PEERS, WINDOWPROF } = require('../harness/contenders');
const { takeTurns } = require('../harness/statistics');
const { makeFolder } = require('../harness/subject');
const { heading, row } = require('../harness/table');

const SCRIPT = require.resolve('../subjects/startup');
const CONTENDERS = [BARE, WINDOWPROF, FLOOR, ...PEERS];

module.exports = async (rounds) => {
  heading('require() and start in a small process');
  const cwd = makeFolder();
  const times = await takeTurns(CONTENDERS, rounds * 3, (contender) =>
    Number(execFileSync(process.execPath, [SCRIPT, JSON.stringify(contender)], { cwd })),
  );
  fs.rmSync(cwd, { recursive: true });
  for (const [i, { name }] of CONTENDERS.entries()) row(name, times[i], 'ms');
  const [bare, ours] = times;
  const added = ours.map((ms, round) => ms - bare[round]);
  row(`windowprof over ${BARE.name}`, added, 'ms', { atMost: 25 });
};
