// Beside other profilers on the same thread.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { weight } = require('../support/log');
const { assertCoexists } = require('../support/neighbours');
const { newFolder, scenario } = require('../support/scenario');
const { test } = require('../support/test');

test('an inspector session', () =>
  assertCoexists(() => {
    const session = new (require('node:inspector/promises').Session)();
    session.connect();
    return {
      start: () => session.post('Profiler.enable').then(() => session.post('Profiler.start')),
      stop: () => session.post('Profiler.stop').then(JSON.stringify),
    };
  }));

test('a second copy of windowprof', () => {
  const root = path.join(__dirname, '../..');
  const copy = newFolder();
  for (const part of ['package.json', 'lib', 'build/Release/windowprof.node']) {
    fs.cpSync(path.join(root, part), path.join(copy, part), { recursive: true });
  }
  fs.symlinkSync(path.join(root, 'node_modules'), path.join(copy, 'node_modules'));
  return assertCoexists((folder) => {
    const second = require(folder);
    return {
      start: () => second.start({ file: false, attribute: true }),
      stop: () => second.capture({ lastMs: 60_000 }).then(JSON.stringify).finally(second.stop),
    };
  }, copy);
});

for (const stops of [true, false]) {
  test(`--cpu-prof, ${stops ? 'stopping first' : 'running to the exit'}`, async () => {
    const { dir, records } = await scenario(
      async ({ wp, spin }, stops) => {
        wp.start({ stallMs: false });
        const both = () => spin(100);
        await wp.dump({ since: both().since });
        if (stops) await wp.stop();
      },
      { data: stops, flags: ['--cpu-prof', '--cpu-prof-name=theirs'] },
    );
    assert.ok(weight(records[0], 'both') > 0);
    assert.match(fs.readFileSync(path.join(dir, 'theirs'), 'utf8'), /"both"/);
  });
}

test('after stop, another profiler gets its idle samples again', async () => {
  const { result } = await scenario(async ({ wp, sleep }) => {
    const session = new (require('node:inspector/promises').Session)();
    wp.start({ file: false });
    await wp.stop();
    session.connect();
    await session.post('Profiler.enable');
    await session.post('Profiler.start');
    await sleep(300);
    const { profile } = await session.post('Profiler.stop');
    return profile.nodes.find(({ callFrame }) => callFrame.functionName === '(idle)').hitCount;
  });
  assert.ok(result > 5);
});
