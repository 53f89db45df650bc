// The page on logs that the product wrote, beside what the commands make of the same logs.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, test } = require('node:test');
const { formatDuration } = require('../../lib/analysis/wording');
const { command, folder } = require('../page/logs');
const { parseLog } = require('../support/log');
const { visit, writePage } = require('./page-driver');
const { traceIdOf, writeLogs } = require('./page-traffic');

let night;
let comparison;
let records;
before(async () => {
  await writeLogs(folder);
  night = writePage('night.log');
  comparison = writePage('after.log', '--baseline', 'before.log');
  records = command('list', 'night.log');
});

const toNumber = (text) => Number(text.replaceAll(',', '').replace('−', '-'));
/** The milliseconds in a row, in order. */
const figuresOf = (row) => Array.from(row.matchAll(/([−+]?[\d,.]+) ms/g), ([, ms]) => toNumber(ms));
const recordOf = (label) => records.find((record) => record.label === label);

/** The page gives tenths. */
function assertSame(shown, exact, what) {
  assert.equal(shown.length, exact.length, what);
  assert.ok(
    shown.every((ms, i) => Math.abs(ms - exact[i]) <= 0.051),
    `${what}: ${shown} and ${exact}`,
  );
}

test("the first screen is summary's ranking, and a problem leads to its records", async (t) => {
  const { page, problems, rows, inSight } = await visit(t, night, {
    viewport: { width: 1366, height: 650 },
  });
  const [shown, ranked] = [await problems(), command('summary', 'night.log')];
  assert.equal(shown.length, ranked.length);
  for (const [i, { waitedMs, requests, culprit, kind }] of ranked.entries()) {
    const cost = kind === 'hang' ? 'HUNG' : formatDuration(waitedMs);
    assert.ok(shown[i].startsWith(`${cost} ${requests || ''}`), shown[i]);
    assert.ok(shown[i].toLowerCase().includes(culprit.toLowerCase()), shown[i]);
  }
  assert.ok(await inSight('.problem >> nth=2'));

  await page.locator('.problem', { hasText: 'Running code: priceItems' }).click();
  const listed = await rows('Records');
  assert.equal(
    listed.length,
    ranked.find(({ culprit }) => culprit.startsWith('priceItems')).records,
  );
  for (const row of listed) assert.match(row, /^GET \/checkout .*priceItems/);
});

test('Group counts requests as list does, folded ones too, and sorts by the time waited', async (t) => {
  const { press, rows } = await visit(t, night);
  await press('Group');
  const shown = (await rows('Labels')).map((row) => {
    const [, label, requests, waited] = /^(GET \S+|\S+) .* (\d+) ([\d,]+) ms$/.exec(row);
    return [label, Number(requests), toNumber(waited)];
  });
  const listed = command('list', 'night.log', '--by', 'label').map((row) => [
    row.label,
    row.requests,
    row.waitedMs,
  ]);
  assert.deepEqual(shown.toSorted(), listed.toSorted());
  assert.deepEqual(
    shown,
    shown.toSorted((a, b) => b[2] - a[2]),
  );
  assert.equal(shown.find(([label]) => label === 'GET /orders')[1], 15);
});

test("Functions has top's figures, and a search has one share in every view", async (t) => {
  const { page, tab, rows, text, clickRow } = await visit(t, `${night}#view=functions`);
  const top = command('top', 'night.log', '-n', '0');
  for (const row of await rows('Functions')) {
    const { self, total } = top.find(({ frame }) =>
      row.endsWith(`% ${frame.replace(/ \((.+:\d+)\)$/, ' $1')}`),
    );
    assertSame(figuresOf(row), [self, total], row);
  }
  await clickRow('Functions', 'buildReport');
  const callers = command('top', 'night.log', '--callers', 'buildReport').map(({ total }) => total);
  assertSame((await rows('Callers')).flatMap(figuresOf), callers, 'callers');

  await page.getByPlaceholder('Search').fill('checkout');
  const shares = new Set();
  for (const name of ['Flame graph', 'Call tree', 'Backtraces', 'Functions']) {
    await tab(name);
    shares.add(await page.locator('output').textContent());
  }
  assert.equal(shares.size, 1, [...shares].join());
  assert.match(await text('footer'), /in all$/);
});

