// Getting around the page: the keyboard, the Back button and small windows.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { INCIDENTS, record, write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const url = writePage(write('slow.log', INCIDENTS));
const PHONE = { viewport: { width: 390, height: 750 } };
const LAPTOP = { viewport: { width: 1366, height: 650 } };

test("Tab and Shift+Tab pass through a table's headings, and Enter on one only sorts", async (t) => {
  const { page, keys, focused, rows, text } = await visit(t, `${url}#record=run-1`);
  await page.locator('[aria-label=Records]').focus();
  const stops = [];
  for (const key of [...Array(4).fill('Tab'), ...Array(4).fill('Shift+Tab')]) {
    await keys(key);
    stops.push(await focused());
  }
  assert.deepEqual(stops, [
    'Label',
    'Time',
    'Duration',
    'Record run-1',
    'Duration',
    'Time',
    'Label',
    'Records',
  ]);
  await keys('Tab', 'Enter');
  assert.match((await rows('Records'))[0], /^GET \/prices/);
  assert.equal(await text('#summary h2'), 'GET /users/:id');
});

test('a view that a key opens takes the focus', async (t) => {
  const { keys, focused, text, problems } = await visit(t, `${url}#record=run-1`);
  for (const [key, name] of Object.entries({
    5: 'Functions',
    4: 'Tree',
    2: 'Graph',
    c: 'Functions',
  })) {
    await keys(key);
    assert.equal(await focused(), name, key);
  }
  await keys('p');
  const rank = (await problems()).findIndex((each) => each.includes('render, lib'));
  await keys(...Array(rank + 1).fill('ArrowDown'), 'ArrowUp');
  assert.match(await focused(), /render, lib\/view.js:40/);
  await keys('Enter');
  assert.equal(await focused(), 'Records');
  assert.equal(await text('.verdict'), '80% in render, lib/view.js:40');
  await keys('Escape');
  assert.match(await text('#summary h2'), /problems$/);
});

test('Back undoes one step: each j, and each stretch of typing', async (t) => {
  const { page, keys, text } = await visit(t, url);
  const field = page.getByPlaceholder('Filter');
  const place = async () => `${await field.inputValue()}: ${await text('#summary h2')}`;
  const steps = [await place()];
  for (const step of [
    () => keys('j'),
    () => keys('j'),
    () => field.pressSequentially('users'),
    () => field.selectText().then(() => page.keyboard.type('prices')),
    () => keys('Backspace', 'Backspace'),
    () => field.blur().then(() => field.pressSequentially('x')),
  ]) {
    await step();
    steps.push(await place());
  }
  assert.equal(new Set(steps).size, 7);
  for (const earlier of steps.slice(0, -1).reverse()) {
    await page.goBack();
    assert.equal(await place(), earlier);
  }
});

test('a key that is held down is one step', async (t) => {
  const { page, text } = await visit(t, url);
  for (let repeat = 0; repeat < 3; repeat++) await page.keyboard.down('j');
  await page.keyboard.up('j');
  assert.equal(await text('#summary h2'), 'GET /users/:id');
  await page.goBack();
  assert.match(await text('#summary h2'), /problems$/);
});

test('each zoom outlasts hiding a frame and visiting the other tabs', async (t) => {
  const { clickFrame, keys, text, tooltipAt, drag } = await visit(t, `${url}#record=run-1`);
  await clickFrame(4, 0.1);
  await clickFrame(2, 0.5, ['Alt']);
  assert.match(await tooltipAt(3, 0.99), /^render /);
  await keys('3');
  assert.match(await text('#tree [aria-selected=true]'), /render lib/);
  await keys('2');
  await drag('#flame canvas', 0.85, 0.95);
  await keys('4', '5', '1');
  assert.match(await tooltipAt(3, 0.98), /^render /);
  await keys('2');
  assert.match(await tooltipAt(4, 0.02), /^stringify /);
});

test('h hides the caller that the keyboard or the pointer is on', async (t) => {
  const chosen = `${url}#view=functions&fn=${encodeURIComponent('render (lib/view.js:40:3)')}`;
  const { page, keys, text, rows } = await visit(t, chosen);
  await page.locator('[aria-label=Callers]').focus();
  await keys('ArrowDown', 'h');
  assert.equal(await text('#toolbar .chips'), 'Hidden: handle (lib/app.js:12:16)');
  await page.locator('[aria-label=Callers] .body .row').hover();
  await keys('h');
  assert.deepEqual(await rows('Callers'), ['460 ms 23.0% emit node:events:467:44']);
});

test('on a laptop, "Called by" opens in sight, and the next record shows its verdict', async (t) => {
  const { keys, inSight } = await visit(t, `${url}#record=run-1`, LAPTOP);
  await keys('c');
  assert.ok(await inSight('[aria-label=Callers]'));
  assert.ok(await inSight('[aria-label=Functions] [aria-selected=true]'));
  await keys('j');
  assert.ok(await inSight('.verdict'));
});

test('on a phone, a log of several days shows its dates, its zone and what sets routes apart', async (t) => {
  const stem = 'GET /api/v2/organizations/:id/projects/:id/environments';
  const log = ['members', 'invoices'].map((last, i) =>
    record({
      id: `run-${i}`,
      second: i * 86_400,
      label: `${stem}/${last}`,
      stacks: [['work', 900 - i]],
    }),
  );
  const { page, inSight, rows, text } = await visit(
    t,
    writePage(write('days.log', log.join(''))),
    PHONE,
  );
  assert.ok(await inSight('.problem'));
  assert.match(await text('.facts'), /2 Mar 2026, 10:00:00 to 3 Mar 2026, 10:00:00 UTC$/);
  assert.match((await rows('Records'))[1], / 3 Mar · .* 10:00:00 899 ms$/);
  const whole = await page.$$eval('.facts, [role=tablist], .label > b:not(.shared)', (elements) =>
    elements
      .filter((each) => each.scrollWidth <= each.clientWidth)
      .map((each) => each.role ?? each.textContent),
  );
  assert.deepEqual(whole.slice(1), ['/members', '/invoices', 'tablist']);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});

test("on a phone, a comparison shows a function's name beside its change", async (t) => {
  const compared = `${url}#record=run-4&diff=rest&view=functions`;
  const { page, inSight } = await visit(t, compared, PHONE);
  await page.locator('#functions').scrollIntoViewIfNeeded();
  for (const cell of [':last-child', ':has(.grew)']) {
    assert.ok(await inSight(`[aria-label=Functions] .body .row > ${cell} >> nth=0`), cell);
  }
});

test('the chart of a day and a half has a tick for each hour', async (t) => {
  const log = [0.5, 36.5].map((hour, i) =>
    record({ id: `run-${i}`, second: hour * 3600, stacks: [['work', 900]] }),
  );
  const { page } = await visit(t, writePage(write('hours.log', log.join(''))));
  const ticks = await page.$eval('#chart canvas', (canvas) => {
    const copy = new OffscreenCanvas(canvas.width, 1).getContext('2d');
    // Just beneath the axis, and clear of the figures to its left.
    copy.drawImage(canvas, -76, 18 - canvas.height);
    return copy
      .getImageData(0, 0, canvas.width, 1)
      .data.filter((value, i) => i % 4 === 3 && value > 0).length;
  });
  assert.equal(ticks, 36);
});
