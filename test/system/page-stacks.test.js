const assert = require('node:assert/strict');
const { test } = require('node:test');
const { write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const MAIN = 'main (app.js:1:1)';
const PARSE = 'parse (node_modules/yaml/index.js:5:1)';
const profile = write(
  'app.folded',
  `${MAIN};load (app.js:9:1);${PARSE} 40
${MAIN};load (app.js:9:1) 10
${MAIN};save (app.js:20:1);${PARSE} 20
${MAIN};save (app.js:20:1);write (node:fs:3:1) 10
(idle) 20
`,
);
const url = writePage(profile);

test('a collapsed file has a graph with tooltips, and no incident views', async (t) => {
  const { page, tooltipAt, text } = await visit(t, url);
  assert.equal(await page.locator('#chart, #list, #summary').count(), 0);
  assert.equal(
    await tooltipAt(2, 0.2),
    'load app.js:9:1 Total 50 samples (50.0%) Self 10 samples (10.0%) Kind Own code',
  );
  assert.match(await tooltipAt(3, 0.2), /^parse .* Kind Dependency$/);
  assert.match(await tooltipAt(3, 0.75), /^write .* Kind Node$/);
  assert.match(await text('footer'), /^Own code Dependency Node Idle .* 100 samples in all$/);
});

test('a click zooms, and reset undoes it', async (t) => {
  const { clickFrame, tooltipAt, press } = await visit(t, url);
  await clickFrame(2, 0.6);
  assert.match(await tooltipAt(2, 0.01), /^save .* Total 30 samples \(30.0%\)/);
  assert.match(await tooltipAt(3, 0.7), /^write/);
  await press('Reset zoom');
  assert.match(await tooltipAt(2, 0.01), /^load/);
});

test('the graph flips, reverses, and leaves out idle time and foreign code', async (t) => {
  const { press, tooltipAt } = await visit(t, url);
  await press('Flip');
  assert.match(await tooltipAt(-2, 0.9), /^\(idle\) Total 20 samples/);
  await press('Flip');
  await press('Reverse');
  assert.match(await tooltipAt(1, 0.1), /^parse .* Total 60 samples \(60.0%\)/);
  assert.match(await tooltipAt(2, 0.5), /^save .* Total 20 samples/);
  await press('Idle');
  await press('Only my code');
  assert.match(await tooltipAt(1, 0.1), /^load .* Total 50 samples \(62.5%\) Self 50 samples/);
});

test('--reverse and --title set how the page opens', async (t) => {
  const { page, tooltipAt } = await visit(t, writePage(profile, '--reverse', '--title', 'Friday'));
  assert.equal(await page.title(), 'Friday');
  assert.match(await tooltipAt(1, 0.1), /^parse/);
});

test('a search gives the matched share, colours the matches and steps through them', async (t) => {
  const { page, keys, press, text, colorAt } = await visit(t, url);
  const plain = await colorAt(3, 0.2);
  await keys('/');
  await page.keyboard.type('PARSE');
  assert.equal(await text('output'), '60.0% matched, 60 samples');
  assert.notDeepEqual(await colorAt(3, 0.2), plain);
  await keys('Enter', 'Enter');
  assert.match(await text('output'), /^2 of 2/);
  assert.match(await text('.inspector'), /^parse .* Total 20 samples/);
  await press('Previous match');
  assert.match(await text('.inspector'), /^parse .* Total 40 samples/);

  const field = page.getByPlaceholder('Search');
  await field.fill('^(save|load)');
  assert.equal(await text('output'), 'No match');
  await press('.*');
  assert.equal(await text('output'), '80.0% matched, 80 samples');
  await field.fill('(');
  assert.match(await text('output'), /Invalid regular expression/);
});

test('a hidden frame is listed, and comes back', async (t) => {
  const { clickFrame, tooltipAt, press } = await visit(t, url);
  await clickFrame(3, 0.2, ['Alt']);
  assert.match(await tooltipAt(2, 0.2), /^load .* Self 50 samples/);
  await press(`Hidden: ${PARSE}`);
  assert.match(await tooltipAt(2, 0.21), /^load .* Self 10 samples/);
});

test('the arrow keys move among frames', async (t) => {
  const { page, keys, text, rows } = await visit(t, url);
  await page.locator('.scroller').focus();
  await keys('ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter', 'ArrowDown', 'ArrowRight');
  assert.match(await text('.inspector'), /^write node:fs:3:1 Total 10 samples/);
  await keys('c');
  assert.deepEqual(await rows('Callers'), ['10 samples 10.0% save app.js:20:1']);
});

test('the trees open and close, with total and self', async (t) => {
  const { page, tab, rows, clickRow, keys, text } = await visit(t, url);
  await tab('Call tree');
  assert.deepEqual(await rows('Tree'), [
    '80 samples 80.0% 0 samples 0.0% main app.js:1:1',
    '50 samples 50.0% 10 samples 10.0% load app.js:9:1',
    '40 samples 40.0% 40 samples 40.0% parse node_modules/yaml/index.js:5:1',
    '30 samples 30.0% 0 samples 0.0% save app.js:20:1',
    '20 samples 20.0% 20 samples 20.0% (idle)',
  ]);
  await clickRow('Tree', 'main');
  assert.equal((await rows('Tree')).length, 2);
  await keys('ArrowRight');
  assert.equal((await rows('Tree')).length, 5);
  await page.getByPlaceholder('Search').fill('write');
  await keys('Enter');
  assert.match(await text('.row[aria-selected=true]'), /^10 samples .* write/);

  await tab('Backtraces');
  await clickRow('Tree', 'parse');
  assert.deepEqual((await rows('Tree')).slice(0, 4), [
    '60 samples 60.0% 60 samples 60.0% parse node_modules/yaml/index.js:5:1',
    '40 samples 40.0% 0 samples 0.0% load app.js:9:1',
    '40 samples 40.0% 0 samples 0.0% main app.js:1:1',
    '20 samples 20.0% 0 samples 0.0% save app.js:20:1',
  ]);
});

test('the table of functions sorts, and leads to callers and callees', async (t) => {
  const { tab, rows, press, clickRow } = await visit(t, url);
  await tab('Functions');
  assert.match((await rows('Functions'))[0], /^60 samples 60.0% 60 samples 60.0% parse/);
  await press('Total');
  assert.match((await rows('Functions'))[0], /^0 samples 0.0% 80 samples 80.0% main/);
  await clickRow('Functions', 'parse');
  assert.deepEqual(await rows('Callers'), [
    '40 samples 40.0% load app.js:9:1',
    '20 samples 20.0% save app.js:20:1',
  ]);
  await clickRow('Callers', 'save');
  assert.deepEqual(await rows('Callees'), [
    '20 samples 20.0% parse node_modules/yaml/index.js:5:1',
    '10 samples 10.0% write node:fs:3:1',
  ]);
});

test('against a baseline, what is new is red and what is gone is blue', async (t) => {
  const [after, before] = [
    write('after', 'same 5\nnew 5\n'),
    write('before', 'same 50\ngone 30\nalso 20\n'),
  ];
  const { tooltipAt, colorAt, press, text } = await visit(
    t,
    writePage(after, '--baseline', before),
  );
  const [added, removed] = [await colorAt(1, 0.6), await colorAt(1, 0.8)];
  assert.ok(added[0] > added[2] + 50 && removed[2] > removed[0] + 50, `${added} and ${removed}`);
  assert.match(
    await tooltipAt(1, 0.6),
    /^new Total 5 samples \(50.0%\) against 0 samples \(0.0%\), \+50 pt/,
  );
  assert.match(
    await tooltipAt(1, 0.8),
    /^gone Total 0 samples \(0.0%\) against 30 samples \(30.0%\), −30 pt/,
  );
  await press('Compare with baseline');
  assert.match(await text('footer'), /10 samples in all$/);
});

test('a .cpuprofile is in milliseconds, and has a time order', async (t) => {
  const node = (id, functionName, children) => ({
    id,
    children,
    callFrame: {
      functionName,
      scriptId: '1',
      url: id > 1 ? 'a.js' : '',
      lineNumber: id,
      columnNumber: 0,
    },
  });
  const cpuprofile = {
    nodes: [node(1, '(root)', [2, 3]), node(2, 'first'), node(3, 'second')],
    startTime: 0,
    endTime: 4000,
    samples: [2, 3, 3, 3],
    timeDeltas: [0, 1000, 1000, 1000],
  };
  const { tab, tooltipAt } = await visit(
    t,
    writePage(write('a.cpuprofile', JSON.stringify(cpuprofile))),
  );
  assert.match(await tooltipAt(1, 0.1), /^second a.js:4:1 Total 3 ms \(75.0%\)/);
  await tab('Time order');
  assert.match(await tooltipAt(1, 0.11), /^first a.js:3:1 Total 1 ms/);
});

test('what --min-width merged is named on the page', async (t) => {
  const { text, tooltipAt } = await visit(t, writePage(profile, '--min-width', '15%'));
  assert.match(await text('.notice'), /merged 1 frame under 15% of the profile/);
  assert.match(await tooltipAt(3, 0.75), /^\(too small\) Total 10 samples/);
});

test('the canvas follows the density of the screen, the size of the window and the theme', async (t) => {
  const { page, keys, colorAt, tooltipAt } = await visit(t, url, {
    deviceScaleFactor: 2,
    colorScheme: 'dark',
  });
  const dark = await colorAt(1, 0.5);
  await keys('t');
  const light = await colorAt(1, 0.5);
  assert.ok(
    light.every((channel, i) => channel > dark[i]),
    `${light} and ${dark}`,
  );

  await page.setViewportSize({ width: 700, height: 700 });
  assert.match(await tooltipAt(1, 0.9), /^\(idle\)/);
  const [pixels, width] = await page.$eval('#flame canvas', (canvas) => [
    canvas.width,
    canvas.clientWidth,
  ]);
  assert.ok(width > 600 && width < 700);
  assert.equal(pixels, 2 * width);
});

test('a stack far deeper than a canvas can be tall is drawn to its leaf', async (t) => {
  const frames = Array.from({ length: 8000 }, (_, i) => `f${i}`);
  const { page, tooltipAt, colorAt, clickFrame, tab, rows, keys, text } = await visit(
    t,
    writePage(write('deep', `${frames.join(';')} 7\n`)),
  );
  await page.$eval('.scroller', (scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  assert.notDeepEqual(await colorAt(-1, 0.5), [0, 0, 0]);
  assert.match(await tooltipAt(-1, 0.5), /^f7999 Total 7 samples \(100.0%\) Self 7 samples/);
  await clickFrame(-1, 0.5);
  await page.reload();
  assert.match(await text('.inspector'), /^f7999 /);
  await keys('r');
  assert.match(await tooltipAt(1, 0.5), /^f7999 /);
  await tab('Call tree');
  await page.locator('[aria-label=Tree]').press('End');
  assert.match((await rows('Tree')).at(-1), /8000 ?f7999$/);
});
