// How long the commands that read records take on a fleet's night, and their peak memory.
//
//   node bench/summary.js [RECORDS]     default: 1000000

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const MAIN = path.join(__dirname, '../lib/tools/cli/main.js');
const PRINT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
const START = Date.parse('2026-12-25T22:00:00Z');
const RUNS = 200;
const ROUTES = 50;
const FUNCTIONS = 7;
/** Each record has its own request and one that was rate-limited, or that only the totals tell of. */
const REQUESTS_PER_RECORD = 2;

/** @param {number} i @param {boolean} withFolded */
function record(i, withFolded) {
  const run = i % RUNS;
  const number = Math.floor(i / RUNS) + 1;
  const route = number % ROUTES;
  const label = `GET /route${route}/:id`;
  const id = `run${run}x-${number}`;
  const slow = REQUESTS_PER_RECORD * Math.ceil(number / ROUTES);
  const ms = 500 + (i % 499);
  const like = `run${run}x-${number > ROUTES ? number - ROUTES : number}`;
  const header = {
    windowprof: 1,
    id,
    start: new Date(START + i * 30).toISOString(),
    ms,
    trigger: 'slow',
    label,
    tags: { release: `1.${run % 2}`, user: `user-${i}` },
    spent: { js: ms - 20, gc: 0, native: 0, compile: 0, idle: 20, unsampled: 0 },
    http: { method: 'GET', status: 200, traceId: i.toString(16).padStart(32, '0'), lagMs: 0 },
    pid: 1000 + run,
    host: `web-${run}`,
    route: { requests: slow * 100, slow, slowMs: slow * 750, typicalMs: 20 },
    folded: withFolded ? [{ label, requests: 1, ms: 750, relation: 'limit', like }] : undefined,
  };
  const work = `work${i % FUNCTIONS} (lib/route${route}.js:${10 + (i % FUNCTIONS)}:3)`;
  const stacks = `[${label}];handle (lib/app.js:12:16);${work} ${ms - 20}\n[${label}];(idle) 20\n`;
  const comment = (value) => `#${JSON.stringify(value).replaceAll(' ', '\\u0020')}\n`;
  return comment(header) + stacks + comment({ end: id, timeline: [0, ms - 20, 1, 20] });
}

function writeLog(file, records, withFolded) {
  const fd = fs.openSync(file, 'w');
  for (let from = 0; from < records; from += 1000) {
    const length = Math.min(1000, records - from);
    fs.writeSync(fd, Array.from({ length }, (_, i) => record(from + i, withFolded)).join(''));
  }
  fs.closeSync(fd);
}

const lines = (output) => output.toString().trimEnd().split('\n');
const requestsIn = (output) =>
  lines(output).reduce((total, line) => total + JSON.parse(line).requests, 0) / REQUESTS_PER_RECORD;

/** Each with the way to tell from its output how many records it read. */
const COMMANDS = {
  'summary --json': requestsIn,
  'list --by label --json': requestsIn,
  list: (output) => lines(output).length - 1,
};

function measure(command, file, records, counts) {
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
    'counts from': counts,
    records,
    'log MB': Math.round(fs.statSync(file).size / 1e6),
    seconds: Number(seconds.toFixed(1)),
    'peak MB': Math.round((Number(stderr) * 1024) / 1e6),
  };
}

const records = Number(process.argv[2] ?? 1_000_000);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));
try {
  const file = path.join(folder, 'night.log');
  writeLog(file, records, false);
  const rows = [measure('summary --json', file, records, 'route')];
  writeLog(file, records, true);
  for (const command of Object.keys(COMMANDS)) rows.push(measure(command, file, records, 'folded'));
  console.table(rows);
} finally {
  fs.rmSync(folder, { recursive: true });
}
