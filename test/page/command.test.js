const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { setTimeout } = require('node:timers/promises');
const { INCIDENTS, dataOf, flame, folder, record, write } = require('./logs');

const log = write('slow.log', INCIDENTS);
const read = (name) => fs.readFileSync(path.join(folder, name), 'utf8');

test('writes windowprof.html from windowprof.log when told nothing', () => {
  write('windowprof.log', INCIDENTS);
  const { status, stdout, stderr } = flame([]);
  assert.deepEqual([status, stdout, stderr], [0, '', 'windowprof: wrote windowprof.html\n']);
  const { records, title } = dataOf(read('windowprof.html'));
  assert.equal(title, 'windowprof.log');
  assert.deepEqual(
    records.map(({ cause }) => cause),
    ['code', 'neighbour', 'upstream', 'code', 'blocked'],
  );
});

test('works in a pipe, and tells the reader of the page what was left out', () => {
  const input = INCIDENTS + record({ id: 'cut', stacks: [['a', 1]] }).replace(/#{"end.*\n/, '');
  const { stdout, stderr } = flame(['-', '-o', '-', '--label', 'users', '--no-idle'], { input });
  const { records, notes } = dataOf(stdout);
  assert.deepEqual(
    records.map(({ weights }) => weights),
    [
      [300, 100, 20],
      [240, 60],
    ],
  );
  assert.match(stderr, /warning: standard input: skipped 1 record cut short/);
  assert.equal(notes[0], 'Not the whole log: --label users left out 3 of 5 records.');
  assert.match(notes[1], /filtered with --no-idle/);
  assert.match(notes[2], /skipped 1 record cut short/);
});

test('a baseline takes the filters, but not those that pick out the incident', () => {
  const { stdout } = flame([
    log,
    '--baseline',
    log,
    '--id',
    'run-1',
    '--label',
    'users',
    '-o',
    '-',
  ]);
  const { records, baseline } = dataOf(stdout);
  assert.deepEqual([records.length, baseline.records.length], [1, 2]);
});

test('source maps give the page original names', () => {
  const map = { version: 3, sources: ['../src/view.ts'], names: ['render'], mappings: 'AASAA' };
  fs.mkdirSync(path.join(folder, 'dist'));
  write('dist/app.js', 'r()\n//# sourceMappingURL=app.js.map\n');
  write('dist/app.js.map', JSON.stringify(map));
  const input = record({ id: '1', cwd: folder, stacks: [['r (dist/app.js:1:1)', 10]] });
  const { records } = dataOf(flame(['-', '--source-maps', '-o', '-'], { input }).stdout);
  assert.match(records[0].verdict, /src\/view\.ts:10$/);
});

test('--open hands the page to the desktop, and only warns if there is none', {
  skip: process.platform !== 'linux',
}, async () => {
  const env = { ...process.env, PATH: folder };
  const missing = flame([log, '-o', 'open.html', '--open'], { env });
  assert.equal(missing.status, 0);
  assert.match(missing.stderr, /cannot open a browser with xdg-open: no such file or directory/);

  write('xdg-open', '#!/bin/sh\necho "$1" > opened\n');
  fs.chmodSync(path.join(folder, 'xdg-open'), 0o755);
  write('opened', '');
  flame([log, '-o', 'open.html', '--open'], { env });
  for (let tries = 0; tries < 500 && !read('opened'); tries++) await setTimeout(20);
  assert.equal(read('opened'), `${fs.realpathSync(folder)}/open.html\n`);
});

for (const [args, status, message] of [
  [[log, '-o', `./${log}`], 2, /will not write over .\/slow.log: it is one of the inputs/],
  [
    [log, '-o', 'nowhere/page.html'],
    2,
    /cannot write nowhere\/page.html: no such file or directory/,
  ],
  [[log, '-o', '-', '--open'], 2, /--open needs a file/],
  [[log, '--min-width', '101'], 2, /It must be a percentage, from 0 to 100/],
  [[log, '--since', '2030-01-01T00:00:00Z'], 1, /nothing matches the filters since .*20(29|30)/],
  [[write('empty', '')], 2, /no stacks in empty/],
  [
    [log, '--label', 'prices', '--baseline', write('other.log', record({ id: '1' }))],
    1,
    /nothing matches the filters in other.log/,
  ],
]) {
  test(`refuses ${args.join(' ')}`, () => {
    const result = flame(['-o', 'refused.html', ...args]);
    assert.match(result.stderr, message);
    assert.equal(result.status, status);
    assert.equal(fs.existsSync(path.join(folder, 'refused.html')), false);
    assert.equal(read(log), INCIDENTS);
  });
}
