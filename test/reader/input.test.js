const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const zlib = require('node:zlib');
const { readEntries, readProfile } = require('../../lib/tools/reader');
const { LogParser } = require('../../lib/tools/reader/log');
const { Seen } = require('../../lib/tools/reader/seen');
const { StackTree } = require('../../lib/tools/reader/tree');
const {
  collapsed,
  entriesOf,
  HANDLE,
  jsonLines,
  RENDER,
  read,
  record,
  scratch,
  write,
} = require('./helpers');

const PLAIN = 'a;b é;c 1\na;b é 5\na;b é;c 3\n';
const [a, b, c] = ['a', 'b', 'c'].map((id) => record({ id }));

const SPELLINGS = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a BOM': (text) => `\ufeff${text}`,
  'UTF-16': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'a hole at the start': (text) => Buffer.concat([Buffer.alloc((17 << 20) + 5), Buffer.from(text)]),
  'gzip in two members, and padded': (text) =>
    Buffer.concat([
      zlib.gzipSync(text.slice(0, 9)),
      zlib.gzipSync(text.slice(9)),
      Buffer.alloc(99_999),
    ]),
  gzip: (text) => zlib.gzipSync(text),
  'gzipped UTF-16': (text) => zlib.gzipSync(Buffer.from(`\ufeff${text}`, 'utf16le')),
  tabs: (text) => text.replace(/ (\d+)$/gm, '\t$1'),
  'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
  'blank lines': (text) => text.replaceAll('\n', '\n\n'),
  comments: (text) => text.replaceAll('\n', '\n# samples 100\n// more 7\n'),
  'decimal points': (text) => text.replace(/ (\d+)$/gm, ' $1.00'),
  'no last line feed': (text) => text.trimEnd(),
};
for (const [name, spell] of Object.entries(SPELLINGS)) {
  test(`${name} gives the same as the clean file`, async () => {
    assert.deepEqual(await read(spell(PLAIN)), {
      stacks: { 'a;b é;c': 4, 'a;b é': 5 },
      ids: [],
      warnings: [],
    });
    for (const log of [collapsed(a, b), jsonLines(a, b)]) {
      assert.deepEqual(await read(spell(log)), {
        stacks: { [`[GET /users/:id];${HANDLE};${RENDER}`]: 860, '[GET /users/:id];(idle)': 140 },
        ids: ['a', 'b'],
        warnings: [],
      });
    }
  });
}

test('fractional weights add up', async () => {
  assert.deepEqual((await read('a 0.5\na 1.25\nb 2e2\n')).stacks, { a: 1.75, b: 200 });
});

test('unreadable lines cost one warning, and their neighbours survive', async () => {
  const { stacks, warnings } = await read('a 1\nno weight\nb 2\nc -1\nd 1,5\n');
  assert.deepEqual(stacks, { a: 1, b: 2 });
  assert.deepEqual(warnings, ['skipped 3 unreadable lines, first at line 2']);
});

test("an application's lines are not stacks, wherever they fall", async () => {
  const inside = collapsed(b).replace('\n', '\nserved 200\n');
  const text = `booting\nlistening on port 3000\n${collapsed(a)}{"level":30,"msg":"windowprof"}\n${inside}took 12\nno line feed${jsonLines(c)}{"written":true,"windowprof":1,"id":"c"}\n`;
  assert.deepEqual(await read(text), await read(collapsed(a, b, c)));
});

test('a record cut at any byte is skipped whole', async () => {
  for (const format of [collapsed, jsonLines]) {
    const torn = format(b).trimEnd();
    for (let cut = 1; cut < torn.length; cut++) {
      for (const glue of ['\n', '']) {
        const ids = [];
        const tree = new StackTree();
        const parser = new LogParser({
          file: 'f',
          tree,
          wants: () => true,
          onEntry: (e) => ids.push(e.header.id),
        });
        parser.push(Buffer.from(format(a) + torn.slice(0, cut) + glue + format(c)));
        parser.end();
        const where = `${format.name} cut at ${cut} with ${JSON.stringify(glue)}`;
        assert.deepEqual(ids, ['a', 'c'], where);
        // Less than this cannot be told from an application's output.
        if (cut >= 20) assert.match(parser.takeSkipped(), /\b1 record cut short/, where);
      }
    }
  }
});

