// How fast `ship --otlp` empties a backlog, and whether its memory follows the backlog's length.

const { execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');
const { startReceiver } = require('../test/ship/receiver');
const { heading, row } = require('./harness/table');
const { PRINT_PEAK, REQUESTS_PER_RECORD, writeLog } = require('./workloads/night');

const MAIN = path.join(__dirname, '../lib/tools/cli/main.js');

async function ship(folder, records) {
  const file = path.join(folder, `${records}.log`);
  writeLog(file, records);
  const receiver = await startReceiver();
  const before = performance.now();
  // A child's peak starts from its parent's size, so a shell stands between the two.
  const command = [
    process.execPath,
    '--import',
    PRINT_PEAK,
    MAIN,
    'ship',
    file,
    '--otlp',
    receiver.url,
  ];
  const { stderr } = await promisify(execFile)('sh', ['-c', '"$@"; exit', 'sh', ...command]);
  const seconds = (performance.now() - before) / 1000;
  receiver.stop();
  const counts = Object.entries(receiver.totals).filter(([key]) => key.includes('slow_requests'));
  const requests = counts.reduce((sum, [, count]) => sum + count, 0);
  if (requests !== records * REQUESTS_PER_RECORD)
    throw new Error(`${requests} requests arrived: ${stderr}`);
  return { perSecond: records / seconds, mb: Number(stderr.trim().split('\n').at(-1)) / 1000 };
}

async function main() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));
  try {
    heading('ship --otlp');
    const [short, long] = [await ship(folder, 40_000), await ship(folder, 160_000)];
    row('records a second', [long.perSecond], '', { atLeast: 1000 });
    row('peak memory, with 160,000 records', [long.mb], 'MB');
    row('over that with 40,000', [long.mb / short.mb], '×', { atMost: 1.25 });
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

main();
