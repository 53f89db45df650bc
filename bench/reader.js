// How fast `windowprof top` reads, and in how much memory, start-up included.
//
//   node bench/reader.js [MB...]     default: 100 1000

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const MAIN = path.join(__dirname, '../lib/cli/main.js');
const PRINT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
const STACKS_PER_RECORD = 40;

let seed = 1;
function randomBelow(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

/** Stacks of 10 to 40 frames. Each leaves an earlier one near its leaf, as real call trees do. */
function makeStacks(count) {
  const frames = Array.from(
    { length: 5000 },
    (_, i) => `function${i} (node_modules/package${i % 90}/lib/file${i % 700}.js:${i % 400}:17)`,
  );
  const stacks = [[]];
  while (stacks.length <= count) {
    const earlier = stacks[randomBelow(stacks.length)];
    const stack = earlier.slice(0, Math.max(0, Math.min(earlier.length, 38) - randomBelow(4)));
    do stack.push(frames[randomBelow(frames.length)]);
    while (stack.length < 10 || (stack.length < 40 && randomBelow(3) > 0));
    stacks.push(stack);
  }
  return stacks.slice(1);
}

/** One record's text. Without `asRecord`, only its stack lines. */
function block(stacks, id, asRecord) {
  const lines = Array.from(
    { length: STACKS_PER_RECORD },
    () => `[GET /users/:id];${stacks[randomBelow(stacks.length)].join(';')} 10\n`,
  );
  if (!asRecord) return lines.join('');
  const ms = STACKS_PER_RECORD * 10;
  const spent = { js: ms, gc: 0, native: 0, compile: 0, idle: 0, unsampled: 0 };
  const start = new Date(id * 1000).toISOString();
  const header = { windowprof: 1, id: `bench-${id}`, start, ms, trigger: 'slow', spent };
  const closing = { end: header.id, timeline: lines.flatMap((_, i) => [i, 10]) };
  return `#${JSON.stringify(header)}\n${lines.join('')}#${JSON.stringify(closing)}\n`;
}

function measure(file, megabytes, distinct, asRecords) {
  const stacks = makeStacks(distinct);
  const fd = fs.openSync(file, 'w');
  let bytes = 0;
  let blocks = 0;
  while (bytes < megabytes * 1e6) bytes += fs.writeSync(fd, block(stacks, blocks++, asRecords));
  fs.fsyncSync(fd);
  fs.closeSync(fd);

  const before = performance.now();
  const args = ['--import', PRINT_PEAK, MAIN, 'top', file];
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  const seconds = (performance.now() - before) / 1000;
  if (Number.parseInt(stdout, 10) !== blocks * STACKS_PER_RECORD * 10) {
    throw new Error(`the total is wrong: ${stdout}${stderr}`);
  }
  return {
    input: asRecords ? 'log' : 'collapsed',
    MB: megabytes,
    'drawn from stacks': distinct,
    seconds: Number(seconds.toFixed(2)),
    'MB/s': Math.round(bytes / 1e6 / seconds),
    'peak MB': Math.round(Number(stderr) / 1024),
  };
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000];
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));
try {
  const file = path.join(folder, 'input');
  console.table(
    sizes.flatMap((megabytes) => [
      measure(file, megabytes, 10_000, true),
      measure(file, megabytes, 10_000, false),
      measure(file, megabytes, 200_000, true),
    ]),
  );
} finally {
  fs.rmSync(folder, { recursive: true });
}
