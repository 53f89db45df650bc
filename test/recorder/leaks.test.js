// What a `memory` record says of a leak, and of a container that is near its limit.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { explain } = require('../..');
const { findCgroupLimits } = require('../../lib/recorder/engine/container');
const { launch, newFolder, scenario } = require('../support/scenario');

const MB = 2 ** 20;

test('a leak is named, and not the busiest code', async () => {
  const { records } = await launch(
    ({ wp, spin }) => {
      wp.start({ stallMs: false, allocations: 'auto' });
      const cache = [];
      function remember() {
        cache.push(new Array(30_000).fill(0.5));
      }
      function renderHome() {
        spin(6);
        return Array.from({ length: 2000 }, (_, i) => `row ${i}`).join();
      }
      setInterval(remember, 10);
      setInterval(renderHome, 10);
    },
    { flags: ['--max-old-space-size=96'] },
  ).ended;
  const last = records.findLast(({ trigger }) => trigger === 'memory');
  assert.match(
    explain(last).text,
    /ran out of memory .*; (9\d|100)% of what it kept since .* was allocated in remember/,
  );
  assert.ok(last.allocations.bytes > 20 * MB && last.allocations.bytes < 120 * MB);
});

test("a healthy process is not sampled, and the application's heap profiler is left alone", async () => {
  const { result } = await scenario(async ({ wp }) => {
    const session = new (require('node:inspector/promises').Session)();
    session.connect();
    const isSampling = () =>
      session.post('HeapProfiler.getSamplingProfile').then(
        () => true,
        () => false,
      );
    const seen = [];
    for (const allocations of ['auto', true]) {
      wp.start({ file: false, allocations });
      seen.push(await isSampling());
      await wp.stop();
    }
    seen.push(await isSampling());
    await session.post('HeapProfiler.startSampling');
    wp.start({ file: false, allocations: true });
    await wp.stop();
    return [...seen, await isSampling()];
  });
  assert.deepEqual(result, [false, true, false, true]);
});

test("at the defaults, the application's heap profiler is its own however full the heap is", async () => {
  const { result } = await scenario(
    async ({ wp, sleep }) => {
      wp.start({ file: false });
      const session = new (require('node:inspector/promises').Session)();
      session.connect();
      const profile = () =>
        session.post('HeapProfiler.getSamplingProfile').then(Boolean, () => false);
      const loaded = [];
      while (loaded.push(new Array(1e6).fill(0.5)) < 8) await sleep(20).then(global.gc);
      const ours = await profile();
      await session.post('HeapProfiler.startSampling');
      loaded.length = 0;
      for (let i = 0; i < 3; i++) await sleep(20).then(global.gc);
      return [ours, await profile()];
    },
    { flags: ['--expose-gc', '--max-old-space-size=128'] },
  );
  assert.deepEqual(result, [false, true]);
});

test('a heap that is steadily full is put down to nobody who keeps little or is merely busy', () => {
  const frames = ['renderPage (app.js:3:1)'];
  const record = (more) => ({
    trigger: 'memory',
    start: '2027-01-02T10:00:00Z',
    ms: 5000,
    memory: { heapUsed: 200 * MB, heapLimit: 256 * MB, growingMs: 3000 },
    stacks: [{ frames: ['[memory]', ...frames], ms: 5000 }],
    timeline: [0, 5000],
    ...more,
  });
  const kept = (bytes) => ({ allocations: { sinceMs: 9, bytes, stacks: [{ frames, bytes }] } });
  const names = (more) => explain(record(more)).text.includes('renderPage');
  assert.deepEqual([{}, kept(8 * MB), kept(80 * MB)].map(names), [false, false, true]);
});

function rootWith(files) {
  const root = newFolder();
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  }
  return root;
}

const VERSIONS = {
  1: {
    files: {
      'proc/self/cgroup': '5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/\n',
      'sys/fs/cgroup/memory/memory.limit_in_bytes': '9223372036854771712\n',
    },
    stat: 'sys/fs/cgroup/memory/memory.stat',
    text: `cache 999999999\nrss 1\nhierarchical_memory_limit ${400 * MB}\ntotal_cache 999999999\ntotal_rss USED\ntotal_rss_huge 0\n`,
  },
  2: {
    files: {
      'proc/self/cgroup': '0::/pod/app\n',
      'sys/fs/cgroup/pod/app/memory.max': 'max\n',
      'sys/fs/cgroup/pod/memory.max': 'max\n',
    },
    later: { 'sys/fs/cgroup/pod/memory.max': `${400 * MB}\n` },
    stat: 'sys/fs/cgroup/pod/memory.stat',
    text: 'anon USED\nfile 999999999\nshmem 0\nanon_thp 0\n',
  },
};

for (const [version, { files, later = {}, stat, text }] of Object.entries(VERSIONS)) {
  const part = version === '1' ? 'heap' : 'external';
  test(`near the limit of a version ${version} cgroup, a record says that the ${part} memory grew`, async () => {
    const root = rootWith(files);
    const { records } = await scenario(
      async ({ wp, fs, sleep, until }, { root, file, later, text, part }) => {
        const container = require('../../lib/recorder/engine/container');
        const found = container.findCgroupLimits(root);
        container.findCgroupLimits = () => found;
        const use = (mb) => fs.writeFileSync(file, text.replace('USED', mb * 2 ** 20));
        use(260);
        wp.start({ stallMs: false });
        for (const [name, limit] of Object.entries(later))
          fs.writeFileSync(`${root}/${name}`, limit);
        await sleep(1300);
        globalThis.kept = Array.from({ length: 10 }, () =>
          part === 'heap' ? new Array(1e6).fill(0.5) : Buffer.alloc(8e6),
        );
        use(350);
        await until(() => wp.stats().records > 0);
      },
      { data: { root, file: path.join(root, stat), later, text, part } },
    );
    assert.deepEqual(
      records.map(({ trigger, memory }) => [trigger, memory.grew]),
      [['memory', part]],
    );
    assert.match(
      explain(records[0]).text,
      /^the container is near its limit \(350 of 400 MB\): (the heap|Buffers) grew/,
    );
  });
}

test('with no cgroup, or none that can have a limit, nothing is watched', () => {
  for (const files of [{}, { 'proc/self/cgroup': '0::/\n' }])
    assert.equal(findCgroupLimits(rootWith(files)), undefined);
});
