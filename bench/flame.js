// How fast `windowprof flame` writes a page, beside flamegraph.pl, and how fast the page is.
//
//   node bench/flame.js [MEGABYTES]
//
// It needs chromium on PATH, and flamegraph.pl on PATH or in $FLAMEGRAPH_PL.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { readEntries } = require('../lib/tools/reader');
const { findProgram, launchChromium } = require('../test/system/chromium');

const PROJECT = path.join(__dirname, '../');
const CLI = path.join(PROJECT, 'lib/tools/cli/main.js');
const DEBIAN_FLAMEGRAPH = '/usr/share/perl5/Devel/NYTProf/flamegraph.pl';
const RECORDS = 10_000;
const ROUNDS = 3;
const ZOOMS = 30;

let seed = 1;
/** The same numbers in every run, from 0 up to `limit`. */
function random(limit) {
  seed = (seed * 48271) % 2147483647;
  return (seed / 2147483647) * limit;
}

const FUNCTIONS = Array.from({ length: 5000 }, (_, i) => {
  const folder = ['lib', `node_modules/package${i % 40}/lib`, 'node:internal'][i % 3];
  return `function${i} (${folder}/module${i % 300}.js:${(i % 900) + 1}:${(i % 40) + 1})`;
});

/** Distinct stacks that branch off one another, as a program's do. */
function makeStacks(count) {
  const stacks = [FUNCTIONS.slice(0, 8)];
  while (stacks.length < count) {
    const stem = stacks[Math.floor(random(stacks.length))];
    const stack = stem.slice(0, Math.max(4, stem.length - Math.floor(random(3))));
    do stack.push(FUNCTIONS[Math.floor(random(FUNCTIONS.length))]);
    while (random(1) < 0.55);
    stacks.push(stack);
  }
  return stacks.map((stack) => stack.join(';'));
}

/** A few stacks are hot and most are rare. */
const pick = (stacks) => stacks[Math.floor(random(1) ** 4 * stacks.length)];

/** The lines of a made-up window. */
function drawLines(stacks, count) {
  const drawn = new Set(Array.from({ length: count }, () => pick(stacks)));
  return [...drawn].map((stack) => [stack, 10 * Math.ceil(random(1) ** 6 * 20)]);
}

/** Real samples, in time order: those of the TypeScript compiler as it checks this project. */
async function sampleCompiler(folder) {
  const flags = ['--cpu-prof', '--cpu-prof-dir', folder, '--cpu-prof-name', 'tsc.cpuprofile'];
  spawnSync(process.execPath, [...flags, require.resolve('typescript/bin/tsc')], { cwd: PROJECT });
  const samples = [];
  await readEntries([path.join(folder, 'tsc.cpuprofile')], {}, ({ tree, nodes, timeline }) => {
    const stacks = nodes.map((node) => tree.path(node).join(';').replaceAll(PROJECT, ''));
    for (let i = 0; i < timeline.length; i += 2) samples.push(stacks[timeline[i]]);
  });
  return samples;
}

/** The lines of a window of 50 samples, of which the real ones were taken ten times as often. */
function cutWindow(samples) {
  const start = Math.floor(random(samples.length - 500));
  const lines = new Map();
  for (let i = start; i < start + 500; i += 10)
    lines.set(samples[i], (lines.get(samples[i]) ?? 0) + 10);
  return [...lines];
}

function makeRecord(number, lines) {
  const route = number % 20;
  lines.sort((a, b) => b[1] - a[1]);
  const ms = lines.reduce((sum, [, weight]) => sum + weight, 0);
  const header = {
    windowprof: 1,
    id: `bench-${number}`,
    start: new Date(Date.UTC(2026, 0, 1) + number * 5000).toISOString(),
    since: number * 5000,
    ms,
    trigger: 'slow',
    label: `/route/${route}`,
    spent: { js: ms, gc: 0, native: 0, compile: 0, idle: 0, unsampled: 0 },
    http: { method: 'GET', status: 200, lagMs: 0 },
    pid: 1,
    thread: 0,
    host: 'bench',
    cwd: '/srv/app',
    intervalMs: 10,
  };
  const closing = { end: header.id, timeline: lines.flatMap(([, weight], i) => [i, weight]) };
  const body = lines.map(([stack, weight]) => `[${header.label}];${stack} ${weight}\n`).join('');
  return `#${JSON.stringify(header)}\n${body}#${JSON.stringify(closing)}\n`;
}

/** Appends `next(i)` until `isDone(i, bytes)`. */
function writeInput(file, next, isDone) {
  const descriptor = fs.openSync(file, 'w');
  for (let i = 0, bytes = 0; !isDone(i, bytes); i++) bytes += fs.writeSync(descriptor, next(i));
  fs.closeSync(descriptor);
}

