// The functions of the API, as a caller sees them.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const wp = require('../..');
const { readBack } = require('../support/read-back');
const { sleep, spin, until } = require('../support/kit');
const { checkRecord, parseLog, weight } = require('../support/log');
const { launch, newFolder, scenario } = require('../support/scenario');
const { test: plainTest } = require('../support/test');

const QUIET = { slowMs: false, stallMs: false, hangMs: false };

/** Returns a function that reads the log. */
function startLogging(options) {
  const file = path.join(newFolder(), 'a.log');
  wp.start({ file, ...QUIET, ...options });
  return Object.assign(() => parseLog(fs.readFileSync(file)), { file });
}

/** Stops the profiler afterwards. */
const test = (...args) =>
  plainTest(...args.slice(0, -1), () => Promise.resolve().then(args.at(-1)).finally(wp.stop));

test('every call but start is harmless when not running', async () => {
  wp.pause();
  wp.resume();
  wp.annotate({}, { label: 'x' });
  assert.deepEqual(await wp.dump(), { written: false, reason: 'not-running' });
  assert.equal(await wp.capture(), null);
  assert.equal(
    wp.track('job', () => 7),
    7,
  );
  assert.equal(wp.stats().running, false);
});

test('import and require give the same functions, by name', async () => {
  const { default: whole, 'module.exports': _, ...named } = await import('../../lib/index.js');
  assert.equal(whole, wp);
  assert.deepEqual(named, { ...wp });
});

test('a bad option throws and names it', () => {
  const bad = [
    { intervalMs: 0 },
    { intervalMs: 101 },
    { intervalMs: '10' },
    { historyMs: Number.NaN },
    { slowMs: true },
    { stallMs: -1 },
    { format: 'xml' },
    { file: '' },
    { file: 'a%z' },
    { file: 'a\0b' },
    { file: 1 },
    { tags: [] },
    { tags: { a: {} } },
    { signal: 'SIGKILL' },
    { signal: 'SIGTERM' },
    { signal: 'USR2' },
    { attribute: 1 },
    { keepFiles: 1.5 },
    { maxMemoryMb: 0 },
    { maxFileMb: 0 },
    { slowms: 5 },
  ];
  for (const options of bad) {
    assert.throws(() => wp.start(options), { message: new RegExp(Object.keys(options)[0]) });
  }
  assert.throws(() => wp.start('slow.log'), /options must be an object/);
  assert.equal(wp.stats().running, false);
});

test('a log that cannot be opened throws with the path and the cause, and a second start throws', () => {
  const folder = newFolder();
  const missing = path.join(folder, 'no', 'a.log');
  assert.throws(
    () => wp.start({ file: missing }),
    (error) => error.code === 'ENOENT' && error.message.includes(missing),
  );
  assert.throws(() => wp.start({ file: folder }), { code: 'EISDIR' });
  startLogging();
  assert.throws(() => wp.start(), /already started/);
});

test('a bad window or argument throws at the call, and names it', () => {
  startLogging();
  const bad = [
    [{ lastMs: -1 }, /lastMs/],
    [{ since: '1' }, /since/],
    [{ since: 5, until: 4 }, /until/],
    [{ until: 4 }, /since/],
    [{ since: 1, lastMs: 1 }, /lastMs/],
    [{ label: 5 }, /label/],
    [{ tags: { a: null } }, /tags\["a"\]/],
    [{ last: 1 }, /"last"/],
    [1000, /window/],
    [null, /window/],
  ];
  for (const [window, message] of bad) {
    assert.throws(() => wp.dump(window), message);
    assert.throws(() => wp.capture(window), message);
  }
  assert.throws(() => wp.track('job'), /fn must be a function/);
  assert.throws(() => wp.track(() => {}), /label must be a string/);
  assert.throws(() => wp.annotate({}, { slowMs: 'x' }), /slowMs/);
  assert.throws(() => wp.on('records', () => {}), /'record' or 'warning'/);
});