test('a comparison finds the function that slowed down, as top does, though every line moved', async (t) => {
  const { page, rows, press, clickRow, text } = await visit(t, `${comparison}#view=functions`);
  async function assertAsTop(name, ...filters) {
    const top = command('top', 'after.log', '--baseline', 'before.log', ...filters);
    const row = (await rows('Functions')).find((each) => each.includes(name));
    const [before, after, change] = figuresOf(row);
    const exact = top.find((each) => each.name === name) ?? { before, after: before, change: 0 };
    assertSame([before, after, change], [exact.before, exact.after, exact.change], row);
  }
  assert.match(
    (await rows('Functions'))[0],
    /^[\d.]+ ms [\d.]+ ms \+[\d.]+ ms .* priceItems shop.js$/,
  );
  await assertAsTop('priceItems');

  await page.getByPlaceholder('Search').fill('buildReport');
  await press('Group');
  await clickRow('Labels', /^GET \/report/);
  await assertAsTop('buildReport', '--label', 'GET /report');
  await clickRow('Labels', /^GET \/report/);
  await press('Group');
  await clickRow('Records', /^GET \/report/);
  assert.match(await text('.sides'), /per record: 1 record here, against \d with the same labels/);
  const [before, after] = figuresOf(
    (await rows('Functions')).find((row) => row.includes('buildReport')),
  );
  // Against all seven records, it would have grown by more than it took before.
  assert.ok(after - before < before / 2, `${before} and ${after}`);
});

test('the trace of a folded request leads to that request, and says how the record relates', async (t) => {
  const { filter, text } = await visit(t, night);
  const own = records.map(({ http }) => http?.traceId);
  const id = Array.from({ length: 15 }, (_, n) => traceIdOf(n)).find((each) => !own.includes(each));
  await filter(`"00-${id}-00f067aa0ba902b7-01"`);
  assert.match(
    await text('.match'),
    new RegExp(
      `^GET /orders ([\\d,]+) ms It has no record of its own. ${id} is GET /orders .*this record`,
    ),
  );
});

test('with a filter on, no click on the chart leaves it', async (t) => {
  const { page, filter, text } = await visit(t, night);
  await filter('priceItems');
  const { x, y, width, height } = await page.locator('#chart canvas').boundingBox();
  const opened = new Set();
  for (let across = 80; across < width; across += 40) {
    await page.mouse.click(x + across, y + height / 2);
    if (await page.locator('.verdict').count())
      opened.add((await text('.verdict')).includes('priceItems'));
  }
  assert.deepEqual([...opened], [true]);
});

test('a page of part of a log says how much was left out', async (t) => {
  const filters = ['--label', 'checkout', '--min-ms', '130'];
  const { text } = await visit(t, writePage('night.log', ...filters));
  const left = records.length - command('list', 'night.log', ...filters).length;
  assert.equal(
    await text('.notice'),
    `Not the whole log: ${filters.join(' ')} left out ${left} of ${records.length} records.`,
  );
});

test('a log that is given twice, under two names, counts once', async (t) => {
  fs.copyFileSync(path.join(folder, 'night.log'), path.join(folder, 'copy.log'));
  const once = await visit(t, night);
  const twice = await visit(t, writePage('night.log', 'copy.log'));
  assert.deepEqual(await twice.problems(), await once.problems());
  assert.deepEqual(await twice.rows('Records'), await once.rows('Records'));
});

