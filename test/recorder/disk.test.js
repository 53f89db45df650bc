// The log under rotation and every kind of disk trouble.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { describe } = require('node:test');
const { badSystem } = require('../support/bad-system');
const { until } = require('../support/kit');
const { parseLog } = require('../support/log');
const { launch, newFolder, scenario } = require('../support/scenario');
const { test } = require('../support/test');

const labels = (records) => records.map(({ label }) => label);
const logsIn = (dir) =>
  fs
    .readdirSync(dir)
    .filter((name) => name[0] !== '.')
    .sort();

test('the log rotates by size, and keeps as many files as asked', async () => {
  const { dir, read } = await scenario(async ({ wp }) => {
    wp.start({ stallMs: false, maxFileMb: 0.004, keepFiles: 2 });
    await Promise.all(Array.from({ length: 100 }, (_, i) => wp.dump({ lastMs: 0, label: `${i}` })));
  });
  assert.deepEqual(logsIn(dir), ['windowprof.log', 'windowprof.log.1', 'windowprof.log.2']);
  const kept = labels(
    logsIn(dir)
      .reverse()
      .flatMap((name) => read(name)),
  );
  assert.deepEqual(
    kept,
    kept.map((_, i) => `${100 - kept.length + i}`),
  );
  for (const name of logsIn(dir)) assert.ok(fs.statSync(path.join(dir, name)).size <= 4195);
});

test('eight processes of two threads write through rotations, each record whole and once', async () => {
  const dir = newFolder();
  const writer = async ({ wp, once }) => {
    const { isMainThread, Worker } = require('node:worker_threads');
    const ended = isMainThread && once(new Worker(__filename), 'exit');
    wp.start({ stallMs: false, hangMs: false, intervalMs: 2, maxFileMb: 0.05, keepFiles: 100 });
    wp.on('warning', () => {});
    for (let i = 0; i < 20; i++)
      await Promise.all([wp.dump({ lastMs: 2 }), wp.dump({ lastMs: 2 }), wp.dump({ lastMs: 2 })]);
    await ended;
  };
  const runs = await Promise.all(Array.from({ length: 8 }, () => scenario(writer, { dir })));
  const files = logsIn(dir).map((name) => runs[0].read(name));
  const ids = files.flat().map(({ id }) => id);
  assert.ok(files.length > 5 && files.every(({ torn }) => torn === 0));
  assert.deepEqual([ids.length, new Set(ids).size], [960, 960]);
});

test('it follows a rename, a delete, a truncation and a folder that comes back', async () => {
  const { result } = await scenario(async ({ wp, fs, log }) => {
    fs.mkdirSync('logs');
    wp.start({ stallMs: false, file: 'logs/a.log' });
    wp.on('warning', () => {});
    const changes = [
      () => fs.renameSync('logs/a.log', 'logs/b.log'),
      () => fs.rmSync('logs/a.log'),
      () => fs.truncateSync('logs/a.log'),
      () => fs.rmSync('logs', { recursive: true }),
      () => fs.mkdirSync('logs'),
    ];
    await wp.dump();
    const seen = [];
    for (const change of changes) {
      change();
      const { reason } = await wp.dump({ label: `${seen.length}` });
      seen.push(reason ?? log('logs/a.log'));
    }
    return seen;
  });
  assert.deepEqual(
    result.map((text) => (text[0] === '#' ? labels(parseLog(text)).join() : text)),
    ['0', '1', '2', 'ENOENT', '4'],
  );
});

test("after another writer's torn record, the next starts on a fresh line", async () => {
  const { records } = await scenario(async ({ wp, fs, log }) => {
    wp.start({ stallMs: false });
    await wp.dump({ label: 'before' });
    fs.appendFileSync('windowprof.log', log().slice(0, 50));
    await wp.dump({ label: 'after' });
  });
  assert.deepEqual([labels(records), records.torn], [['before', 'after'], 1]);
});

test('a busy thread pool does not hold a record back', async () => {
  const dir = newFolder();
  execFileSync('mkfifo', ['pipe'], { cwd: dir });
  const { result } = await scenario(
    async ({ wp, fs }) => {
      wp.start({ stallMs: false });
      fs.open('pipe', 'r', () => {}); // Holds the pool's only thread until there is a writer.
      const { written } = await wp.dump();
      fs.closeSync(fs.openSync('pipe', 'w'));
      return written;
    },
    { dir, env: { UV_THREADPOOL_SIZE: '1' } },
  );
  assert.equal(result, true);
});