for (const format of ['collapsed', 'json']) {
  test(`dump's result, the listener's record and the ${format} log agree`, async () => {
    const heard = [];
    const listener = (record) => heard.push(record);
    const read = startLogging({ format, tags: { service: 'a', shard: 1, unset: undefined } });
    wp.on('record', listener);
    const marked = () => spin(60);
    const { since } = marked();
    const { written, ...header } = await wp.dump({
      since,
      label: 'a job',
      tags: { shard: 3, hot: true },
    });
    await wp.capture();
    wp.off('record', listener);
    await wp.dump();

    const [record, second] = read();
    const { stacks, timeline, lines, tiers, ...logged } = record;
    assert.deepEqual([written, header, heard], [true, logged, [record]]);
    assert.deepEqual(header.tags, { service: 'a', shard: 3, hot: true });
    assert.deepEqual(
      [header.pid, header.cwd, header.since],
      [process.pid, process.cwd(), Math.round(since)],
    );
    assert.ok(Math.abs(Date.parse(header.start) - performance.timeOrigin - since) < 1000);
    assert.equal(weight(record, '[a job]'), record.ms);
    assert.ok(
      stacks.some(({ frames }) =>
        frames.some((frame) => /^marked \(test\/recorder\/api\.test\.js:\d+:20\)$/.test(frame)),
      ),
    );
    assert.deepEqual(
      [second.stacks[0].frames[0], second.clipped, wp.stats().records],
      ['[manual]', true, 2],
    );
  });
}

test('windows are cut to the history and to the present', async () => {
  startLogging({ historyMs: 200 });
  await sleep(300);
  const now = performance.now();
  const [long, future, empty, ahead, gone] = await Promise.all(
    [
      { lastMs: 5000 },
      { since: now - 5, until: now + 1e6 },
      { lastMs: 0 },
      { since: now + 1e6 },
      { since: 0, until: 1 },
    ].map(wp.dump),
  );
  assert.ok(long.clipped && long.ms <= 200 && long.ms > 100);
  assert.ok(future.ms < performance.now() - now + 6);
  assert.deepEqual(
    [empty.ms, ahead.ms, gone.ms, gone.clipped, empty.written],
    [0, 0, 0, true, true],
  );
  assert.equal(wp.stats().historyMs, 200);
});

for (const format of ['collapsed', 'json']) {
  test(`no label, tag or function name can break a ${format} line, and all read back the same`, async () => {
    const pieces = [
      ' ',
      ';',
      '\n',
      '\r',
      '\t',
      '\0',
      '\x7f',
      '\x85',
      '\u2028',
      '\u2029',
      '\ud800',
      '\udc00',
      '"',
      '\\',
      '#',
      ']',
      ' 12',
      'é',
      '漢',
      '🔥',
      'a',
    ];
    let seed = 1;
    const draw = (below) => {
      seed = (seed * 48271) % 0x7fffffff;
      return seed % below;
    };
    const text = (length) => Array.from({ length }, () => pieces[draw(pieces.length)]).join('');
    const read = startLogging({ intervalMs: 1, format });
    const labels = [];
    for (let i = 0; i < 60; i++) {
      const name = text(1 + draw(i % 10 === 0 ? 2000 : 8));
      const { since } = new Function(
        'spin',
        `return { ${JSON.stringify(name)}() { return { ...spin(5) }; } }`,
      )(spin)[name]();
      labels.push(text(1 + draw(300)));
      const tags = Object.fromEntries(
        Array.from({ length: draw(50) }, () => [text(draw(300)), text(draw(300))]),
      );
      wp.dump({ since, label: labels[i], tags });
    }
    const spaces = Array.from({ length: 40 }, (_, i) => [`${i}`.padEnd(300), ';'.repeat(300)]);
    await wp.dump({ tags: Object.fromEntries(spaces) });

    const records = read();
    assert.equal(records.length, 61);
    assert.deepEqual(await readBack(read.file), records);
    assert.equal(Object.keys(records[60].tags).length, 32);
    labels.forEach((label, i) => {
      assert.equal(records[i].label, [...label].slice(0, 200).join('').toWellFormed());
      assert.ok(
        Object.entries(records[i].tags ?? {})
          .flat()
          .every((part) => [...part].length <= 200),
      );
    });
  });
}

