const assert = require('node:assert/strict');
const { test } = require('node:test');
const { version } = require('../../package.json');
const {
  cli,
  collapsed,
  HANDLE,
  jsonLines,
  parseLines,
  RENDER,
  record,
  startCli,
  unlabelled,
  write,
} = require('./helpers');

const ROUTER = 'next (node_modules/router/i.js:1:1)';
const LOG = write(
  collapsed(
    record({
      id: 'late',
      start: '2026-12-25T10:32:00.000Z',
      stacks: { [`${HANDLE};${RENDER}`]: 900 },
    }),
    record({
      id: 'early',
      stacks: { [`emit (node:events:1:1);${ROUTER};${HANDLE};${RENDER}`]: 430, '(idle)': 70 },
    }),
    record({
      id: 'job',
      label: 'job',
      start: '2026-12-25T10:40:00.000Z',
      stacks: { '(idle)': 100 },
    }),
  ),
);
const rows = (...args) => parseLines(cli([...args, '--json']).stdout);

test('list shows records in time order', () => {
  assert.equal(
    cli(['list', LOG, '--until', '2026-12-25 10:35']).stdout,
    `START                     MS  TRIGGER  ID     LABEL           VERDICT
2026-12-25 10:00:00.000  500  slow     early  GET /users/:id  86% in render, lib/view.js:40
2026-12-25 10:32:00.000  900  slow     late   GET /users/:id  100% in render, lib/view.js:40
`,
  );
  const [job] = rows('list', LOG, '--label', 'job');
  assert.deepEqual(
    [job.id, job.ms, job.cause, job.verdict],
    ['job', 100, 'idle', 'mostly waiting (100%)'],
  );
});

test('list groups by label', () => {
  assert.deepEqual(rows('list', LOG, '--by', 'label')[0], {
    label: 'GET /users/:id',
    count: 2,
    medianMs: 700,
    worstMs: 900,
    worstId: 'late',
    totalMs: 1400,
    culprit: 'render, lib/view.js:40',
    culpritCount: 2,
    requests: 2,
    waitedMs: 1400,
  });
});

test('a stall goes by whoever held the loop, and never by a victim', () => {
  const also = [{ trigger: 'slow', label: 'GET /cart', ms: 499 }];
  const stall = (others) => unlabelled('stall', { also, blame: others && { own: 0, others } });
  const labelFor = (others) =>
    rows('list', write(collapsed(stall(others))), '--by', 'label').find((row) => row.count).label;
  assert.equal(labelFor([{ label: 'reindex', ms: 430 }]), 'reindex');
  assert.equal(labelFor([{ label: 'GET /cart', ms: 3 }]), 'stall');
  assert.equal(labelFor(undefined), 'stall');
});

test('top counts a recursive function once, and labels not at all', () => {
  const found = rows('top', write('[x];a;b;a;b 3\n[x];a 1\n[y];[unknown] 2\n'));
  assert.deepEqual(
    found.map(({ name, self, total }) => [name, self, total]),
    [
      ['b', 3, 3],
      ['[unknown]', 2, 2],
      ['a', 1, 4],
    ],
  );
});

test('top groups by package and by file, and says that it is a sum', () => {
  const totals = (by) =>
    Object.fromEntries(
      rows('top', LOG, '--by', by, '--no-idle').map((row) => [row.name, row.total]),
    );
  assert.deepEqual(totals('package'), { '(application)': 1330, '(node)': 430, router: 430 });
  assert.equal(totals('file')['lib/view.js'], 1330);
  assert.match(
    cli(['top', LOG, '-n', '1']).stdout,
    /^1500 ms, summed over 3 records\n.*\n1330 +88.7%.*render.*\nand 4 more/,
  );
});

test('top shows callers', () => {
  assert.deepEqual(
    rows('top', LOG, '--callers', 'handle').map(({ caller, total }) => [caller, total]),
    [
      ['(no caller)', 900],
      [ROUTER, 430],
    ],
  );
});

test('top compares per record, across moved lines', () => {
  const before = write(collapsed(record({ stacks: { 'f (a.js:1:1)': 100, gone: 50, same: 7 } })));
  const after = record({ stacks: { 'f (a.js:9:1)': 400, fresh: 20, same: 7 } });
  const found = rows('top', write(collapsed(after, after)), '--baseline', before);
  assert.deepEqual(
    found.map(({ name, change }) => [name, change]),
    [
      ['f', 300],
      ['fresh', 20],
      ['gone', -50],
    ],
  );
});

test('tail explains a record, with foreign frames folded', () => {
  assert.equal(
    cli(['tail', LOG, '--no-follow', '--id', 'early']).stdout,
    `2026-12-25 10:00:00.000  500 ms  slow  GET /users/:id  early
  ██████████████████████████░░░░  █ js 430  ░ idle 70
  86% in render, lib/view.js:40
  [node, router] > ${HANDLE} > ${RENDER}

`,
  );
  assert.deepEqual(cli(['tail', LOG, '--no-follow', '-n', '2']).stdout.match(/late|early|job$/gm), [
    'late',
    'job',
  ]);
});

test('no control character gets from a log to the output', () => {
  const evil = '\x1b]0;x\x07\x9b2J\r\n';
  const file = write(
    jsonLines(
      record({
        id: evil,
        label: evil,
        host: evil,
        tags: { [evil]: evil },
        http: { status: evil, traceId: evil },
        stacks: { [`${evil} (${evil}:1:1)`]: 5 },
        also: [{ trigger: evil, ms: 1 }],
        folded: [{ label: evil, requests: 2, ms: 9, relation: 'turn', ids: [[4, evil]] }],
        awaits: [{ what: evil, site: evil, count: 1, ms: 1 }],
        inFlight: [{ label: evil, ms: 1, waiting: evil }],
        error: { name: evil, code: evil, frame: evil },
      }),
    ),
  );
  const commands = [
    'tail --no-follow',
    'summary',
    'list',
    'list --json',
    'top',
    'export',
    'export --format trace',
    'top --source-maps',
  ];
  for (const [name, ...flags] of commands.map((command) => command.split(' '))) {
    const { stdout, stderr, status } = cli([name, file, ...flags]);
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]/u, name);
  }
});

test('exit codes tell no match from an error', () => {
  const outcome = (args, input) => {
    const { status, stderr } = cli(args, { input });
    return `${status} ${stderr.trim()}`;
  };
  assert.equal(outcome(['list', LOG, '--id', 'none']), '1 windowprof: nothing matches the filters');
  assert.equal(outcome(['top', '-'], ''), '2 windowprof: no stacks in standard input');
  assert.equal(
    outcome(['top', '-'], 'a 1\nb\n'),
    '0 windowprof: warning: standard input: skipped 1 unreadable line, first at line 2',
  );
  assert.match(outcome(['list', LOG, '--min-ms', 'x']), /^2 .*must be a number/);
  assert.equal(cli(['--version']).stdout, `${version}\n`);
});

test('a closed pipe ends it quietly', async (t) => {
  const lines = Array.from({ length: 50_000 }, (_, i) => `main;function${i} 1\n`);
  const run = startCli(t, ['export', write(lines.join(''))]);
  await run.until(/main/);
  run.child.stdout.destroy();
  const { status, stderr } = await run.exited;
  assert.deepEqual([status, stderr], [0, '']);
});
