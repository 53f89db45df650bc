// How fast `windowprof top` reads, and in how much memory, start-up included.
//
//   node bench/reader.js [MB...]     default: 100 1000

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const MAIN = path.join(__dirname, '../lib/tools/cli/main.js');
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

/** Each input's text, from a block's stacks and number. */
const INPUTS = {
  log: (stacks, id) => block(stacks, id, true),
  collapsed: (stacks, id) => block(stacks, id, false),
  'log from Kubernetes': (stacks, id) =>
    block(stacks, id, true).replace(/^(?=.)/gm, `${new Date(id).toISOString()} stdout F `),
};

/** Runs Node, and returns what it printed with its time and memory. */
function timed(...args) {
  const before = performance.now();
  const run = spawnSync(process.execPath, ['--import', PRINT_PEAK, ...args], { encoding: 'utf8' });
  const seconds = Number(((performance.now() - before) / 1000).toFixed(2));
  return { ...run, seconds, peakMb: Math.round(Number(run.stderr) / 1024) };
}

/** The reader alone, as `list` and `summary` use it, on records that share no label and no stack. */
function measureStream(file, records) {
  const fd = fs.openSync(file, 'w');
  for (let id = 0; id < records; id++) {
    const header = {
      windowprof: 1,
      id: `bench-${id}`,
      start: new Date(id).toISOString(),
      ms: 9,
      trigger: 'slow',
    };
    const stack = `[GET /users/${id}];handle (app.js:1:1);function${id} (view.js:2:2)`;
    fs.writeSync(
      fd,
      `#${JSON.stringify(header)}\n${stack} 9\n#{"end":"${header.id}","timeline":[0,9]}\n`,
    );
  }
  fs.closeSync(fd);
  const script = `require(process.argv[1]).readEntries([process.argv[2]], { recordsOnly: true }, () => {})
    .then(({ passed }) => console.log(String(passed)))`;
  const { stdout, stderr, seconds, peakMb } = timed(
    '-e',
    script,
    require.resolve('../lib/tools/reader'),
    file,
  );
  if (Number(stdout) !== records) throw new Error(`the count is wrong: ${stdout}${stderr}`);
  return { 'records streamed': records, seconds, 'peak MB': peakMb };
}

function measure(file, megabytes, distinct, input) {
  const stacks = makeStacks(distinct);
  const fd = fs.openSync(file, 'w');
  let bytes = 0;
  let blocks = 0;
  while (bytes < megabytes * 1e6) bytes += fs.writeSync(fd, INPUTS[input](stacks, blocks++));
  fs.fsyncSync(fd);
  fs.closeSync(fd);

  const { stdout, stderr, seconds, peakMb } = timed(MAIN, 'top', file);
  if (Number.parseInt(stdout, 10) !== blocks * STACKS_PER_RECORD * 10) {
    throw new Error(`the total is wrong: ${stdout}${stderr}`);
  }
  return {
    input,
    MB: megabytes,
    'drawn from stacks': distinct,
    seconds,
    'MB/s': Math.round(bytes / 1e6 / seconds),
    'peak MB': peakMb,
  };
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000];
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));
try {
  const file = path.join(folder, 'input');
  console.table(
    sizes.flatMap((megabytes) => [
      measure(file, megabytes, 10_000, 'log'),
      measure(file, megabytes, 10_000, 'collapsed'),
      measure(file, megabytes, 200_000, 'log'),
      measure(file, megabytes, 10_000, 'log from Kubernetes'),
    ]),
  );
  console.table([measureStream(file, 1_000_000)]);
} finally {
  fs.rmSync(folder, { recursive: true });
}