test('ever new functions stay within maxMemoryMb and maxRecordKb', async () => {
  const read = startLogging({ intervalMs: 1, maxMemoryMb: 1, maxRecordKb: 8 });
  let made = 0;
  const generate = () => {
    let inner = () => spin(1);
    for (let depth = 0; depth < 20; depth++) {
      inner = new Function(
        'inner',
        `return function f${made++}${'x'.repeat(200)}() { return [inner()]; }`,
      )(inner);
    }
    inner();
  };
  const since = performance.now();
  await until(() => {
    for (let i = 0; i < 50; i++) generate();
    assert.ok(wp.stats().memoryBytes <= 2 ** 20);
    return wp.stats().historyMs < (performance.now() - since) / 2;
  });
  assert.equal((await wp.dump({ since })).clipped, true);
  const [record] = read();
  assert.ok(JSON.stringify(record.stacks).length < 8192 * 1.2 && weight(record, '(truncated)') > 0);
});

test('a flood of dumps is bounded, counted and reported once', async () => {
  const warnings = [];
  const listener = (warning) => warnings.push(warning.code);
  wp.on('warning', listener);
  const read = startLogging();
  const results = await Promise.all(Array.from({ length: 5000 }, () => wp.dump({ lastMs: 1 })));
  await wp.stop();
  wp.off('warning', listener);
  const refused = results.filter(({ reason }) => reason === 'queue-full').length;
  assert.ok(refused > 3000);
  // A `counts` record tells of the loss if no dump's record has.
  const records = read();
  const dumps = records.filter(({ trigger }) => trigger === 'manual');
  const lost = records.reduce((sum, record) => sum + (record.lost?.records ?? 0), 0);
  assert.deepEqual(
    [wp.stats().dropped, lost, wp.stats().records, dumps.length],
    [refused, refused, records.length, 5000 - refused],
  );
  assert.deepEqual(warnings, ['WINDOWPROF_QUEUE_FULL']);
});

test('stop writes what is pending, and start works again at once', async () => {
  const first = startLogging();
  const pending = [wp.dump(), wp.capture()];
  const stopping = wp.stop();
  const second = startLogging();
  wp.dump();
  await Promise.all([stopping, wp.stop()]);
  assert.equal((await pending[0]).written, true);
  checkRecord(await pending[1]);
  const runs = [...first(), ...second()].map(({ id }) => id.split('-')[0]);
  assert.equal(new Set(runs).size, 2);
  assert.deepEqual([wp.stats().running, wp.stats().memoryBytes], [false, 0]);
});

test('every form of file', async () => {
  const run = await scenario(async (kit) => {
    const seen = [];
    kit.wp.on('record', (record) => seen.push(record.label));
    process.stdout.write('an unfinished line of the application');
    for (const file of ['a-%p-%i-%t-%%.log', '-', '/dev/stdout', false]) {
      kit.wp.start({ file, stallMs: false });
      await kit.wp.dump({ label: String(file) });
      await kit.wp.stop();
    }
    return seen;
  });
  assert.equal(run.result.length, 4);
  assert.deepEqual(
    parseLog(run.stdout).map(({ label }) => label),
    ['-', '/dev/stdout'],
  );
  assert.match(
    fs
      .readdirSync(run.dir)
      .filter((name) => name[0] !== '.')
      .join(),
    new RegExp(`^a-${run.child.pid}-0-\\d{13}-%\\.log$`),
  );
});

