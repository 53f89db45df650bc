const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');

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

module.exports = { throughSpeedscope };