test('chunks may end anywhere', () => {
  const bytes = Buffer.from(collapsed(record({ label: 'é😀' })) + jsonLines(b));
  const labels = [];
  const onEntry = ({ header, tree, nodes }) => labels.push([header.label, tree.path(nodes[0])[0]]);
  const parser = new LogParser({ file: 'f', tree: new StackTree(), wants: () => true, onEntry });
  for (const byte of bytes) parser.push(Buffer.of(byte));
  assert.deepEqual(labels, [
    ['é😀', '[é😀]'],
    [b.label, `[${b.label}]`],
  ]);
});

test('damaged records are counted', async () => {
  const damaged = [
    collapsed(b).replace(' 430\n', ' 43\n'),
    collapsed({ ...b, timeline: [7, 500] }),
    jsonLines({ ...b, windowprof: null }),
    collapsed({ ...b, waits: 'many' }),
    collapsed(b).replace(/^.*\n/, ''),
    jsonLines({ ...b, stacks: [{ frames: [1], ms: 500 }] }),
  ];
  for (const text of damaged) {
    const { ids, warnings } = await read(collapsed(a) + text + collapsed(c));
    assert.deepEqual(ids, ['a', 'c']);
    assert.match(warnings.join(), /^skipped 1 record cut short or damaged, first at line [57]$/);
  }
});

test('a hole or a broken gzip file loses only what is damaged', async () => {
  const holed = await read(
    `${collapsed(a)}${collapsed(b).slice(0, -60)}${'\0'.repeat(4096)}${collapsed(c)}`,
  );
  assert.deepEqual(holed.ids, ['a', 'c']);
  assert.match(holed.warnings.join(), /^skipped 1 unreadable line and 1 record cut short/);

  const stored = (text) => zlib.gzipSync(text, { level: 0 });
  const many = Array.from({ length: 3000 }, () => record());
  const cut = await read(stored(collapsed(...many)).subarray(0, -70));
  assert.equal(cut.ids.length, 2999);
  assert.match(
    cut.warnings.join(),
    /1 record cut short.*gzip data is cut short or damaged after line 11998/,
  );
  assert.deepEqual((await read(stored('a;b 1\na;c 123\n').subarray(0, -10))).stacks, { 'a;b': 1 });
});

