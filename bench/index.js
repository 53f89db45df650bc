// `npm run bench`: what windowprof costs, beside other profilers. docs/performance.md has the method.

const { execFileSync } = require('node:child_process');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { missingTools, prepare } = require('./harness/prepare');
const { head } = require('./harness/table');

const SECTIONS = [
  'requests',
  'database',
  'promises',
  'compile',
  'save',
  'latency',
  'calls',
  'idle',
  'startup',
  'memory',
  'growth',
];

/** Programs of their own, which time the commands. */
const COMMANDS = ['reader', 'summary', 'flame', 'ship'];
const PROGRAMS = [...COMMANDS, 'soak'];

const USAGE = `usage: npm run bench -- [--rounds N] [SECTION...]
  by default: ${[...SECTIONS, ...COMMANDS].join(' ')}
  when named: soak`;

async function main() {
  const { values, positionals } = parseArgs({
    options: { rounds: { type: 'string', default: '3' }, help: { type: 'boolean' } },
    allowPositionals: true,
  });
  const rounds = Number(values.rounds);
  const names = positionals.length > 0 ? positionals : [...SECTIONS, ...COMMANDS];
  const known = names.every((name) => SECTIONS.includes(name) || PROGRAMS.includes(name));
  if (values.help || !known || !Number.isInteger(rounds) || rounds < 1) {
    console.error(USAGE);
    process.exit(values.help ? 0 : 2);
  }

  const missing = missingTools();
  if (missing.length > 0) {
    console.error(missing.join('\n'));
    process.exit(1);
  }
  prepare();
  const machine = `${os.availableParallelism()} × ${os.cpus()[0].model}, Linux ${os.release()}`;
  console.log(`Node ${process.version}, ${machine}, ${rounds} rounds`);
  head();
  for (const name of names) {
    if (SECTIONS.includes(name)) await require(`./sections/${name}`)(rounds);
    else execFileSync(process.execPath, [path.join(__dirname, name)], { stdio: 'inherit' });
  }
}

main();
