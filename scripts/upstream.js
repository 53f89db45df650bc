// Runs a library's own tests without the recorder and with it, and compares what passed and failed.
//
//   node scripts/upstream.js ../express -- npx mocha --require test/support/env --reporter tap test
//
// The command must print TAP. The checkout must be ready to run it, with any server that it needs.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const [checkout, dashes, command, ...args] = process.argv.slice(2);
if (dashes !== '--' || !command) {
  console.error('usage: node scripts/upstream.js CHECKOUT -- COMMAND...');
  process.exit(2);
}

/** Each result, with how often it came. @param {NodeJS.ProcessEnv} env */
function results(env) {
  const { stdout, error } = spawnSync(command, args, {
    cwd: checkout,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  if (error) throw error;
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const [, outcome, name] of stdout.matchAll(
    /^\s*(ok|not ok)\b[ \d-]*(.*?)(?: # time=.*)?$/gm,
  )) {
    // Ports and times differ from run to run.
    const key = `${outcome} ${name.replace(/\d{4,}/g, 'N')}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

const logs = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-upstream-'));
const without = results({});
const recorded = results({
  NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(require.resolve('../lib/register'))}`,
  WINDOWPROF_FILE: path.join(logs, '%p.log'),
  WINDOWPROF_SLOW_MS: '20',
});
const processes = fs.readdirSync(logs).length;
fs.rmSync(logs, { recursive: true });

const differing = [...new Set([...without.keys(), ...recorded.keys()])].filter(
  (key) => without.get(key) !== recorded.get(key),
);
for (const key of differing)
  console.log(`${without.get(key) ?? 0} without, ${recorded.get(key) ?? 0} with: ${key}`);
const total = (/** @type {string} */ outcome) =>
  [...without].reduce((sum, [key, count]) => sum + (key.startsWith(outcome) ? count : 0), 0);
console.log(
  `${total('ok')} pass and ${total('not ok')} fail without the recorder. With it, in ${processes} processes, ${differing.length} results differ.`,
);
process.exitCode = differing.length > 0 || without.size === 0 || processes === 0 ? 1 : 0;