test('a FIFO with no reader, then with one that stops reading, then one that reads', async () => {
  const dir = newFolder();
  execFileSync('mkfifo', ['pipe'], { cwd: dir });
  const { result } = await scenario(
    async ({ wp, fs }) => {
      wp.start({ stallMs: false, file: 'pipe' });
      wp.on('warning', () => {});
      const reasons = [(await wp.dump()).reason];
      const reader = fs.openSync('pipe', fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
      reasons.push(
        (await Promise.all(Array.from({ length: 400 }, () => wp.dump({ lastMs: 0 })))).at(-1)
          .reason,
      );
      const socket = new (require('node:net').Socket)({ fd: reader, writable: false });
      const chunks = socket.toArray();
      reasons.push((await wp.dump()).written);
      await wp.stop();
      return { reasons, text: Buffer.concat(await chunks).toString() };
    },
    { dir },
  );
  assert.deepEqual(
    [result.reasons, parseLog(result.text).length],
    [['ENXIO', 'timeout', true], 401],
  );
});

test('a closed pipe costs one warning', async () => {
  const run = launch(async ({ wp, until }) => {
    wp.start({ stallMs: false, file: '-' });
    await until(async () => (await wp.dump()).reason);
    return (await wp.dump()).reason;
  });
  await until(() => run.stdout);
  run.child.stdout.destroy();
  const { code, result, stderr } = await run.ended;
  assert.deepEqual([code, result], [0, 'EPIPE']);
  assert.equal(stderr.match(/cannot write to standard output: EPIPE/g).length, 1);
});

describe('with faults injected', { skip: process.platform !== 'linux', concurrency: 3 }, () => {
  for (const [fault, reason, torn] of [
    ['full', 'ENOSPC', 0],
    ['eio', 'EIO', 0],
    ['torn', 'ENOSPC', 1],
    ['short', null, 0],
  ]) {
    test(`${fault}: counted, reported once, and writing resumes`, async () => {
      const { result, records } = await scenario(
        async ({ wp, fs }, fault) => {
          const warnings = [];
          wp.start({ stallMs: false });
          wp.on('warning', ({ code }) => warnings.push(code));
          fs.writeFileSync('fault', fault);
          const reasons = [(await wp.dump()).reason, (await wp.dump()).reason];
          fs.rmSync('fault');
          await wp.dump({ label: 'after' });
          return { reasons, warnings, stats: wp.stats() };
        },
        { data: fault, env: badSystem() },
      );
      const lost = reason ? 2 : 0;
      assert.deepEqual(
        [result.reasons, result.warnings],
        [[reason, reason], reason ? [reason] : []],
      );
      assert.deepEqual(
        [result.stats.dropped, result.stats.writeErrors, result.stats.records],
        [lost, lost, 3 - lost],
      );
      assert.deepEqual(
        [records.length, records.at(-1).label, records.torn],
        [3 - lost, 'after', torn],
      );
    });
  }

  test('a write that blocks: memory is capped, capture works, and the queue is written later', async () => {
    const { result, records } = await scenario(
      async ({ wp, fs, until }) => {
        const warnings = [];
        wp.start({ stallMs: false, maxMemoryMb: 1 });
        wp.on('warning', ({ code }) => warnings.push(code));
        fs.writeFileSync('fault', 'block');
        const dumps = [];
        await until(() => {
          for (let i = 0; i < 50; i++) dumps.push(wp.dump({ lastMs: 5 }));
          return wp.stats().dropped > 100;
        });
        const captured = (await wp.capture({ lastMs: 5 })) !== null;
        const reasons = [...new Set((await Promise.all(dumps)).map(({ reason }) => reason))].sort();
        const { memoryBytes } = wp.stats();
        fs.rmSync('fault');
        await wp.stop();
        return { asked: dumps.length, captured, reasons, memoryBytes, warnings, stats: wp.stats() };
      },
      { env: badSystem() },
    );
    assert.deepEqual(
      [result.reasons, result.warnings],
      [
        ['queue-full', 'timeout'],
        ['WINDOWPROF_QUEUE_FULL', 'WINDOWPROF_TIMEOUT'],
      ],
    );
    assert.ok(result.captured && result.memoryBytes <= 2 ** 20);
    const dumps = records.filter(({ trigger }) => trigger !== 'counts');
    const lost = records.reduce((total, record) => total + (record.lost?.records ?? 0), 0);
    assert.deepEqual(
      [records.length, dumps.length + result.stats.dropped, lost],
      [result.stats.records, result.asked, result.stats.dropped],
    );
  });

  for (const how of ['natural', 'exit', 'stop', 'workers']) {
    test(`a write that blocks for ever holds the ending once, not once for each wait: ${how}`, async () => {
      const run = await launch(
        async ({ wp, fs, worker, once }, how) => {
          const idler = ({ wp }) => {
            wp.start({ stallMs: false });
            wp.on('warning', () => {});
            require('node:worker_threads').parentPort.on('message', () => {
              wp.dump();
              require('node:worker_threads').parentPort.postMessage('dumped');
            });
          };
          const workers = Array.from({ length: how === 'workers' ? 4 : 0 }, () => worker(idler));
          await Promise.all(workers.map((one) => once(one, 'message')));
          wp.start({ stallMs: false });
          fs.writeFileSync('fault', 'block');
          await Promise.all(workers.map((one) => one.postMessage('go') ?? once(one, 'message')));
          fs.writeSync(1, `${Date.now()}`);
          wp.dump();
          if (how === 'stop') await wp.stop();
          else if (how !== 'natural') process.exit(0);
        },
        { data: how, env: badSystem() },
      ).ended;
      assert.equal(run.code, 0);
      assert.ok(Date.now() - Number(run.stdout) < 3500);
      assert.match(run.stderr, /WINDOWPROF_TIMEOUT/);
    });
  }

  test('a step of the wall clock moves start, and no window', async () => {
    const { result } = await scenario(
      async ({ wp, fs, spin }) => {
        wp.start({ file: false });
        const { since, until } = spin(100);
        const before = await wp.capture({ since, until });
        fs.writeFileSync('step', '');
        return [before, await wp.capture({ since, until })];
      },
      { env: badSystem() },
    );
    assert.deepEqual(result[1].stacks, result[0].stacks);
    assert.equal(
      Math.round((Date.parse(result[0].start) - Date.parse(result[1].start)) / 60_000),
      24 * 60,
    );
  });

  test('children do not inherit the log, and others cannot write to it', async () => {
    const { result, dir } = await scenario(({ wp, fs }) => {
      process.umask(0);
      wp.start({ stallMs: false });
      // `ls` would race with this process closing the pipes that it made for `ls`.
      const own = fs
        .readdirSync('/proc/self/fd')
        .map((descriptor) => `/proc/self/fd/${descriptor}`)
        .filter(fs.existsSync)
        .map((link) => fs.readlinkSync(link));
      const inherited = require('node:child_process').execSync('ls -l /proc/self/fd');
      return [own, inherited].map((list) => String(list).includes('windowprof.log'));
    });
    assert.deepEqual(result, [true, false]);
    assert.equal(fs.statSync(path.join(dir, 'windowprof.log')).mode & 0o022, 0);
  });
});

test('a folder is refused as the log', async () => {
  const { result } = await scenario(({ wp }) => {
    try {
      wp.start({ file: '.' });
    } catch ({ code }) {
      return code;
    }
  });
  assert.equal(result, 'EISDIR');
});

test('what a full disk lost is told by the next record, or by one of its own, and by the commands', {
  skip: process.platform !== 'linux',
}, async () => {
  const { records, result, dir } = await scenario(async ({ wp, fs, until, sleep }) => {
    const limit = (size) =>
      require('node:child_process').execFileSync('prlimit', [
        `--pid=${process.pid}`,
        `--fsize=${size}:unlimited`,
      ]);
    const burst = () => Promise.all([1, 2, 3].map(() => wp.track('job', () => sleep(50))));
    wp.start({ slowMs: 20, stallMs: false });
    wp.on('warning', () => {});
    for (const next of [() => wp.dump(), () => wp.stop()]) {
      const { dropped } = wp.stats();
      limit(fs.statSync('windowprof.log').size);
      await burst();
      await until(() => wp.stats().dropped > dropped);
      await sleep(300);
      limit('unlimited');
      await next();
    }
    return wp.stats().dropped;
  });
  assert.deepEqual(
    records.map(({ trigger, lost }) => [trigger, lost.requests]),
    [
      ['manual', 3],
      ['counts', 3],
    ],
  );
  assert.equal(records[0].lost.records + records[1].lost.records, result);
  const { stdout, stderr } = require('../reader/helpers').cli(['summary'], { cwd: dir });
  assert.match(
    stdout + stderr,
    /6 more in lost records.*with 6 slow requests could not be written/s,
  );
});
