// The `verdicts` option: one small line for each record.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { explain } = require('../..');
const { cli, parseLines } = require('../reader/helpers');
const { launch, newFolder, scenario } = require('../support/scenario');

/** Requests and their time, by label and cause. */
function sums(rows) {
  const totals = {};
  for (const { label, cause, requests, waitedMs } of rows.filter(({ requests }) => requests > 0)) {
    const [count, ms] = totals[`${label} ${cause}`] ?? [0, 0];
    totals[`${label} ${cause}`] = [count + requests, ms + waitedMs];
  }
  return totals;
}

test("the lines say what explain() says, and add up to summary's counts", async () => {
  const dir = newFolder();
  const { records } = await scenario(
    async ({ wp, sleep, spin }) => {
      const tags = { long: 'é'.repeat(1000), more: '"'.repeat(900) };
      wp.start({ verdicts: 'verdicts.log', slowMs: 60, stallMs: false, maxRecordsPerMinute: 3 });
      for (let round = 0; round < 4; round++) {
        await Promise.all(
          Array.from({ length: 10 }, () => wp.track('nap', () => sleep(100), { tags })),
        );
        await sleep(150);
        wp.track('crunch', () => spin(100));
        await sleep(150);
      }
      await wp.stop();
    },
    { dir },
  );
  const text = fs.readFileSync(path.join(dir, 'verdicts.log'), 'utf8');
  assert.ok(text.split('\n').every((line) => Buffer.byteLength(line) <= 2048));
  const lines = parseLines(text);
  for (const record of records.filter(({ trigger }) => trigger === 'slow')) {
    const { cause, culprit, verdict } = lines.find(({ id }) => id === record.id);
    assert.deepEqual({ cause, culprit, text: verdict }, explain(record));
  }
  const problems = parseLines(cli(['summary', '--json'], { cwd: dir }).stdout);
  const routes = problems.flatMap(({ cause, routes }) =>
    routes.map((route) => ({ cause, ...route })),
  );
  assert.deepEqual(sums(lines), sums(routes));
  assert.equal(
    lines.reduce((total, { requests }) => total + requests, 0),
    44,
  );
});

test('a crash gets its line before the exit, with no log at all', async () => {
  const { stdout } = await launch(({ wp }) => {
    wp.start({ file: false, verdicts: '-' });
    setTimeout(function applyCoupon() {
      throw new TypeError('secret');
    }, 50);
  }).ended;
  const line = parseLines(stdout).find((one) => one?.windowprof_verdict);
  assert.deepEqual([line.trigger, line.cause], ['crash', 'crash']);
  assert.match(line.verdict, /uncaught TypeError, thrown in applyCoupon/);
});

test('readers pass over the lines where they share a file with the log', async () => {
  const dir = newFolder();
  const { stdout } = await launch(async ({ wp, sleep }) => {
    wp.start({ file: '-', verdicts: '-', slowMs: 20, stallMs: false });
    for (const label of ['a', 'b']) await wp.track(label, () => sleep(40)).then(() => sleep(200));
    await wp.stop();
    process.exit();
  }).ended;
  assert.equal(stdout.match(/windowprof_verdict/g).length, 2);
  fs.writeFileSync(path.join(dir, 'windowprof.log'), stdout);
  const listed = cli(['list', '--json'], { cwd: dir });
  assert.deepEqual([parseLines(listed.stdout).length, listed.stderr], [2, '']);
});

test('a reader that never reads costs lines and one warning, and nothing else', async () => {
  const { result } = await scenario(async ({ wp, fs }) => {
    require('node:child_process').execFileSync('mkfifo', ['pipe']);
    fs.openSync('pipe', fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const warnings = [];
    wp.on('warning', ({ code }) => warnings.push(code));
    wp.start({ file: false, verdicts: 'pipe', stallMs: false });
    const tags = { padding: 'x'.repeat(900) };
    for (let i = 0; i < 500 && warnings.length === 0; i++)
      await Promise.all(Array.from({ length: 20 }, () => wp.dump({ lastMs: 1, tags })));
    await wp.stop();
    return warnings;
  });
  assert.deepEqual(result, ['WINDOWPROF_VERDICTS_LOST']);
});

test('a file that cannot be opened is an error of start()', async () => {
  const { result } = await scenario(({ wp }) => {
    try {
      wp.start({ verdicts: '.' });
    } catch ({ code }) {
      return [code, wp.stats().running];
    }
  });
  assert.deepEqual(result, ['EISDIR', false]);
});
