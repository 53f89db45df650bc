// Hot lines and tiers, against what V8 itself says and time that the test measured.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { explain } = require('../..');
const { cli } = require('../reader/helpers');
const { assertNear, launch, newFolder, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const PRICE = `const { spin } = require('./node_modules/dep');
exports.price = function price(rounds) {
  let x = 0;
  const times = [performance.now()];
  for (let i = 0; i < rounds; i++) x = (x * 31 + i) % 1000003;
  times.push(performance.now());
  for (let i = 0; i < 4 * rounds; i++) x = (x * 31 + i) % 1000003;
  times.push(performance.now());
  spin(150);
  return { x, first: times[1] - times[0], second: times[2] - times[1] };
};
exports.either = function either(isFirst, end, x = 0) {
  while (isFirst && Date.now() < end) for (let i = 0; i < 1e5; i++) x = (x * 31 + i) % 1000003;
  while (Date.now() < end) for (let i = 0; i < 1e5; i++) x = (x * 31 + i) % 1000003;
  return x;
};`;

function project() {
  const dir = newFolder();
  fs.mkdirSync(path.join(dir, 'node_modules'));
  fs.writeFileSync(path.join(dir, 'price.js'), PRICE);
  fs.writeFileSync(
    path.join(dir, 'node_modules/dep.js'),
    'exports.spin = function spin(ms) { for (const end = Date.now() + ms; Date.now() < end; ) for (let i = 0; i < 1e4; i++); };',
  );
  return dir;
}

const captured = (fn, options) => scenario(fn, { dir: project(), ...options });

/** The time of each line or tier of one function. */
function sums(record, key, name) {
  const found = {};
  for (const [stack, value, ms] of record[key] ?? []) {
    if (record.stacks[stack].frames.some((frame) => frame.startsWith(`${name} `)))
      found[value] = (found[value] ?? 0) + ms;
  }
  return found;
}

test('each line has its own time, and a call into a package is at the line of the call', async () => {
  const { result } = await captured(async ({ wp }) => {
    const { price } = require(`${process.cwd()}/price.js`);
    wp.start({ file: false });
    const since = performance.now();
    return { ...price(2e7), record: await wp.capture({ since }) };
  });
  const { record, first, second } = result;
  const lines = sums(record, 'lines', 'price');
  const slack = 40 + record.spent.unsampled;
  assertNear(lines[5], first, slack + first / 5, 'the first loop');
  assertNear(lines[7], second, slack + second / 5, 'the second loop');
  assertNear(lines[9], 150, slack, 'the call');
  onWeight(() => assert.match(explain(record).text, /in price, price\.js:7/));
  assert.equal(explain(record).culprit, 'price, price.js:2');
});

test("a request never gets a line that only its neighbour's time was at", async () => {
  const { result } = await captured(async ({ wp, sleep }) => {
    const { either } = require(`${process.cwd()}/price.js`);
    const records = [];
    wp.on('record', (record) => records.push(record));
    wp.start({ file: false, attribute: true, slowMs: 50, stallMs: false });
    for (const isFirst of [true, false, true, false]) {
      wp.track(isFirst ? 'first' : 'second', () =>
        either(isFirst, Date.now() + (isFirst ? 90 : 200)),
      );
      await sleep(5);
    }
    await wp.stop();
    return records;
  });
  assert.equal(result.length, 4);
  for (const record of result) {
    const wrong = sums(record, 'lines', 'either')[record.label === 'first' ? 14 : 13] ?? 0;
    onWeight(() => assert.ok(wrong <= 25, JSON.stringify(record.lines)));
  }
});

test('lines go through a source map', async () => {
  const dir = project();
  fs.writeFileSync(path.join(dir, 'source.js'), `// One.\n// Two.\n\n\n${PRICE}`);
  const options = {
    absWorkingDir: dir,
    entryPoints: ['source.js'],
    outfile: 'price.js',
    sourcemap: true,
  };
  require('esbuild').buildSync(options);
  await scenario(
    ({ wp }) => {
      wp.start({ stallMs: false, slowMs: 1 });
      wp.track('job', () => require(`${process.cwd()}/price.js`).price(4e7));
    },
    { dir },
  );
  const { stdout } = cli(['top', '--lines', 'price', '--source-maps'], { cwd: dir });
  onWeight(() =>
    assert.match(stdout, /^price \(source\.js:6.*\n.*\n *\d+ +\S+ +11 +for \(let i = 0; i < 4/),
  );
});

// Node 22 runs a copy of the interpreter that GetEmbeddedCodeRange() does not cover, and a sample
// there has no tier.
const ONE_INTERPRETER = process.version.startsWith('v22.') ? ['--no-short-builtin-calls'] : [];

// The bits of %GetOptimizationStatus move between versions, and these read the same state.
for (const [tier, flags, prepare] of [
  [
    'optimized',
    [],
    '%PrepareFunctionForOptimization(f); f(9); f(9); %OptimizeFunctionOnNextCall(f); f(9); %ActiveTierIsTurbofan(f)',
  ],
  [
    'baseline',
    ['--sparkplug', '--no-opt', '--no-maglev'],
    'f(9); %CompileBaseline(f); %ActiveTierIsSparkplug(f)',
  ],
  ['interpreted', ['--no-sparkplug', '--no-opt', '--no-maglev'], 'f(9); %ActiveTierIsIgnition(f)'],
  ['interpreted', ['--jitless'], 'f(9); %ActiveTierIsIgnition(f)'],
]) {
  test(`a function is ${tier} where V8 says so, with ${flags.join(' ') || 'no flags'}`, async () => {
    const { result } = await launch(
      async ({ wp }, prepare) => {
        const { runInThisContext } = require('node:vm');
        wp.start({ file: false });
        const f = runInThisContext(
          'globalThis.f = function f(n, x = 0) { for (let i = 0; i < n; i++) x = (x + i) & 1023; return x; }',
          'f.js',
        );
        const agreed = runInThisContext(prepare);
        const since = performance.now();
        while (performance.now() - since < 300) f(1e5);
        return { agreed, record: await wp.capture({ since }) };
      },
      { data: prepare, flags: ['--allow-natives-syntax', ...ONE_INTERPRETER, ...flags] },
    ).ended; // Some versions warn of --jitless.
    assert.equal(result.agreed, true);
    const tiers = sums(result.record, 'tiers', 'f');
    assert.deepEqual(Object.keys(tiers), [tier]);
    // V8 gives the time in a builtin that has no frame to the caller's caller.
    const own = result.record.stacks
      .filter(({ frames }) => frames.at(-1).startsWith('f '))
      .reduce((sum, { ms }) => sum + ms, 0);
    assertNear(tiers[tier], own, 15 + own / 5);
  });
}

test('forking from a large heap is the call to spawn', async () => {
  const { result } = await captured(async ({ wp }) => {
    const { spawn } = require('node:child_process');
    globalThis.kept = Array.from({ length: 60 }, () => new Array(1e6).fill(0.5));
    wp.start({ file: false, intervalMs: 1 });
    const since = performance.now();
    for (let i = 0; i < 10; i++) spawn(process.execPath, ['--version'], { stdio: 'ignore' });
    return wp.capture({ since });
  });
  const inSpawn = result.stacks
    .filter(({ frames }) => frames.at(-1) === 'spawn')
    .reduce((sum, { ms }) => sum + ms, 0);
  onWeight(() =>
    assert.ok(
      inSpawn >= result.ms * 0.7,
      `${inSpawn} of ${result.ms}: ${JSON.stringify(result.spent)}`,
    ),
  );
});
