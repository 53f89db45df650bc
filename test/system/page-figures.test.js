// Every view is drawn whole at every width, and its figures agree with the others'.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { record, write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const POOL = 'pool postgres db:5432';
const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const HANDLE = 'handle (shop.js:1:1)';
const route = (slow) => ({ requests: 10 * slow, slow, slowMs: 0 });
const waitFor = (what, ms) => ({
  awaits: [{ what, site: 'listRefunds (shop.js:31:9)', count: 1, ms }],
  stacks: [[`[waiting];listRefunds (shop.js:30:1);[${what}];(idle)`, ms]],
});

function release(run, second, priceMs) {
  const tags = { release: run };
  return [1, 2, 3].flatMap((n) => [
    record({
      id: `${run}-${2 * n - 1}`,
      second: second + 20 * n,
      label: 'POST /checkout',
      tags,
      folded: [],
      route: route(n),
      stacks: [
        [`[own];${HANDLE};priceItems (shop.js:8:20)`, priceMs],
        [`[own];${HANDLE};renderReceipt (shop.js:9:23)`, 900],
      ],
    }),
    record({
      id: `${run}-${2 * n}`,
      second: second + 20 * n,
      label: 'GET /orders',
      tags,
      folded: [],
      route: route(n),
      awaits: [],
      stacks: [
        ['[waiting];(idle)', priceMs],
        [`[other POST /checkout];${HANDLE};renderReceipt (shop.js:9:23)`, 900],
      ],
    }),
  ]);
}

const holders = [
  {
    label: 'POST /refund',
    site: 'refund (src/payments/refunds.js:18:3)',
    count: 2,
    oldestMs: 1000,
    ended: true,
  },
];
const url = writePage(
  write(
    'figures.log',
    [
      ...release('old', 0, 300),
      ...release('new', 100, 13_000),
      record({
        id: 'leak-1',
        second: 200,
        label: 'GET /refunds',
        holders,
        ...waitFor(POOL, 1000),
        http: { method: 'GET', traceId: TRACE },
        folded: [{ label: 'GET /refunds', requests: 3, ms: 3000, relation: 'wait' }],
      }),
      record({
        id: 'leak-2',
        second: 203,
        trigger: 'counts',
        folded: [{ label: 'GET /refunds', requests: 8, ms: 8000, relation: 'limit' }],
      }),
      record({
        id: 'leak-3',
        second: 210,
        label: 'GET /stuck',
        folded: [],
        http: { method: 'GET', open: true },
        stacks: [['[waiting];(idle)', 5000]],
      }),
      record({
        id: 'leak-4',
        second: 215,
        label: 'GET /stuck',
        folded: [],
        afterMs: 5000,
        ...waitFor('timer', 7000),
      }),
      record({
        id: 'leak-5',
        second: 230,
        trigger: 'crash',
        error: { name: 'TypeError' },
        stacks: [['(idle)', 1000]],
      }),
    ].join(''),
  ),
);

