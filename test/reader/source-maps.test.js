// The positions come from V8 itself, profiling what tsc and esbuild really write.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const inspector = require('node:inspector/promises');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { sourceMapper } = require('../../lib/tools/reader/source-maps');
const { collapsed, entriesOf, read, record, scratch } = require('./helpers');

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

function put(cwd, file, text) {
  fs.mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true });
  fs.writeFileSync(path.join(cwd, file), text);
}

/** A map that puts all of its script's first line at line 5 of one source. */
const mapTo = (source, more) =>
  JSON.stringify({ version: 3, sources: [source], names: [], mappings: 'AAIA', ...more });

test('a source is spelled as the log would, and stays with its owner', async () => {
  const { cwd } = project();
  const APP = 'dist/app.js';
  const ORM = '../node_modules/@db/orm/driver/run.js';
  const NEXT = 'webpack:///./node_modules/next/dist/a.js';
  const cases = [
    [APP, '../src/%28shop%29/%5Bid%5D/caf%C3%A9.ts', 'src/(shop)/[id]/café.ts'],
    [APP, '../src/100%.ts', 'src/100%.ts'],
    [APP, '..\\src\\a.ts', 'src/a.ts'],
    [APP, 'a.ts', 'src/a.ts', { sourceRoot: '../src' }],
    [APP, 'a;b\x1b.ts', 'dist/a,b\ufffd.ts'],
    [APP, pathToFileURL(path.join(cwd, 'src/a b.ts')).href, 'src/a b.ts'],
    [APP, `../../${path.basename(cwd)}/src/a.ts`, 'src/a.ts'],
    [APP, '/build/a.ts', '/build/a.ts'],
    [APP, 'webpack://@acme/shop/./src/a.ts', 'src/a.ts'],
    [APP, 'webpack://shop/../shared/a.vue?1f2e', '../shared/a.vue'],
    [APP, 'turbopack:///[project]/src/a.ts', 'src/a.ts'],
    [APP, 'webpack://shop/./node_modules/pg/a.js', 'node_modules/pg/a.js', { ignoreList: [0] }],
    [APP, 'webpack:///webpack/bootstrap', 'node_modules/(bundled)/webpack/bootstrap'],
    [APP, '../vendor/a.ts', 'node_modules/(bundled)/vendor/a.ts', { ignoreList: [0] }],
    [APP, 'webpack:///../src/lib/a.ts', '../src/lib/a.ts'],
    [APP, '', 'node_modules/next/src/lib/a.ts', { sources: ['webpack:///../src/lib/a.ts', NEXT] }],
    [ORM, '../src/run.ts', '../node_modules/@db/orm/src/run.ts'],
    [ORM, '../../src/driver/run.ts', '../node_modules/@db/orm/src/driver/run.ts'],
    [ORM, 'webpack://orm/./src/run.ts', '../node_modules/@db/orm/src/run.ts'],
    [ORM, 'file:///home/ci/run.ts', '../node_modules/@db/orm/home/ci/run.ts'],
  ];
  for (const [script, source, expected, more] of cases) {
    put(cwd, `${script}.map`, mapTo(source, more));
    const { frames } = await mapped(cwd, `f (${script}:1:11)`);
    assert.deepEqual(frames, [`f (${expected}:5:`]);
  }
});

test('the comment that names a map is found as tools write it', async () => {
  const { cwd } = project();
  put(cwd, 'maps/a b.map', `\ufeff${mapTo('../src/a.ts')}`);
  const [comment, url] = ['# sourceMappingURL=', '../maps/a%20b.map'];
  for (const ending of [
    `//${comment}${url}`,
    `\r\n/*${comment}${url}?v=2 */\r\n//# debugId=1\r\n`,
    `\n//${comment}${pathToFileURL(path.join(cwd, 'maps/a b.map'))}\n`,
    `\n//${comment}${url}\nconst text = '//${comment}other.map';`,
    `//${comment}data:application/json,${encodeURIComponent(mapTo('../src/a.ts'))}`,
  ]) {
    put(cwd, 'dist/app.js', `function f(){}${ending}`);
    const result = await mapped(cwd, 'f (dist/app.js:1:11)');
    assert.deepEqual(result, { frames: ['f (src/a.ts:5:'], warnings: [] }, ending);
  }
});

const ORDERS = `export class OrderBook {
  constructor(size: number) {
    if (size < 0) throw new RangeError();
  }
}
export class SmallBook extends OrderBook {}
export async function listOrders(query: () => Promise<void>, isRetry: boolean) {
  if (isRetry) throw new TypeError();
  await query();
}
`;

/** Minifies ORDERS. `frameAt` gives the frame that a pattern finds: a name, then the place. */
function minifiedOrders(options) {
  const { cwd, script } = project();
  put(cwd, 'src/app.ts', ORDERS);
  const entryPoints = [path.join(cwd, 'src/app.ts')];
  const flags = { bundle: true, minify: true, sourcemap: true, format: 'esm' };
  esbuild.buildSync({ entryPoints, outfile: script, ...flags, ...options });
  const code = fs.readFileSync(script, 'utf8');
  function frameAt(pattern) {
    const { 0: whole, 1: name, index } = pattern.exec(code);
    return `${name} (dist/app.js:1:${index + whole.length + 1})`;
  }
  return { cwd, script, frameAt };
}

