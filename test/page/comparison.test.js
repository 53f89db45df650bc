const assert = require('node:assert/strict');
const { test } = require('node:test');
const { functionRows } = require('../../lib/page/browser/model/functions');
const { command, record } = require('./logs');
const { load } = require('./scenes');

/** A run with two routes. With `traffic`, each route serves that many requests for each slow one. */
function release(run, { line, pricingMs, traffic, tags, second = 0 }) {
  const routes = [
    ...Array(4).fill(['GET /checkout', `priceItems (shop.js:${line}:1)`, pricingMs]),
    ...Array(2).fill(['GET /report', `buildReport (shop.js:${line + 10}:1)`, 800]),
  ];
  const slow = {};
  const records = routes.map(([label, frame, ms], i) => {
    slow[label] = (slow[label] ?? 0) + 1;
    const totals = { requests: traffic * slow[label], slow: slow[label], slowMs: ms * slow[label] };
    return record({
      id: `${run}-${i + 1}`,
      second: second + i,
      label,
      tags,
      ...(traffic && { folded: [], route: { ...totals, typicalMs: 5 } }),
      stacks: [[`[own];(anonymous) (shop.js:${line + 20}:1);${frame}`, ms]],
    });
  });
  return records.join('');
}

const [OLD, NEW] = [
  { line: 1, pricingMs: 600 },
  { line: 2, pricingMs: 750 },
];

/** Each function's self time before and after, where that changed. */
function changed({ report, scene, nameOf }, state) {
  const rows = functionRows(report, scene(state).profile);
  return rows
    .filter(({ self, baseSelf }) => Math.abs(self - baseSelf) > 1e-9)
    .map((row) => [nameOf(row), ...[row.baseSelf, row.self].map((ms) => Number(ms.toFixed(3)))]);
}

for (const [per, traffic, expected] of [
  ['record', undefined, [400, 500]],
  ['request', 10, [40, 50]],
]) {
  test(`per ${per}, a function whose line moved is the same function, as it is for top`, async () => {
    const [before, after] = [release('a', { ...OLD, traffic }), release('b', { ...NEW, traffic })];
    const loaded = await load(after, { baseline: before });
    assert.equal(loaded.scene().against.per, per);
    assert.deepEqual(changed(loaded), [['priceItems', ...expected]]);
    const top = command('top', 'input', '--baseline', 'before');
    assert.deepEqual(
      top.map((row) => [row.name, row.before, row.after]),
      changed(loaded),
    );
  });
}

test('whatever narrows the selection narrows the baseline to the same labels', async () => {
  const loaded = await load(release('b', NEW), { baseline: release('a', OLD) });
  const [pricing] = loaded.scene().ranking().problems;
  for (const state of [
    { label: 'GET /checkout' },
    { record: 'b-1' },
    { filter: 'priceItems' },
    { problem: pricing.key },
  ]) {
    assert.deepEqual(changed(loaded, state), [['priceItems', 600, 750]]);
  }
  for (const state of [{ label: 'GET /report' }, { record: 'b-6' }]) {
    assert.deepEqual(changed(loaded, state), []);
  }
});

test('a part of a run has no traffic of its own, and is compared per record', async () => {
  const { scene, report } = await load(release('b', { ...NEW, traffic: 10 }), {
    baseline: release('a', { ...OLD, traffic: 10 }),
  });
  const { at } = report.records[0];
  assert.equal(scene({ label: 'GET /checkout' }).against.per, 'request');
  assert.equal(scene({ record: 'b-1' }).against.per, 'record');
  assert.equal(scene({ range: [at, at + 1500] }).against.per, 'record');
});

test('a label that the baseline lacks is not compared, and the page says why', async () => {
  const added = record({ id: 'b-7', label: 'GET /new', stacks: [['fresh', 500]] });
  const { scene } = await load(release('b', NEW) + added, { baseline: release('a', OLD) });
  const { against, notCompared } = scene({ label: 'GET /new' });
  assert.equal(against, undefined);
  assert.match(notCompared, /before has no record with/);
});

test('the rest is the same label where it can be, and a tag sets two releases side by side', async () => {
  const loaded = await load(
    release('a', { ...OLD, traffic: 10, tags: { release: '1.0' } }) +
      release('b', { ...NEW, traffic: 10, tags: { release: '1.1' }, second: 60 }),
  );
  assert.deepEqual(changed(loaded, { diff: 'rest', record: 'b-6' }), []);
  const top = command('top', 'input', '--baseline-tag', 'release=1.0');
  assert.deepEqual(
    top.map((row) => [row.name, row.before, row.after]),
    [['priceItems', 40, 50]],
  );
  assert.deepEqual(changed(loaded, { diff: 'rest', filter: 'release=1.1' }), [
    ['priceItems', 40, 50],
  ]);
});

test('a hidden function is hidden on both sides, wherever its line is', async () => {
  const loaded = await load(release('b', NEW), { baseline: release('a', OLD) });
  assert.deepEqual(changed(loaded, { hide: ['priceItems (shop.js:2:1)'] }), [
    ['(anonymous)', 400, 500],
  ]);
});