/** Runs in the page. */
function faultsOnScreen() {
  const shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const box = (element) => element.getBoundingClientRect();
  const middle = (element) => box(element).top + box(element).height / 2;
  const faults = [];
  for (const one of shown('.body .number, output, .evidence ul')) {
    const isCut =
      one.scrollWidth > one.clientWidth + 1 ||
      (one.children.length < 4 && one.scrollHeight > one.clientHeight + 1);
    if (isCut) faults.push(`clipped: ${one.textContent}`);
  }
  for (const row of shown('.pane .body .row')) {
    const parts = [...row.querySelectorAll('.number, .twist, .frame')].sort(
      (a, b) => box(a).left - box(b).left,
    );
    parts.forEach((part, i) => {
      if (Math.abs(middle(part) - middle(row)) > 2) faults.push(`not level: ${row.textContent}`);
      if (i > 0 && box(part).left < box(parts[i - 1]).right - 1)
        faults.push(`overlap: ${row.textContent}`);
    });
    const above = row.previousElementSibling;
    const [name, outer] = [row, above].map((one) => one?.querySelector('.frame'));
    if (above?.ariaLevel < row.ariaLevel && box(name).left <= box(outer).left)
      faults.push(`not indented: ${row.textContent}`);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push('wider than the window');
  return faults;
}

for (const width of [360, 1024, 1280]) {
  test(`at ${width} px nothing overlaps or is clipped, and a row's parts are level`, async (t) => {
    const { page, text } = await visit(t, url, { viewport: { width, height: 900 } });
    const views = ['problems', 'flame', 'time', 'tree', 'backtrace', 'functions'];
    for (const more of [
      'search=render',
      'record=leak-1',
      'filter=release%3Dnew&diff=rest&search=shop&fn=priceItems+(shop.js)',
    ]) {
      for (const view of views) {
        await page.goto(`${url}#view=${view}&${more}`);
        await text('#summary');
        assert.deepEqual(await page.evaluate(faultsOnScreen), [], `${view} ${more}`);
      }
    }
  });
}

test('on a phone the filter is above the problems', async (t) => {
  const { page } = await visit(t, url, { viewport: { width: 360, height: 900 } });
  const top = async (selector) => (await page.locator(selector).first().boundingBox()).y;
  assert.ok((await top('#list input')) < (await top('.problem')));
});

test('a function has the time that it ran, and its delay beside that', async (t) => {
  const { rows } = await visit(t, `${url}#view=functions&search=renderReceipt`);
  assert.match((await rows('Functions'))[0], /^5,400 ms \S+ 5,400 ms \S+ 5,400 ms renderReceipt/);
});

test('a selection takes its rate-limited requests along', async (t) => {
  const { page, filter, problems, press, rows } = await visit(t, url);
  await filter('wait');
  assert.ok((await problems()).some((text) => text.startsWith('12.0 s 12 requests')));
  await filter('');
  await page.locator('.problem', { hasText: 'GET /refunds' }).click();
  await press('Group');
  assert.match((await rows('Labels'))[0], / 12 12,000 ms$/);
});

test('a request that was logged in parts is one row and one problem', async (t) => {
  const { rows, problems, filter } = await visit(t, url);
  assert.equal((await problems()).filter((text) => text.includes('GET /stuck')).length, 1);
  await filter('stuck');
  assert.deepEqual(
    (await rows('Records')).map((text) => text.endsWith('12,000 ms')),
    [true],
  );
});

test('a word that also finds victims does not change a comparison', async (t) => {
  for (const words of ['release%3Dnew', 'release%3Dnew+checkout']) {
    const { rows, press, clickRow, text } = await visit(
      t,
      `${url}#view=functions&diff=rest&filter=${words}`,
    );
    assert.match(
      (await rows('Functions')).find((row) => row.includes('renderReceipt')),
      /^(\d+ ms) \1 0 ms/,
    );
    await clickRow('Functions', 'priceItems');
    await press('Compare with the rest');
    assert.match(await text('#functions .inspector'), /^priceItems/);
  }
});

test("ids, marks and a verdict's line are found, and its times are on the page's clock", async (t) => {
  const { page, filter, text, rows } = await visit(t, url, { timezoneId: 'Asia/Tokyo' });
  await page.locator('.problem', { hasText: 'priceItems' }).click();
  await filter(TRACE);
  assert.match(await text('#summary'), /^GET \/refunds/);
  await page.goto(`${url}#filter=died`);
  assert.match(await text('.verdict'), /died at 19:03:51 of/);
  await page.goto(`${url}#view=functions&search=shop.js:31`);
  assert.match((await rows('Functions')).join(), /listRefunds/);
});

test('the keyboard is never left nowhere', async (t) => {
  const { page, press, keys } = await visit(t, url);
  const hasFocus = () => page.evaluate(() => document.activeElement !== document.body);
  await page.locator('.problem', { hasText: 'priceItems' }).click();
  for (const step of [
    () => press('Open this example'),
    () => keys('/', 'a', 'Escape'),
    () => page.locator('.chip').first().click(),
  ]) {
    await step();
    assert.ok(await hasFocus(), String(step));
  }
});