test('a constructor gets the name of its class, from the script or from the source', async () => {
  const written = /(\w+)=class\{constructor/;
  const bare = minifiedOrders({ sourcesContent: false });
  const stack = [written, /(\w+)=(?=class extends)/].map(bare.frameAt).join(';');
  assert.deepEqual((await mapped(bare.cwd, stack)).frames, [
    'OrderBook (src/app.ts:2:',
    'SmallBook (src/app.ts:6:',
  ]);
  const { cwd, script, frameAt } = minifiedOrders();
  fs.rmSync(script);
  assert.deepEqual((await mapped(cwd, frameAt(written))).frames, ['OrderBook (src/app.ts:2:']);
});

test('waiting stacks and the frames of a header are mapped', async () => {
  const { cwd, script, frameAt } = minifiedOrders();
  const definition = frameAt(/async function (\w+)/);
  const log = collapsed(
    record({
      cwd,
      stacks: { [`[waiting];${definition};[postgres db:5432 SELECT orders];(idle)`]: 790 },
      awaits: [
        { site: frameAt(/async function (\w+).*(?=await )/), count: 1, ms: 780 },
        { what: 'timer', count: 1, ms: 10 },
      ],
      error: { name: 'TypeError', frame: frameAt(/async function (\w+).*throw /) },
      deopts: [{ frame: definition, reason: 'wrong map', count: 1 }],
    }),
  );
  const [{ header, tree, nodes }] = await entriesOf(log, { sourceMaps: true });
  assert.deepEqual(tree.path(nodes[0]).slice(1), [
    '[waiting]',
    'listOrders (src/app.ts:7:23)',
    '[postgres db:5432 SELECT orders]',
    '(idle)',
  ]);
  assert.deepEqual(header.awaits, [
    { site: 'listOrders (src/app.ts:9:3)', count: 1, ms: 780 },
    { what: 'timer', count: 1, ms: 10 },
  ]);
  assert.deepEqual(header.error, { name: 'TypeError', frame: 'listOrders (src/app.ts:8:22)' });
  assert.equal(header.deopts[0].frame, 'listOrders (src/app.ts:7:23)');

  fs.rmSync(script);
  const [withoutScript] = await entriesOf(log, { sourceMaps: true });
  assert.deepEqual(withoutScript.header.awaits, header.awaits);
});

test('a waiting function, whose frame is at its first word, gets its name back', async () => {
  const { cwd, frameAt } = minifiedOrders();
  const definition = frameAt(/(?=async function (\w+))/);
  const site = frameAt(/async function (\w+).*(?=await )/);
  const stacks = { [`[waiting];${definition};(idle)`]: 700 };
  const log = collapsed(record({ cwd, stacks, awaits: [{ site, count: 1, ms: 700 }] }));
  const [{ header }] = await entriesOf(log, { sourceMaps: true });
  assert.equal(header.awaits[0].site, 'listOrders (src/app.ts:9:3)');
});

test('a reader that keeps running takes up the maps of a new build', async (t) => {
  const { cwd } = project();
  const [entry] = await entriesOf(collapsed(record({ cwd, stacks: { 'f (a.js:1:1)': 5 } })));
  t.mock.timers.enable({ apis: ['Date'] });
  const map = sourceMapper(true, assert.fail);
  for (const [build, source] of ['old.ts', 'new.ts'].entries()) {
    put(cwd, 'a.js.map', mapTo(source));
    fs.utimesSync(path.join(cwd, 'a.js.map'), build, build);
    t.mock.timers.tick(5000);
    const { tree, nodes } = map(entry);
    assert.equal(tree.path(nodes[0])[1], `f (${source}:5:1)`);
  }
});

async function adviceOn(cwd, stack, sourceMaps) {
  const warnings = [];
  const map = sourceMapper(sourceMaps, (message) => warnings.push(message));
  const one = () => record({ cwd, stacks: { [stack]: 5 } });
  for (const entry of await entriesOf(collapsed(one(), one()))) map(entry);
  return warnings;
}

test('without the flag, maps that lie beside the code are mentioned once', async () => {
  const { cwd } = project();
  for (const file of ['a.js', 'b.js', 'node_modules/x/i.js'])
    put(cwd, `${file}.map`, mapTo('a.ts'));
  const stack = 'f (node_modules/x/i.js:1:1);f (gone.js:1:1);f (a.js:1:1);f (b.js:1:1)';
  const warnings = await adviceOn(cwd, stack, false);
  assert.deepEqual(warnings, ['a.js has a source map: add --source-maps to see the original code']);
});

test("lines that a loader made are not passed off as the source's", async () => {
  const { cwd } = project();
  const inPlace = '(anonymous) (src/app.ts:1:1);renderPage (src/app.ts:5:20);f (src/app.ts:9:18)';
  for (const flag of [true, false]) {
    assert.deepEqual(await adviceOn(cwd, inPlace, flag), []);
    const warnings = await adviceOn(cwd, 'f (src/app.ts:2:90);g (src/app.ts:2:120)', flag);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /^the lines of src\/app\.ts are not the source's/);
  }
  const elsewhere = await adviceOn('/srv/gone', 'f (src/app.ts:40:9);g (src/b.ts:2:935)', false);
  assert.match(elsewhere.join(), /^the lines of src\/b\.ts/);
});
