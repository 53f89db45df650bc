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
  for (const [i, one] of CONTENDERS.entries())
    row(one.name, times[i], 'ms', one === WINDOWPROF ? { atMost: 25 } : undefined);
};
