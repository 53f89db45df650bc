// The positions come from V8 itself, profiling what tsc and esbuild really write.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const inspector = require('node:inspector/promises');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { collapsed, read, record, scratch } = require('./helpers');

const SOURCE = `interface Options {
  sampled: () => boolean;
}

function renderPage(options: Options): void {
  while (!options.sampled());
}

const loadUser = async (options: Options) => {
  renderPage(options);
};

export function handleRequest(options: Options) {
  loadUser(options);
}
`;
const ORIGINAL = [
  'handleRequest (src/app.ts:13:',
  'loadUser (src/app.ts:9:',
  'renderPage (src/app.ts:5:',
];

function project() {
  const cwd = fs.realpathSync(path.dirname(scratch()));
  for (const folder of ['src', 'dist']) fs.mkdirSync(path.join(cwd, folder));
  fs.writeFileSync(path.join(cwd, 'src/app.ts'), SOURCE);
  return { cwd, script: path.join(cwd, 'dist/app.js') };
}

function bundle(sourcemap) {
  const { cwd, script } = project();
  const entryPoints = [path.join(cwd, 'src/app.ts')];
  esbuild.buildSync({
    entryPoints,
    outfile: script,
    bundle: true,
    minify: true,
    format: 'cjs',
    sourcemap,
  });
  return { cwd, script };
}

/** The script's deepest stack, as the recorder would write it. */
async function stackOf(script) {
  const session = new inspector.Session();
  session.connect();
  const { handleRequest } = require(script);
  let frames = [];
  while (frames.length < 3) {
    await session.post('Profiler.enable');
    await session.post('Profiler.start');
    const until = performance.now() + 10;
    handleRequest({ sampled: () => performance.now() > until });
    const { profile } = await session.post('Profiler.stop');
    frames = profile.nodes
      .map((node) => node.callFrame)
      .filter(({ url }) => url === pathToFileURL(script).href);
  }
  session.disconnect();
  const text = (frame) =>
    `${frame.functionName} (dist/app.js:${frame.lineNumber + 1}:${frame.columnNumber + 1})`;
  return [...new Set(frames.map(text))].join(';');
}

async function mapped(cwd, stack, sourceMaps = true) {
  const { stacks, warnings } = await read(collapsed(record({ cwd, stacks: { [stack]: 5 } })), {
    sourceMaps,
  });
  const frames = Object.keys(stacks)[0].split(';').slice(1);
  return { frames: frames.map((frame) => frame.replace(/\d+\)$/, '')), warnings };
}

test('tsc output gets its original lines', async () => {
  const { cwd, script } = project();
  const compilerOptions = { sourceMap: true, target: 'es2022', module: 'commonjs' };
  const output = require('typescript').transpileModule(SOURCE, {
    fileName: 'app.ts',
    compilerOptions,
  });
  fs.writeFileSync(script, output.outputText);
  fs.writeFileSync(
    `${script}.map`,
    JSON.stringify({ ...JSON.parse(output.sourceMapText), sourceRoot: '../src' }),
  );
  assert.deepEqual(await mapped(cwd, await stackOf(script)), { frames: ORIGINAL, warnings: [] });
});

for (const kind of ['linked', 'inline', 'external']) {
  test(`a minified bundle gets its names back from a map that is ${kind}`, async () => {
    const { cwd, script } = bundle(kind);
    const stack = await stackOf(script);
    assert.doesNotMatch(stack, /renderPage/);
    assert.deepEqual(await mapped(cwd, stack), { frames: ORIGINAL, warnings: [] });
  });
}

test('a folder of maps is enough, far from where the program ran', async () => {
  const { script } = bundle('linked');
  const stack = await stackOf(script);
  fs.rmSync(script);
  assert.deepEqual(await mapped('/srv/gone', stack, path.dirname(script)), {
    frames: ORIGINAL,
    warnings: [],
  });
  await assert.rejects(mapped('/srv/gone', stack, script), /is not a folder/);
});

test('a missing or broken map costs one warning, and the rest resolve', async () => {
  const { cwd, script } = bundle('linked');
  fs.writeFileSync(path.join(cwd, 'plain.js'), 'function f() {}\n');
  fs.writeFileSync(path.join(cwd, 'lost.js'), '//# sourceMappingURL=lost.js.map\n');
  fs.writeFileSync(path.join(cwd, 'broken.js.map'), '{"version":3,');
  const rest = ['f (plain.js:1:1)', 'f (lost.js:1:1)', 'g (lost.js:2:1)', 'f (broken.js:1:1)'];
  const { frames, warnings } = await mapped(cwd, [await stackOf(script), ...rest].join(';'));
  assert.deepEqual(frames, [...ORIGINAL, ...rest.map((frame) => frame.slice(0, -2))]);
  assert.equal(warnings.length, 2);
  assert.equal(warnings[0], 'no usable source map for lost.js: lost.js.map was not found');
  assert.match(warnings[1], /^no usable source map for broken\.js: .*JSON/);
});
