// Exports, read back by the tools that they are for: go tool pprof and speedscope.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { cli, collapsed, HANDLE, RENDER, record, scratch, write } = require('../reader/helpers');
const { launchChromium } = require('./chromium');

const LOG = write(
  collapsed(
    record({
      stacks: { [`${HANDLE};${RENDER}`]: 430, '(idle)': 70 },
      timeline: [0, 200, 1, 70, 0, 230],
    }),
    record({
      label: 'job',
      start: '2026-12-25T10:00:01.000Z',
      stacks: { '(anonymous) (job.js:1:1)': 250 },
    }),
  ),
);

function exported(name) {
  const file = scratch(name);
  assert.equal(cli(['export', LOG, '-o', file]).status, 0);
  return file;
}

test('go tool pprof shows the same times, lines and labels', () => {
  const file = exported('slow.pb.gz');
  const top = (...flags) =>
    execFileSync('go', ['tool', 'pprof', '-top', ...flags, file], { encoding: 'utf8' });
  const all = top('-lines');
  assert.match(all, /Type: wall/);
  assert.match(all, /of 750ms total/);
  assert.match(all, /430ms .* 430ms .* render lib\/view\.js:40/);
  assert.match(all, /\[GET \/users\/:id\]/);
  assert.match(top('-tagfocus=label=job'), /accounting for 250ms.*\(anonymous job\.js:1\)/s);
});

/** What speedscope made of a file, through its own export: milliseconds by leaf, in time order. */
async function throughSpeedscope(browser, file) {
  const page = await browser.newPage();
  const home = path.dirname(require.resolve('speedscope/package.json'));
  await page.goto(pathToFileURL(path.join(home, 'dist/release/index.html')).href);
  await page.setInputFiles('input[type=file]', file);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByText('Export').click(),
  ]);
  const { shared, profiles } = JSON.parse(fs.readFileSync(await download.path(), 'utf8'));
  const [{ events, unit }] = profiles;
  const open = [];
  const leaves = [];
  for (const [i, { type, frame, at }] of events.entries()) {
    if (type === 'O') open.push(shared.frames[frame].name.split(' ')[0]);
    else open.pop();
    if (open.length === 0 || events[i + 1].at === at) continue;
    if (leaves.at(-1)?.[0] !== open.at(-1)) leaves.push([open.at(-1), 0]);
    leaves.at(-1)[1] += (events[i + 1].at - at) / (unit === 'microseconds' ? 1000 : 1);
  }
  return leaves.map(([name, ms]) => `${name.replace(/[()]/g, '')} ${ms}`);
}

test('speedscope shows the same times in the same order', async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const inOrder = ['render 200', 'idle 70', 'render 230', 'anonymous 250'];
  // In a .cpuprofile speedscope hides `(idle)`, which leaves its time with the label.
  assert.deepEqual(
    await throughSpeedscope(browser, exported('slow.cpuprofile')),
    inOrder.with(1, '[GET 70'),
  );
  assert.deepEqual(await throughSpeedscope(browser, exported('trace.json')), inOrder);
  assert.deepEqual(await throughSpeedscope(browser, exported('slow.txt')), [
    'render 430',
    'anonymous 250',
    'idle 70',
  ]);
});
