// The page in a browser, on two releases with an N+1 and a route that holds up others.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { record, write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const LOADER = 'loadPrices (packages/storefront/src/modules/catalogue/services/prices.js:12:1)';
const PRICE = 'price (packages/storefront/src/modules/checkout/services/totals.js:40:1)';
const QUERY = 'postgres orders-primary.internal.example:5432 SELECT prices';

/** `checkouts` of 200 ms, which each hold up a page, and as many N+1s. */
function release(name, checkouts, hour) {
  const records = Array.from({ length: checkouts }, (_, i) => [
    { label: 'POST /checkout', stacks: [[`[own];${PRICE}`, 200]] },
    { label: 'GET /home', awaits: [], stacks: [[`[other POST /checkout];${PRICE}`, 150]] },
    {
      label: 'GET /prices',
      awaits: [{ what: QUERY, site: LOADER, count: 300, ms: 600 + i }],
      http: { method: 'GET', ...(i === 0 && { aborted: true }) },
      stacks: [[`[waiting];${LOADER};[${QUERY}];(idle)`, 600 + i]],
    },
  ]).flat();
  const tags = { release: name };
  return records
    .map((one, i) => record({ id: `${name}-${i + 1}`, second: hour * 3600 + i, tags, ...one }))
    .join('');
}

const [before, after] = [write('a.log', release('a', 20, 0)), write('b.log', release('b', 30, 1))];
const both = writePage(before, after);
const comparison = writePage(after, '--baseline', before);

/** The elements whose content is wider than they are. */
const cutOff = (page, selector) =>
  page
    .locator(`${selector} >> visible=true`)
    .evaluateAll((all) =>
      all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent),
    );

test('the N+1 is the first problem, and nothing that both releases have is only in one', async (t) => {
  const problems = await (await visit(t, both)).problems();
  assert.match(problems[0], /SELECT prices.*300 times.*loadPrices/);
  assert.doesNotMatch(problems.join(), /only in/);
});

test('the filter finds the words that the page shows', async (t) => {
  const { filter, rows } = await visit(t, both);
  await filter('aborted');
  assert.equal((await rows('Records')).length, 2);
  await filter('blocked');
  const blocked = await rows('Records');
  assert.ok(blocked.length > 0 && blocked.every((row) => row.startsWith('GET /home')));
});

test('an address with a time in its filter shows the same records in another zone', async (t) => {
  const writer = await visit(t, both, { timezoneId: 'Asia/Kolkata' });
  await writer.filter('15:30:02');
  const count = (await writer.rows('Records')).length;
  const reader = await visit(t, writer.page.url(), { timezoneId: 'America/Denver' });
  assert.deepEqual([count, (await reader.rows('Records')).length], [1, 1]);
});

test('a filter that also matches the requests held up leaves an unchanged function unchanged', async (t) => {
  const { filter, rows } = await visit(t, `${comparison}#view=functions&diff=baseline`);
  await filter('checkout');
  const row = (await rows('Functions')).find((one) => one.includes('price '));
  assert.match(row, /^175 ms 175 ms 0 ms/);
});

test('Group follows the chosen problem', async (t) => {
  const { page, press, rows } = await visit(t, both);
  await page.locator('.problem').first().click();
  await press('Group');
  assert.deepEqual(
    (await rows('Labels')).map((row) => row.split(' ')[1]),
    ['/prices'],
  );
});

test('the focus stays in the stacks after Hide', async (t) => {
  const { page, press, clickRow } = await visit(t, `${both}#view=functions`);
  await clickRow('Functions', 'totals.js');
  await press('Hide');
  assert.ok(await page.evaluate(() => document.activeElement.closest('#stacks') !== null));
});

test('nothing is cut off at 360 px, or in a comparison at 960 px', async (t) => {
  const narrow = await visit(t, `${both}#record=a-3`, { viewport: { width: 360, height: 800 } });
  assert.match(await narrow.text('#summary'), /Where it waited.*prices\.js:12/i);
  assert.deepEqual(await cutOff(narrow.page, ':is(body, #summary, #summary div)'), []);

  const viewport = { width: 960, height: 800 };
  const { page, rows } = await visit(t, `${comparison}#view=functions&diff=baseline`, { viewport });
  assert.ok((await rows('Functions')).length > 0);
  assert.deepEqual(await cutOff(page, '[aria-label="Functions"]'), []);
});
