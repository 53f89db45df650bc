// How long the commands that read records take on a fleet's night, and their peak memory.
//
//   node bench/summary.js [RECORDS]     default: 200000

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { PRINT_PEAK, REQUESTS_PER_RECORD, writeLog } = require('./workloads/night');

const MAIN = path.join(__dirname, '../lib/tools/cli/main.js');

const lines = (output) => output.toString().trimEnd().split('\n');
const requestsIn = (output) =>
  lines(output).reduce((total, line) => total + JSON.parse(line).requests, 0) / REQUESTS_PER_RECORD;

/** Each with the way to tell from its output how many records it read. */
const COMMANDS = {
  'summary --json': requestsIn,
  'list --by label --json': requestsIn,
  list: (output) => lines(output).length - 1,
};

function measure(command, file, records) {
  const args = ['--import', PRINT_PEAK, MAIN, ...command.split(' '), file];
  const before = performance.now();
  // A child's peak starts from its parent's size, so a shell stands between the two.
  const shell = ['-c', '"$@"; exit', 'sh', process.execPath, ...args];
  const { stdout, stderr } = spawnSync('sh', shell, { maxBuffer: 2 ** 30 });
  const seconds = (performance.now() - before) / 1000;
  const read = COMMANDS[command](stdout);
  if (read !== records) throw new Error(`${command} counted ${read} records: ${stderr}`);
  return {
    command,
    records,
    'log MB': Math.round(fs.statSync(file).size / 1e6),
    seconds: Number(seconds.toFixed(1)),
    'peak MB': Math.round((Number(stderr) * 1024) / 1e6),
  };
}

const records = Number(process.argv[2] ?? 200_000);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));
try {
  const file = path.join(folder, 'night.log');
  writeLog(file, records);
  console.table(Object.keys(COMMANDS).map((command) => measure(command, file, records)));
} finally {
  fs.rmSync(folder, { recursive: true });
}