test("an application's output with no record is not a profile", async () => {
  const outputs = [
    'listening on port 3000\n',
    'booting\nconnected\nready\nworkers 4\n',
    'GET /a 200 12\nGET /b 200 7\n',
    '::1 "GET /" "Mozilla/5.0 (X11; Linux)" 200\n',
    '\x1b[1;32mready\x1b[0m in 350\n',
    '2026-01-02T03:04:05Z [job];work (a.js:1:1) 50\n',
  ];
  for (const text of outputs)
    await assert.rejects(read(text), /no stacks in .*an application's output/, text);
  for (const stack of [
    'main',
    '(garbage collector)',
    'f (a.js:1:2)',
    'Main Thread;void run(int)',
  ]) {
    assert.deepEqual(await read(`${stack} 3\n`), { stacks: { [stack]: 3 }, ids: [], warnings: [] });
  }
});

test('of two columns of weights the second is used, with a warning', async () => {
  const { stacks, warnings } = await read('m;parse 30 50\nm;parse 1.5\t2\nm;new 0 4\nm;gone 5 0\n');
  assert.deepEqual(stacks, { 'm;parse': 52, 'm;new': 4 });
  assert.match(warnings.join(), /two columns/);
  assert.deepEqual((await read('m;Thread 7 5\nm;b 1\n')).stacks, { 'm;Thread 7': 5, 'm;b': 1 });
});

test('a record comes once, however often it is given', async () => {
  const file = write(collapsed(a, b));
  const [link, hard] = [scratch(), scratch()];
  fs.symlinkSync(file, link);
  fs.linkSync(file, hard);
  const overlapping = write(zlib.gzipSync(jsonLines(b, c)));
  const torn = write(collapsed(a).slice(0, -9));
  const [ids, warnings] = [[], []];
  const options = { onWarning: (message) => warnings.push(message) };
  await readEntries([torn, file, file, link, hard, overlapping], options, ({ header }) =>
    ids.push(header.id),
  );
  assert.deepEqual(ids, ['a', 'b', 'c']);
  assert.equal(warnings.at(-1), 'left out 1 repeated record');
  assert.deepEqual((await read(collapsed(a, { ...a, host: 'web-2' }))).ids, ['a', 'a']);

  assert.deepEqual(await readEntries([file, overlapping], { id: ['c'] }, () => {}), {
    total: 3,
    passed: 1,
  });

  const plain = write(PLAIN);
  fs.linkSync(plain, `${plain}.again`);
  assert.equal((await readProfile([plain, `${plain}.again`], {})).total, 9);
});

test('the latest records are remembered, and no others are taken for them', () => {
  const seen = new Seen(20_000);
  const repeats = (from, until) => {
    let count = 0;
    for (let n = from; n < until; n++) count += seen.repeats({ ...a, id: `run-${n}` });
    return count;
  };
  assert.deepEqual([repeats(0, 50_000), repeats(30_000, 50_000), repeats(0, 100)], [0, 20_000, 0]);
});

test('records that stand alone do not make one tree grow', async () => {
  const records = Array.from({ length: 6 }, (_, i) =>
    record({ label: `job ${i}`, stacks: { [`${'f;'.repeat(14_999)}g`]: 5 } }),
  );
  const entries = await entriesOf(collapsed(...records), { recordsOnly: true });
  assert.deepEqual(
    entries.map(({ tree, nodes }) => [tree.size, tree.path(nodes[0])[0]]),
    records.map(({ label }) => [30_003, `[${label}]`]),
  );
});

test('one warning says how much the recorder had to merge', async () => {
  const warningsOf = async (stacks) =>
    (await read(collapsed(record({ stacks }), record({ stacks })))).warnings;
  assert.deepEqual(await warningsOf({ 'a;(truncated);b': 30, c: 70 }), [
    'for 30% of the time, callers were merged into (truncated) to fit maxRecordKb: self times are right, and total times may be low',
  ]);
  assert.match(
    (await warningsOf({ 'a;(truncated);b': 30, '(truncated)': 5, c: 65 })).join(),
    /^for 35% .* for 5% the running function too$/,
  );
  assert.deepEqual(await warningsOf({ [`(truncated)${';f'.repeat(200)}`]: 50 }), []);
});

test('an empty record is a record', async () => {
  assert.deepEqual(await read(collapsed(record({ id: 'e', stacks: {} }))), {
    stacks: {},
    ids: ['e'],
    warnings: [],
  });
});

test('what cannot be read is an error that names the cause', async () => {
  const cases = [
    ['', /no stacks in .*slow\.log$/],
    ['hello\nworld\n', /no stacks in .*skipped 2 unreadable lines/],
    ['a 1\rb 2\r', /no stacks in/],
    [JSON.stringify(a, null, 2), /no stacks in/],
    [collapsed({ ...a, windowprof: 2 }), /line 1: log format version 2 is newer/],
    [jsonLines(a, { windowprof: 2 }), /line 2: log format version 2 is newer/],
    [`a 1\n${'f;'.repeat(32768)}f 1\n`, /line 2: a stack is deeper than the limit of 32768/],
    [`a 1\n${'x'.repeat(17 << 20)}`, /line 2: longer than the limit of 16 MiB/],
    [zlib.gzipSync(PLAIN).subarray(0, 20), /no stacks in .*gzip data is cut short/],
    [Buffer.from('fffe000061000000', 'hex'), /its text is UTF-32/],
    [Buffer.from('0000feff00000061', 'hex'), /its text is UTF-32/],
    [JSON.stringify([{ jsonPayload: a }], null, 2), /a record must be on one line/],
  ];
  for (const [content, message] of cases) await assert.rejects(read(content), message);
  await assert.rejects(readProfile([`${write('')}.gone`], {}), /cannot read .*gone: no such file/);
  await assert.rejects(readProfile([__dirname], {}), /cannot read /);
});

test('lines that end in CR alone are named as the cause', async () => {
  const warnings = [];
  await assert.rejects(
    readProfile([write('a 1\rb 2\r')], { onWarning: (message) => warnings.push(message) }),
  );
  assert.match(warnings.join(), /lines end in CR alone/);
});

test('a monstrous line in a log hides nothing after it', async () => {
  const { ids, warnings } = await read(`${collapsed(a)}${'x'.repeat(17 << 20)}\n${collapsed(b)}`);
  assert.deepEqual(ids, ['a', 'b']);
  assert.deepEqual(warnings, ['skipped 1 unreadable line, first at line 5']);
});

test('several files are added up, and an empty one among them is a warning', async () => {
  const warnings = [];
  const files = [write(collapsed(a)), write(''), write(jsonLines(b))];
  const profile = await readProfile(files, { onWarning: (message) => warnings.push(message) });
  assert.deepEqual([profile.total, profile.records, profile.unit], [1000, 2, 'ms']);
  assert.deepEqual(warnings, [`no stacks in ${files[1]}`]);
});

test('the tree follows distinct stacks, not the length of the file', async () => {
  const { tree, total } = await readProfile([write(PLAIN.repeat(100_000))], {});
  assert.deepEqual([tree.size, total], [4, 900_000]);
});

const node = (id, functionName, children, url = '', lineNumber = -1, columnNumber = -1) => ({
  id,
  callFrame: { functionName, url, lineNumber, columnNumber },
  children,
});
const PROFILE = {
  nodes: [
    node(1, '(root)', [2, 3]),
    node(2, '', [4], 'file:///my%20app/a.js', 0, 4),
    node(3, '(idle)'),
    node(4, 'x;y'),
  ],
  startTime: 1000,
  endTime: 11000,
  samples: [4, 3, 2, 4],
  timeDeltas: [0, 5000, -3000, 6000],
};

test('a .cpuprofile is read in time order, with positions from 1', async () => {
  const [{ tree, nodes, weights, timeline }] = await entriesOf(JSON.stringify(PROFILE, null, 2));
  const outer = '(anonymous) (/my app/a.js:1:5)';
  assert.deepEqual(
    nodes.map((one) => tree.path(one)),
    [[outer, 'x,y'], [outer], ['(idle)']],
  );
  assert.deepEqual(weights, [4, 3, 3]);
  assert.deepEqual(timeline, [0, 2, 1, 3, 2, 3, 0, 2]);
});

test('the older layout of a .cpuprofile gives the same', async () => {
  const nested = (id) => {
    const { callFrame, children = [] } = PROFILE.nodes[id - 1];
    const position = {
      lineNumber: callFrame.lineNumber + 1,
      columnNumber: callFrame.columnNumber + 1,
    };
    return {
      id,
      ...callFrame,
      ...position,
      hitCount: [0, 3, 3, 4][id - 1],
      children: children.map(nested),
    };
  };
  const older = { head: nested(1), startTime: 0.001, endTime: 0.011 };
  const sampled = { ...older, samples: PROFILE.samples, timestamps: [1000, 6000, 3000, 9000] };
  for (const profile of [sampled, older]) {
    assert.deepEqual(await read(JSON.stringify(profile)), await read(JSON.stringify(PROFILE)));
  }
});

test('a .cpuprofile past a limit is refused before it is parsed', async () => {
  const start = '{"timeDeltas":[],';
  await assert.rejects(
    read(`${start}"samples":[${'1,'.repeat(3e6)}1]`),
    /limit of 3000000 samples/,
  );
  await assert.rejects(
    read(`${start}"nodes":[${'"functionName"'.repeat(4e5 + 1)}`),
    /limit of 400000 nodes/,
  );
  const large = write(start.padEnd(65536));
  fs.truncateSync(large, 420e6);
  await assert.rejects(readProfile([large], {}), /larger than the limit of 100 MiB/);
});

test('a broken .cpuprofile says what is wrong', async () => {
  const cases = [
    [{ samples: [9, 3, 2, 4] }, /there is no node 9/],
    [{ samples: [4] }, /differ in length/],
    [{ samples: undefined }, /no "samples" list/],
    [{ nodes: [node(4, 'a', [3]), node(3, 'b', [4])] }, /cycle/],
  ];
  for (const [change, message] of cases)
    await assert.rejects(read(JSON.stringify({ ...PROFILE, ...change })), message);
  await assert.rejects(read(JSON.stringify(PROFILE).slice(0, -9)), /not a readable \.cpuprofile/);
});

test('a gzip and a .cpuprofile of many chunks are read whole', async () => {
  const lines = Array.from({ length: 500_000 }, (_, i) => `a;f${i % 7} 1\n`).join('');
  assert.deepEqual(await read(zlib.gzipSync(lines, { level: 0 })), await read(lines));

  const samples = Array(1_000_000).fill(1);
  const profile = {
    nodes: [{ id: 1, callFrame: { functionName: 'f' } }],
    samples,
    timeDeltas: samples.map(() => 1000),
  };
  assert.deepEqual((await read(JSON.stringify(profile))).stacks, { f: 999_999 });
});
