// What a `memory` record says of a leak, and of a container that is near its limit.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { explain } = require('../..');
const { findContainer } = require('../../lib/recorder/engine/container');
const { launch, newFolder, scenario } = require('../support/scenario');

const MB = 2 ** 20;

test('a leak is named, and not the busiest code', async () => {
  const { records } = await launch(
    ({ wp, spin }) => {
      wp.start({ stallMs: false });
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
      'sys/fs/cgroup/memory/memory.limit_in_bytes': `${400 * MB}\n`,
    },
    stat: 'sys/fs/cgroup/memory/memory.stat',
    text: 'cache 999999999\nrss 1\ntotal_cache 999999999\ntotal_rss USED\ntotal_rss_huge 0\n',
  },
  2: {
    files: {
      'proc/self/cgroup': '0::/pod/app\n',
      'sys/fs/cgroup/pod/app/memory.max': 'max\n',
      'sys/fs/cgroup/pod/memory.max': `${400 * MB}\n`,
    },
    stat: 'sys/fs/cgroup/pod/memory.stat',
    text: 'anon USED\nfile 999999999\nshmem 0\nanon_thp 0\n',
  },
};

for (const [version, { files, stat, text }] of Object.entries(VERSIONS)) {
  const part = version === '1' ? 'heap' : 'external';
  test(`near the limit of a version ${version} cgroup, a record says that the ${part} memory grew`, async () => {
    const root = rootWith(files);
    assert.deepEqual(findContainer(root), {
      containerLimit: 400 * MB,
      containerStat: path.join(root, stat),
    });
    const { records } = await scenario(
      async ({ wp, fs, sleep, until }, { root, file, text, part }) => {
        const container = require('../../lib/recorder/engine/container');
        const found = container.findContainer(root);
        container.findContainer = () => found;
        const use = (mb) => fs.writeFileSync(file, text.replace('USED', mb * 2 ** 20));
        use(260);
        wp.start({ stallMs: false });
        await sleep(1300);
        globalThis.kept = Array.from({ length: 10 }, () =>
          part === 'heap' ? new Array(1e6).fill(0.5) : Buffer.alloc(8e6),
        );
        use(350);
        await until(() => wp.stats().records > 0);
      },
      { data: { root, file: path.join(root, stat), text, part } },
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

test('no limit, or no cgroup, is no container', () => {
  const unlimited = {
    ...VERSIONS[1].files,
    'sys/fs/cgroup/memory/memory.limit_in_bytes': '9223372036854771712\n',
  };
  for (const files of [{}, unlimited, { 'proc/self/cgroup': '0::/\n' }])
    assert.deepEqual(findContainer(rootWith(files)), { containerLimit: 0 });
});
