const assert = require('node:assert/strict');
const { test } = require('node:test');
const { INCIDENTS, record, write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const url = writePage(write('slow.log', INCIDENTS));
const merged = `${url}#view=flame`;

test('the merged view is a sum over records, and says so', async (t) => {
  const { text, tooltipAt } = await visit(t, merged);
  assert.match(
    await text('#masthead'),
    /slow.log 5 records · web-1 · 2 Mar 2026, 10:00:00 to 10:01:20 UTC/,
  );
  const summary = await text('#summary');
  assert.match(
    summary,
    /^5 records median 500 ms · worst 5,000 ms The stacks of these records, with no millisecond twice/,
  );
  assert.match(
    summary,
    /JavaScript 960 ms 48.0% Idle 780 ms 39.0% Blocked.* 240 ms 12.0% Garbage collection 20 ms 1.0%$/,
  );
  assert.equal(await tooltipAt(1, 0.9), '[stall] Total 400 ms (20.0%) Self 0 ms (0.0%)');
});

test('the list sorts, filters and groups', async (t) => {
  const { page, rows, press, clickRow, text } = await visit(t, merged);
  const durations = async () => (await rows('Records')).map((row) => /([\d,]+) ms$/.exec(row)[1]);
  assert.deepEqual(await durations(), ['5,000', '800', '500', '400', '300']);
  assert.match((await rows('Records'))[4], /^GET \/users\/:id \+1 blocked 240 ms .* 10:00:20/);
  await press('Duration');
  assert.deepEqual(await durations(), ['300', '400', '500', '800', '5,000']);
  await press('Time');
  assert.deepEqual(await durations(), ['5,000', '400', '800', '300', '500']);

  await page.getByPlaceholder('Filter').fill('renderPdf');
  assert.deepEqual(await durations(), ['400', '300']);
  assert.match(await text('footer'), /700 ms in all$/);
  await page.getByPlaceholder('Filter').fill('no such thing');
  assert.match(await text('#list'), /No record matches/);
  await page.keyboard.press('Escape');

  await press('Group');
  assert.ok(
    (await rows('Labels')).includes(
      'GET /users/:id 2 records · median 400 ms · worst 500 ms · render, lib/view.js:40 2 800 ms',
    ),
  );
  await clickRow('Labels', 'GET /users');
  assert.match(await text('#summary'), /^2 records median 400 ms/);
  assert.match(await text('footer'), /800 ms in all$/);
});

test('a record shows its verdict, its evidence and its header, and points at the culprit', async (t) => {
  const { page, clickRow, text } = await visit(t, url);
  await clickRow('Records', '10:00:00');
  assert.equal(await text('.verdict'), '80% in render, lib/view.js:40');
  assert.match(
    await text('#summary'),
    /JavaScript 400 ms 80.0% Idle 80 ms 16.0% Garbage collection 20 ms 4.0%/,
  );
  assert.match(
    await text('[aria-label=Deoptimized] ul'),
    /^render \(lib\/view.js:40:3\) wrong map 2×$/,
  );
  assert.match(
    await text('.inspector'),
    /^render lib\/view.js:40:3 Total 400 ms \(80.0%\) · Self 300 ms/,
  );
  await page.click('summary');
  assert.match(await text('details'), /cwd \/srv\/app .* http.traceId abc123 tags.tenant acme/);

  await clickRow('Records', '10:00:20');
  assert.equal(await text('.verdict'), 'blocked 240 ms by POST /report in renderPdf, lib/pdf.js:7');
  assert.equal(
    await text('[aria-label="Who held the loop"] ul'),
    'POST /report 240 ms Its own work 60 ms',
  );
  assert.equal(
    await text('[aria-label="Also in this incident"] ul'),
    'POST /report slow 250 ms stall 240 ms',
  );

  await clickRow('Records', '10:00:40');
  assert.equal(await text('.verdict'), 'waited 700 ms for http://127.0.0.1:9000');
  assert.equal(
    await text('[aria-label="Outbound calls"] ul'),
    'http://127.0.0.1:9000 from 100 ms 700 ms',
  );

  await clickRow('Records', '10:01:00');
  assert.equal(await text('[aria-label="Requests in flight"] ul'), 'GET /health 390 ms');

  await clickRow('Records', '10:01:15');
  assert.match(await text('.verdict'), /^blocked in a native call/);
  assert.match(await text('#stacks .empty'), /^No stacks: the thread was inside a native call/);
});

test('the chart chooses a record by a click and a time range by a drag', async (t) => {
  const { page, drag, text, rows } = await visit(t, merged);
  const { x, y, width, height } = await page.locator('#chart canvas').boundingBox();
  await page.mouse.click(x + 76 + (width - 92) * 0.505, y + height / 2);
  assert.equal(await text('#summary h2'), 'GET /prices');

  await drag('#chart canvas', 0.85, 0.2);
  assert.match(await text('#summary'), /^3 records median 400 ms/);
  assert.equal((await rows('Records')).length, 3);
  assert.match(await text('footer'), /1,500 ms in all$/);
  await page.click('#summary .chip');
  assert.equal(await text('#summary h2'), '5 records');
});

test('time order follows the timeline, shows the waits, and zooms by a drag', async (t) => {
  const { page, tab, tooltipAt, text, drag, clickRow, press } = await visit(t, url);
  assert.equal(await page.getByRole('tab', { name: 'Time order' }).isDisabled(), true);
  await clickRow('Records', '10:00:00');
  await tab('Time order');
  assert.match(await tooltipAt(1, 0.1), /^\(idle\) Total 80 ms \(16.0%\) .* From 0 ms/);
  assert.match(await tooltipAt(5, 0.38), /^\(garbage collector\) Total 20 ms .* From 180 ms/);
  assert.match(await tooltipAt(5, 0.9), /^stringify Total 100 ms .* From 400 ms/);
  await drag('#flame canvas', 0.35, 0.41);
  assert.match(await tooltipAt(5, 0.5), /^\(garbage collector\)/);
  await press('Reset zoom');
  assert.match(await tooltipAt(1, 0.5), /^emit /);

  await clickRow('Records', '10:00:40');
  assert.equal(await text('.wait'), 'http://127.0.0.1:9000 700 ms');
  const [wait, graph] = await Promise.all(
    ['.wait', '#flame canvas'].map((each) => page.locator(each).boundingBox()),
  );
  assert.equal(Math.round((800 * (wait.x - graph.x)) / graph.width), 100);
});

test('the selection is compared with the rest, and what only the rest has is still there', async (t) => {
  const { press, tab, rows, text, tooltipAt } = await visit(t, `${url}#record=run-4&mine=true`);
  await press('Compare with the rest');
  assert.match(
    await text('.sides'),
    /Changes are per record: 1 record here, against 4 in the rest/,
  );
  assert.match(
    await tooltipAt(1, 0.1),
    /^renderPdf .* Total 400 ms a record against 0 ms, \+400 ms/,
  );
  assert.match(await tooltipAt(1, 0.6), /^\(idle\) Total 0 ms a record against 195 ms, −195 ms/);
  await tab('Functions');
  assert.equal(
    (await rows('Functions'))[0],
    '60 ms 400 ms +340 ms 60 ms 400 ms +340 ms renderPdf lib/pdf.js',
  );
});

test('the view lives in the address, through a reload and the Back button', async (t) => {
  const { page, clickRow, clickFrame, press, text } = await visit(t, merged);
  await clickRow('Records', '10:00:00');
  await press('Only my code');
  await clickFrame(1, 0.9);
  const zoomed = await text('#stacks');
  assert.match(zoomed, /Reset zoom \(idle\) Total 80 ms/);
  await page.reload();
  assert.equal(await text('#stacks'), zoomed);
  for (let steps = 0; steps < 3; steps++) await page.goBack();
  assert.equal(await text('#summary h2'), '5 records');
});

test('the keyboard walks the records and backs out again', async (t) => {
  const { page, keys, text } = await visit(t, url);
  await keys('j', 'j', 'j', 'j', 'k', '2');
  assert.match(await text('#summary'), /^GET \/users\/:id 500 ms/);
  assert.equal(await text('[role=tab][aria-selected=true]'), 'Time order');
  await keys('?');
  assert.match(await text('dialog'), /Next or previous record/);
  await keys('Escape');
  assert.equal(await page.locator('dialog').isVisible(), false);
  assert.equal(await text('#summary h2'), 'GET /users/:id');
  await keys('Escape');
  assert.equal(await text('#summary h2'), '5 records');
});

test('ten thousand records are all counted, and all within reach', async (t) => {
  const records = Array.from({ length: 10_000 }, (_, i) =>
    record({
      id: `run-${i}`,
      second: i,
      label: `job ${i}`,
      stacks: [[`work;step${i % 50}`, i + 1]],
    }),
  );
  const { page, text, rows, tab } = await visit(t, writePage(write('many.log', records.join(''))));
  assert.match(await text('#summary'), /^50 problems 10,000 slow requests/);
  await tab('Flame graph');
  assert.match(await text('#summary'), /^10,000 records .* JavaScript 50,005,000 ms/);
  assert.ok((await rows('Records')).length < 50);
  await page.locator('[aria-label=Records]').press('End');
  assert.match(await text('#summary'), /^job 0 1 ms/);
});

test('the page fits a narrow window', async (t) => {
  const { page, text } = await visit(t, `${url}#record=run-2`, {
    viewport: { width: 380, height: 700 },
  });
  assert.match(await text('.verdict'), /^blocked 240 ms/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  assert.ok((await page.locator('#flame canvas').boundingBox()).height > 200);
});
