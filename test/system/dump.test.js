// `windowprof dump` against running processes.

const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { once, sleep } = require('../support/kit');
const { launch, newFolder } = require('../support/scenario');
const { test } = require('../support/test');

const MAIN = path.join(__dirname, '../../lib/tools/cli/main.js');

const dump = (cwd, ...words) =>
  new Promise((resolve) =>
    execFile(process.execPath, [MAIN, 'dump', ...words], { cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
const visible = (dir) => fs.readdirSync(dir).filter((name) => !name.startsWith('.script-'));

async function stuck({ wp, fs, worker, once, spin }, how) {
  wp.start({ hangMs: false, stallMs: false, file: how === 'native' ? 'link.log' : undefined });
  const waitForEver = ({ wp }) => {
    wp.start({ stallMs: false });
    wp.track('in a worker', () => new Promise((resolve) => setTimeout(resolve, 60_000)));
  };
  if (how === 'waiting') await once(worker(waitForEver), 'message');
  wp.track(how, function busy() {
    if (how !== 'waiting') spin(250);
    fs.writeSync(1, 'ready');
    if (how === 'script') while (true) spin(100);
    // It ends when its parent does.
    if (how === 'native')
      require('node:child_process').spawnSync('cat', ['-'], { stdio: [1, 'ignore', 'ignore'] });
    return new Promise((resolve) => setTimeout(resolve, 60_000));
  });
}

test('every process and worker on a log answers once, even if its loop is blocked', {
  skip: process.platform === 'win32',
}, async (t) => {
  const dir = newFolder();
  fs.symlinkSync('windowprof.log', path.join(dir, 'link.log'));
  const runs = ['waiting', 'script', 'native'].map((data) => launch(stuck, { dir, data }));
  t.after(() =>
    Promise.all(
      runs.map(({ child, ended }) => child.kill('SIGKILL') && child.stdout.destroy() && ended),
    ),
  );
  await Promise.all(runs.map(({ child }) => once(child.stdout, 'data')));

  const { code, stdout, stderr } = await dump(dir, '--json');
  assert.deepEqual([code, stderr], [0, '']);
  const answers = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const labels = answers.map(({ inFlight }) => inFlight[0].label);
  assert.deepEqual(labels.toSorted(), ['in a worker', 'native', 'script', 'waiting']);
  const verdictOf = (label) => answers[labels.indexOf(label)].verdict;
  assert.match(verdictOf('script'), /^the loop has been blocked for \d+ ms so far: /);
  assert.match(verdictOf('native'), /^blocked in a native call for \d+ ms so far/);
  assert.doesNotMatch(verdictOf('waiting'), /blocked/);
  assert.deepEqual(
    runs[0].records.map(({ trigger }) => trigger),
    Array(4).fill('manual'),
  );
  assert.deepEqual(visible(dir), ['link.log', 'windowprof.log']);
});

test('a request that was left behind is not answered, and the next one is', async (t) => {
  const dir = newFolder();
  const name = `app-1.log`;
  fs.writeFileSync(path.join(dir, `.${name}.dump-request`), '');
  const run = launch(
    ({ wp }) => {
      wp.start({ file: 'app-1.log', stallMs: false, format: 'json' });
      wp.track('open job', () => new Promise((resolve) => setTimeout(resolve, 60_000)));
      console.log('ready');
    },
    { dir },
  );
  t.after(() => run.child.kill('SIGKILL') && run.ended);
  await once(run.child.stdout, 'data');
  await sleep(400);
  const { stdout } = await dump(dir, name);
  assert.match(
    stdout,
    new RegExp(`manual .* pid ${run.child.pid}[^]*1 open request\\n +1 +open job +oldest \\d+ ms`),
  );
  assert.deepEqual([run.read(name).length, visible(dir)], [1, [name]]);
});

test('it says so when nobody answers, or nobody can be asked', async () => {
  const dir = newFolder();
  fs.writeFileSync(path.join(dir, 'windowprof.log'), '');
  const cases = [
    [[], 1, /no process answered: none is writing windowprof.log/],
    [['other.log'], 2, /cannot read other.log: no such file/],
    [['missing/a.log'], 2, /cannot ask for a dump by making .*missing/],
    [['app-%p.log'], 2, /real name/],
    [['-'], 2, /needs a log file/],
    [['.'], 2, /not a file/],
  ];
  await Promise.all(
    cases.map(async ([words, status, message]) => {
      const { code, stderr } = await dump(dir, ...words);
      assert.match(stderr, message);
      assert.equal(code, status);
    }),
  );
  assert.deepEqual(visible(dir), ['windowprof.log']);
});
