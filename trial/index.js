// `npm run trial`: stages incidents in applications that other people wrote, and checks what `summary`
// says of each. docs/performance.md has the method.

const { parseArgs } = require('node:util');
const { prepare } = require('../bench/harness/prepare');
const { measureCost } = require('./cost');
const { stageIncidents } = require('./incidents');
const { install, openWorld } = require('./world');

const APPLICATIONS = ['directus', 'parse', 'vendure'];
const LEAST_RIGHT = 0.9;

async function main() {
  const { values, positionals } = parseArgs({
    options: { rounds: { type: 'string', default: '3' } },
    allowPositionals: true,
  });
  const rounds = Number(values.rounds);
  if (!positionals.every((name) => APPLICATIONS.includes(name)) || !(rounds >= 0)) {
    console.error(`usage: npm run trial -- [--rounds N] [${APPLICATIONS.join('|')}]...`);
    console.error('  --rounds is for the cost, and 0 leaves that out');
    process.exit(2);
  }
  if (rounds > 0) prepare();
  const grades = [];
  for (const name of positionals.length > 0 ? positionals : APPLICATIONS) {
    const application = require(`./applications/${name}`);
    console.log(`\n${application.title}`);
    const world = await openWorld(install(name, application.manifest), application);
    try {
      grades.push(...(await stageIncidents(application, world)));
      if (rounds > 0) await measureCost(application, world, rounds);
    } finally {
      await world.close();
    }
  }
  const count = (grade) => grades.filter((one) => one === grade).length;
  console.log(
    `\n${count('right')} of ${grades.length} right, ${count('vague')} vague, ${count('WRONG')} wrong`,
  );
  process.exit(count('WRONG') === 0 && count('right') >= grades.length * LEAST_RIGHT ? 0 : 1);
}

main();