/** Seconds that a program takes to write `output`. */
function time(program, args, output) {
  const descriptor = fs.openSync(output, 'w');
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { stdio: ['ignore', descriptor, 'pipe'] });
  const seconds = (performance.now() - start) / 1000;
  fs.closeSync(descriptor);
  if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
  return seconds;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const megabytes = (file) => `${(fs.statSync(file).size / 1e6).toFixed(1)} MB`;
const writePage = (input, page) => time(process.execPath, [CLI, 'flame', input, '-o', '-'], page);

function compareWriters(name, input, folder) {
  const flamegraph = process.env.FLAMEGRAPH_PL ?? findProgram('flamegraph.pl') ?? DEBIAN_FLAMEGRAPH;
  const [page, svg] = [path.join(folder, 'page.html'), path.join(folder, 'graph.svg')];
  const ours = [];
  const theirs = [];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(writePage(input, page));
    theirs.push(time('perl', [flamegraph, input], svg));
  }
  console.log(`${name}, ${megabytes(input)}, median of ${ROUNDS}`);
  console.log(`  windowprof flame  ${median(ours).toFixed(2)} s, ${megabytes(page)}`);
  console.log(`  flamegraph.pl     ${median(theirs).toFixed(2)} s, ${megabytes(svg)}`);
  console.log(`  ratio             ${(median(theirs) / median(ours)).toFixed(1)}x`);
}

/** Runs in the page: milliseconds from an event until the graph's pixels can be read. */
function timeEvent({ type, ...init }) {
  const canvas = document.querySelector('#flame canvas');
  const { left, top, width } = canvas.getBoundingClientRect();
  const place = { clientX: left + init.across * width, clientY: top + init.down };
  const start = performance.now();
  if (type === 'click') {
    for (const each of ['pointerdown', 'pointerup'])
      canvas.dispatchEvent(new PointerEvent(each, { ...place, pointerId: 1 }));
  } else {
    dispatchEvent(new KeyboardEvent(type, init));
  }
  canvas.getContext('2d').getImageData(0, 0, 1, 1);
  return performance.now() - start;
}

async function measurePage(input, folder) {
  const file = path.join(folder, 'records.html');
  writePage(input, file);
  const browser = await launchChromium();
  try {
    const opens = [];
    let page;
    for (let round = 0; round < ROUNDS; round++) {
      await page?.close();
      page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      await page.goto(pathToFileURL(file).href);
      await page.waitForSelector('.problem');
      opens.push(
        await page.evaluate(
          () => new Promise((done) => requestAnimationFrame(() => done(performance.now()))),
        ),
      );
    }
    const press = (key) => page.evaluate(timeEvent, { type: 'keydown', key });
    const toGraph = await press('1');
    const zooms = [];
    while (zooms.length < 2 * ZOOMS) {
      const click = { type: 'click', across: random(1), down: 30 + random(100) };
      const ms = await page.evaluate(timeEvent, click);
      if (page.url().includes('zoom')) zooms.push(ms, await press('0'));
    }
    console.log(`${RECORDS} records, ${megabytes(input)}, as a page of ${megabytes(file)}`);
    console.log(`  open              ${median(opens).toFixed(0)} ms, median of ${ROUNDS}`);
    console.log(`  first flame graph ${toGraph.toFixed(0)} ms`);
    console.log(
      `  zoom in or out    ${median(zooms).toFixed(1)} ms, worst ${Math.max(...zooms).toFixed(1)} ms`,
    );
    for (const [name, key] of Object.entries({
      reverse: 'r',
      'only my code': 'm',
      'choose a record': 'j',
    })) {
      console.log(`  ${name.padEnd(18)}${(await press(key)).toFixed(0)} ms`);
    }
  } finally {
    await browser.close();
  }
}

async function main() {
  const size = Number(process.argv[2] ?? 100) * 1e6;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-bench-'));
  const input = path.join(folder, 'input');
  const stacks = makeStacks(100_000);
  const isFull = (_, bytes) => bytes >= size;
  try {
    const samples = await sampleCompiler(folder);
    writeInput(input, (i) => makeRecord(i, cutWindow(samples)), isFull);
    compareWriters('A log of real stacks, from the TypeScript compiler', input, folder);
    writeInput(input, (i) => makeRecord(i, drawLines(stacks, 40)), isFull);
    compareWriters('A log of made-up stacks, most of them distinct', input, folder);
    writeInput(
      input,
      (i) => `${stacks[i % stacks.length]} ${Math.ceil(random(1) ** 6 * 200)}\n`,
      isFull,
    );
    compareWriters('The made-up stacks as a plain collapsed file', input, folder);
    writeInput(
      input,
      (i) => makeRecord(i, drawLines(stacks, 30)),
      (i) => i === RECORDS,
    );
    await measurePage(input, folder);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

main();