test('a listener that throws costs one warning, and nothing else', async () => {
  const run = await launch(async (kit) => {
    kit.wp.start({ stallMs: false });
    kit.wp.on('record', () => {
      throw new Error('oops');
    });
    kit.wp.on('record', () => Promise.reject(new Error('oops')));
    return [(await kit.wp.dump()).written, (await kit.wp.dump()).written];
  }).ended;
  assert.deepEqual([run.code, run.result], [0, [true, true]]);
  assert.equal(run.stderr.match(/a listener threw: oops/g).length, 1);
});

test('track passes results and errors through, and logs what was slow', async () => {
  // Each has a run to itself, since calls that one long turn holds up share a record.
  async function logged(act) {
    const read = startLogging({ slowMs: 60_000 });
    await act();
    await wp.stop();
    return read().map(({ trigger, label, tags }) => [trigger, label, tags]);
  }
  const error = new Error('failed');
  const lazy = Object.fromEntries([['then', () => assert.fail('must not be started')]]);
  const fail = () => {
    throw error;
  };

  const fast = await logged(() => {
    assert.equal(
      wp.track('fast', () => lazy),
      lazy,
    );
    assert.equal(wp.track('fast', () => Object.assign(Promise.resolve(), { child: 7 })).child, 7);
    return sleep(1);
  });
  assert.deepEqual(fast, []);

  const resolved = await logged(async () => {
    const options = { slowMs: 20, tags: { id: 1 } };
    assert.equal(await wp.track('async', () => sleep(30, 'done'), options), 'done');
  });
  assert.deepEqual(resolved, [['slow', 'async', { id: 1 }]]);

  const thrown = await logged(() =>
    assert.throws(() => wp.track('throws', fail, { slowMs: 0 }), error),
  );
  assert.deepEqual(thrown, [['slow', 'throws', undefined]]);

  const rejected = await logged(() =>
    assert.rejects(
      wp.track('rejects', () => sleep(1).then(fail), { slowMs: 0 }),
      error,
    ),
  );
  assert.deepEqual(rejected, [['slow', 'rejects', undefined]]);
});

test('perfMap names code from before and after the start', {
  skip: process.platform !== 'linux',
}, async () => {
  const run = await scenario(
    async (kit) => {
      const early = () => kit.spin(1);
      const late = () => kit.spin(1);
      const heat = new Function(
        'f',
        '%PrepareFunctionForOptimization(f); f(); %OptimizeFunctionOnNextCall(f); f();',
      );
      heat(early);
      kit.wp.start({ file: false, perfMap: true });
      heat(late);
      await kit.wp.stop();
    },
    { flags: ['--allow-natives-syntax'] },
  );
  const file = `/tmp/perf-${run.child.pid}.map`;
  const lines = fs.readFileSync(file, 'utf8').trimEnd().split('\n');
  fs.rmSync(file);
  for (const line of lines) assert.match(line, /^[\da-f]+ [\da-f]+ \S/);
  for (const name of ['early', 'late'])
    assert.ok(
      lines.some((line) => line.includes(`:${name} (`)),
      name,
    );
});

test('a tracked promise that never settles is logged once, and then let go with the promise', async () => {
  const { records, result } = await scenario(
    async ({ wp, sleep, until }) => {
      wp.start({ stallMs: false, slowMs: 100, hangMs: 400 });
      const kept = new Promise(() => {});
      wp.track('kept', () => kept);
      wp.track('abandoned', () => new Promise(() => {}));
      await sleep(1);
      global.gc();
      await until(() => wp.stats().records >= 2);
      await sleep(100);
      const { inFlight } = await wp.capture();
      return { open: inFlight.map(({ label }) => label), kept: typeof kept };
    },
    { flags: ['--expose-gc'] },
  );
  assert.equal(records.filter(({ label }) => label === 'abandoned').length, 1);
  assert.deepEqual(result.open, ['kept']);
});