test('twelve calls in turn share a lane, with the slow one in sight above its wait', async (t) => {
  const { id, ms, waits } = recordOf('GET /prices');
  const { page, inSight, keys } = await visit(t, `${night}#record=${id}`, {
    viewport: { width: 1366, height: 650 },
  });
  await keys('2');
  assert.deepEqual(
    [await page.locator('.lane').count(), await page.locator('.wait').count()],
    [1, 12],
  );
  const slow = `.wait:has-text(" ${waits[0].ms.toLocaleString('en-US')} ms")`;
  assert.ok(await inSight(slow));
  const [bar, graph] = await Promise.all(
    [slow, '#flame canvas'].map((each) => page.locator(each).boundingBox()),
  );
  assert.ok(Math.abs((ms * (bar.x - graph.x)) / graph.width - waits[0].at) < 3);
});

for (const [name, where] of [
  ['planRoutes', 'JavaScript'],
  ['execFileSync', 'a native call'],
]) {
  test(`a hang in ${where} is one incident of its whole length`, async (t) => {
    const { turn } = records.find(
      ({ trigger, verdict }) => trigger === 'hang' && verdict.includes(name),
    );
    const parts = records.filter((record) => record.turn === turn);
    const length = Math.max(...parts.map(({ turnMs }) => turnMs));
    assert.ok(parts.length > 1 && length >= 1290);
    const { filter, rows, text } = await visit(t, night);
    for (const { id } of parts) {
      await filter(id);
      assert.deepEqual(
        (await rows('Records'))
          .map((row) => figuresOf(row).at(-1))
          .map((ms) => Math.abs(ms - length) <= 2),
        [true],
      );
      assert.match(await text('#summary'), new RegExp(`logged in ${parts.length} parts .*${name}`));
    }
  });
}

test('a request that hung is one incident, whichever of its records is asked for', async (t) => {
  const { id, ms } = recordOf('GET /plan');
  const hang = records.findLast(({ trigger, ms }) => trigger === 'hang' && ms > 0);
  const { filter, rows } = await visit(t, night);
  for (const query of [id, hang.id]) {
    await filter(query);
    const [row, ...others] = await rows('Records');
    assert.match(row, /^GET \/plan hang /);
    assert.deepEqual([figuresOf(row).at(-1), others], [ms, []]);
  }
});

test('a waiting request shows its await, and time order has the wait beneath that function', async (t) => {
  const { id, awaits } = recordOf('GET /orders');
  const { text, tooltipAt } = await visit(t, `${night}#record=${id}&view=time`);
  const [first] = (await text('[aria-label="Where it waited"] ul')).split(' ms');
  assert.match(first, new RegExp(`^timer (in|near) listOrders, shop.js:\\d+ ${awaits[0].ms}$`));
  assert.match(await text('.inspector'), /^listOrders /);
  // GET /report blocked the loop then, which cost this request nothing.
  assert.match(await tooltipAt(1, 0.4), /^\[waiting\]/);
  assert.match(await tooltipAt(4, 0.4), /^\[timer\] .* Waited for$/);
});

test('collections do not cut a busy function to pieces', async (t) => {
  const { id, stacks, timeline } = parseLog(fs.readFileSync(path.join(folder, 'night.log'))).find(
    ({ label }) => label === 'GET /export',
  );
  // A letter for each way to reach the handler, * for a collection and - for anything else.
  const ways = [];
  const letters = stacks.map(({ frames }) => {
    const depth = frames.findIndex((frame) => frame.startsWith('handle (shop'));
    if (depth < 0) return frames.at(-1) === '(garbage collector)' ? '*' : '-';
    const way = frames.slice(0, depth + 1).join();
    if (!ways.includes(way)) ways.push(way);
    return String.fromCharCode(97 + ways.indexOf(way));
  });
  const story = timeline.flatMap((stack, i) => (i % 2 === 0 ? letters[stack] : [])).join('');
  assert.match(story, /(\w)\*\1/);
  const search = encodeURIComponent('handle (shop');
  const { page, text } = await visit(t, `${night}#record=${id}&view=time&search=${search}`);
  await page.getByPlaceholder('Search').press('Enter');
  assert.match(
    await text('output'),
    new RegExp(` of ${story.match(/(\w)(\*?\1)*/g).length} `),
    story,
  );
});
