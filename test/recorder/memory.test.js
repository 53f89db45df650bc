// A heap that fills leaves a record, and the process or the worker dies as it would have.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { explain } = require('../..');
const { weight } = require('../support/log');
const { launch, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const MB = 1024 * 1024;
const SMALL_HEAP = ['--max-old-space-size=32', '--max-semi-space-size=1'];
const unix = { skip: process.platform === 'win32' };

const bothWays = (fn, options) =>
  Promise.all(['', '1'].map((PROFILED) => launch(fn, { ...options, env: { PROFILED } }).ended));
const memoryRecords = ({ records }) => records.filter(({ trigger }) => trigger === 'memory');

async function fillHeap({ wp, serve, request, spin }) {
  if (process.env.PROFILED) wp.start({ stallMs: false });
  const port = await serve(function buildExport() {
    spin(60);
    for (global.all = []; ; ) global.all.push(new Array(1000).fill(0));
  });
  await request(port, 'GET /export');
}

test('running out of memory is logged with its function and its request', unix, async () => {
  const [plain, profiled] = await bothWays(fillHeap, { flags: SMALL_HEAP });
  for (const { signal, stderr } of [plain, profiled]) {
    assert.equal(signal, 'SIGABRT');
    assert.match(stderr, /FATAL ERROR: .* JavaScript heap out of memory/);
  }
  const [record, ...more] = profiled.records;
  assert.deepEqual(
    [record.trigger, record.fatal, record.inFlight[0].label, record.memory.oldLimit, more],
    ['memory', true, 'GET /export', 32 * MB, []],
  );
  onWeight(() => assert.ok(weight(record, 'buildExport') > 0));
  assert.match(explain(record).text, /^the process ran out of memory at .* of 32 MB.*GET \/export/);
});

test('a worker that runs out of memory is logged, and its parent gets the error', async () => {
  const { result, records } = await scenario(async ({ worker, once }) => {
    const resourceLimits = { maxOldGenerationSizeMb: 24, maxYoungGenerationSizeMb: 3 };
    const fill = ({ wp }) => {
      wp.start({ stallMs: false });
      wp.track('import', () => {
        for (global.all = []; ; ) global.all.push({ at: global.all.length, more: [1, 2, 3, 4] });
      });
    };
    const [error] = await once(worker(fill, null, { resourceLimits }), 'error');
    return error.code;
  });
  const [record, ...more] = records;
  assert.deepEqual(
    [result, record.trigger, record.fatal, record.inFlight[0].label, more],
    ['ERR_WORKER_OUT_OF_MEMORY', 'memory', true, 'import', []],
  );
  assert.match(explain(record).text, /^worker 1 ran out of memory at .* of 24 MB/);
});

test('a snapshot near the limit is still taken', unix, async () => {
  const flags = ['--max-old-space-size=16', '--max-semi-space-size=1'];
  const run = await launch(fillHeap, {
    flags: [...flags, '--heapsnapshot-near-heap-limit=1'],
    env: { PROFILED: '1' },
  }).ended;
  const snapshots = fs.readdirSync(run.dir).filter((name) => name.endsWith('.heapsnapshot'));
  assert.deepEqual(
    [run.signal, snapshots.length, memoryRecords(run).at(-1).fatal],
    ['SIGABRT', 1, true],
  );
});

test('an abort for another reason is not put down to memory', unix, async () => {
  const { signal, records } = await launch(
    ({ wp }) => {
      wp.start({ stallMs: false });
      global.gc();
      process.abort();
    },
    { flags: ['--expose-gc'] },
  ).ended;
  assert.deepEqual([signal, records.length], ['SIGABRT', 0]);
});

test('every record has the sizes, and a heap that stays nearly full gets one record', async () => {
  const run = await scenario(
    async ({ wp, until }) => {
      wp.start({ stallMs: false, hangMs: 400 });
      await wp.dump({ label: 'roomy' });
      global.kept = [];
      for (global.gc(); process.memoryUsage().heapUsed < 26 * 2 ** 20; global.gc()) {
        for (let i = 0; i < 200; i++) global.kept.push(new Array(1000).fill(0));
      }
      await until(() => require('node:fs').readFileSync('windowprof.log').includes(':"memory"'));
      global.gc();
      await wp.dump({ label: 'full' });
      return require('node:v8').getHeapStatistics().heap_size_limit;
    },
    { flags: [...SMALL_HEAP, '--expose-gc'] },
  );
  const [roomy, full] = run.records.filter(({ label }) => label).map(({ memory }) => memory);
  assert.deepEqual(Object.keys(roomy), ['heapUsed', 'heapLimit', 'rss', 'external']);
  assert.ok(roomy.heapUsed > MB && roomy.heapUsed < 20 * MB && roomy.rss > roomy.heapUsed);
  assert.deepEqual([roomy.heapLimit, full.oldLimit], [run.result, 32 * MB]);
  const [record, ...more] = memoryRecords(run);
  assert.deepEqual([record.fatal, explain(record).cause, more], [undefined, 'memory', []]);
  assert.match(explain(record).text, /^the heap is nearly full \(2\d of 32 MB\)/);
});

test('a verdict of garbage collection says when the heap was nearly full', () => {
  const textWith = (memory) =>
    explain({
      trigger: 'stall',
      ms: 300,
      spent: { gc: 300 },
      memory: { heapUsed: 190 * MB, heapLimit: 392 * MB, rss: 0, ...memory },
      stacks: [{ frames: ['[stall]', '(garbage collector)'], ms: 300 }],
      timeline: [0, 300],
    }).text;
  assert.equal(textWith({}), 'mostly garbage collection (100%)');
  assert.match(textWith({ oldUsed: 180 * MB, oldLimit: 200 * MB }), /nearly full \(180 of 200 MB/);
  assert.match(textWith({ heapLimit: 200 * MB }), /nearly full \(190 of 200 MB/);
});
