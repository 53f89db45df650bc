// What the page says of one request, on records whose every figure is known.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { record, write } = require('../page/logs');
const { visit, writePage } = require('./page-driver');

const HANDLE = 'handle (app.js:12:16)';
const QUERY = 'postgres db:5432 SELECT orders';
const http = { method: 'GET', status: 200, lagMs: 0 };

const log = write(
  'requests.log',
  record({
    id: 'run-1',
    label: 'GET /orders',
    http: { ...http, requestId: 'first' },
    route: { requests: 1000, slow: 3, slowMs: 2300, typicalMs: 23 },
    blame: {
      own: 100,
      others: [
        { label: 'GET /home', ms: 580 },
        { label: 'POST /report', ms: 100 },
      ],
    },
    awaits: [{ what: QUERY, site: 'listOrders (db.js:41:9)', count: 2, ms: 800 }],
    folded: [
      { label: 'GET /cart', requests: 2, ms: 1300, relation: 'wait', ids: [[700, 'second']] },
    ],
    stacks: [
      [`[waiting];${HANDLE};listOrders (db.js:4:20);[${QUERY}];(idle)`, 800],
      [`[own];${HANDLE};render (view.js:40:3)`, 100],
      [`[other POST /report];${HANDLE};renderPdf (pdf.js:3:20)`, 100],
    ],
    timeline: [0, 800, 2, 100, 1, 100],
  }) +
    record({
      id: 'run-2',
      second: 30,
      trigger: 'counts',
      folded: [
        {
          label: 'GET /orders',
          requests: 2,
          ms: 1300,
          relation: 'limit',
          like: 'run-1',
          ids: [[650, 'third']],
        },
        { label: 'GET /rare', requests: 1, ms: 600, relation: 'limit' },
      ],
    }),
);
const url = writePage(log);

test('a waiting request shows where it waited and who held it up, and no bystander', async (t) => {
  const { text } = await visit(t, `${url}#record=run-1`);
  assert.equal(
    await text('[aria-label="Where it waited"] ul'),
    `2× ${QUERY} in listOrders, db.js:41 800 ms`,
  );
  assert.equal(await text('[aria-label="Held up by"] ul'), 'POST /report 100 ms');
  assert.match(
    await text('#summary'),
    /^GET \/orders 1,000 ms .* waited 800 ms for postgres .* Waiting 800 ms 80.0%/,
  );
  assert.doesNotMatch(await text('#summary'), /GET \/home/);
});

test('time order tells its story, and a function that waits looks unlike one that runs', async (t) => {
  const { tooltipAt, colorAt, keys, clickRow, rows } = await visit(
    t,
    `${url}#record=run-1&view=time`,
  );
  assert.match(await tooltipAt(1, 0.4), /^\[waiting\] Total 800 ms .* The request was waiting$/);
  assert.match(
    await tooltipAt(1, 0.85),
    /^\[other POST \/report\] .* From 800 ms Kind Other work held/,
  );
  assert.match(await tooltipAt(1, 0.95), /^\[own\] .* From 900 ms Kind The request was running$/);
  assert.match(await tooltipAt(3, 0.4), /^listOrders .* Waiting at an await$/);
  assert.match(await tooltipAt(4, 0.4), /^\[postgres db:5432 SELECT orders\] .* Waited for$/);
  const [waiting, running] = [await colorAt(2, 0.4), await colorAt(2, 0.95)];
  assert.ok(waiting[2] > waiting[0] && running[0] > running[2], `${waiting} and ${running}`);
  await keys('5');
  await clickRow('Functions', 'postgres');
  assert.deepEqual(await rows('Callers'), ['800 ms 80.0% listOrders db.js:4:20']);
});

test("an id says whether the record is that request's own, explains it, or only counts it", async (t) => {
  const { page, filter, text, press } = await visit(t, url);
  await filter('first');
  assert.equal(await text('#summary h2'), 'GET /orders');
  await filter('second');
  assert.match(await text('.match'), /^GET \/cart 700 ms .* waited at the same place/);
  await filter('third');
  assert.match(await text('.match'), /^GET \/orders 650 ms .* this record does not explain it/);
  await press('Open that record');
  assert.match(await text('#summary'), /^GET \/orders 1,000 ms/);
  assert.equal(await page.locator('.match').count(), 0);

  const opened = await visit(t, writePage(log, '--id', 'second'));
  assert.match(await opened.text('.match'), /^GET \/cart 700 ms/);
});

test('requests that have no record are counted, and lead to the record that counts them', async (t) => {
  const { page, problems, press, rows, clickRow, text, keys } = await visit(t, url);
  assert.match(
    (await problems())[0],
    /^3.6 s 5 requests .* GET \/orders: 3 of 1,000 \(0.3%\) · GET \/cart: 2/,
  );
  await page.locator('.problem').last().click();
  assert.match(await text('.evidence'), /GET \/rare 1 request, rate-limited, and unrelated 600 ms/);
  await keys('p');
  await press('Group');
  assert.deepEqual(
    (await rows('Labels')).map((row) => row.replace(/^(GET \S+) .* (\d+ \S+ ms)$/, '$1 $2')),
    ['GET /orders 3 2,300 ms', 'GET /cart 2 1,300 ms', 'GET /rare 1 600 ms'],
  );
  await clickRow('Labels', 'GET /rare');
  assert.match(await text('#stacks .empty'), /only counts requests/);
});
