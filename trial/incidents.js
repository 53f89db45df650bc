// Stages each incident among ordinary traffic, and grades the first problem that `summary` then gives.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Server, atOnce } = require('./world');

const CLI = require.resolve('../lib/tools/cli/main.js');
const VISITORS = 3;
const WARM_UP_MS = 6000;
/** Records are held for up to a second, and counts for three. */
const SETTLE_MS = 3500;

function firstProblem(log, since) {
  const args = [CLI, 'summary', log, '--json', '-n', '1', '--since', since.toISOString()];
  const { stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  return stdout ? JSON.parse(stdout) : undefined;
}

/**
 * It is right if it has the route at fault first and says what leads to the fix. It is vague if it has only
 * that route, or there is none. An incident with no `route` is a healthy server.
 */
function gradeOf(problem, { route, says }) {
  if (!route) return problem ? 'WRONG' : 'right';
  if (!problem) return 'vague';
  if (!route.test(problem.labels[0]) || problem.kind === 'routine') return 'WRONG';
  return says.test(problem.verdict) ? 'right' : 'vague';
}

async function stageIncidents(application, world) {
  const log = path.join(world.dir, 'windowprof.log');
  fs.rmSync(log, { force: true });
  let since = new Date();
  const recorded = [process.execPath, '--require', require.resolve('windowprof/register')];
  const server = await Server.start(application, world, recorded);
  let isOpen = true;
  // An application may turn requests away during an incident.
  const traffic = atOnce(VISITORS, async (i) => {
    for (; isOpen; await sleep(50)) await application.visit(server, i++).catch(() => {});
  });
  const boot = { stage: () => sleep(WARM_UP_MS) };
  const grades = [];
  for (const [name, incident] of Object.entries({
    'a healthy boot': boot,
    ...application.incidents,
  })) {
    await incident.stage(server, world);
    await sleep(SETTLE_MS);
    const problem = firstProblem(log, since);
    since = new Date();
    grades.push(gradeOf(problem, incident));
    console.log(`  ${grades.at(-1)}  ${name}`);
    console.log(`         ${problem ? `${problem.labels[0]}: ${problem.verdict}` : 'no problem'}`);
  }
  isOpen = false;
  await traffic;
  await server.stop();
  return grades;
}

module.exports = { stageIncidents };
