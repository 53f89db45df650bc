// The page's model on what its filters, sums and comparisons must not get wrong.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { functionRows, neighbours } = require('../../lib/page/browser/model/functions');
const { record } = require('./logs');
const { load } = require('./scenes');

const idsOf = ({ selection }) => selection.listed.map(({ header }) => header.id);

function release(run, carts, homes) {
  const checkout = (i) =>
    record({
      id: `${run}-${i + 1}`,
      second: i * 10,
      label: 'POST /checkout',
      stacks: [['[own];price (a.js:1:1)', 200]],
    });
  const held = (i) =>
    record({
      id: `${run}-${i + 21}`,
      second: i * 10,
      label: 'GET /home',
      awaits: [],
      stacks: [['[other POST /checkout];price (a.js:1:1)', 150]],
    });
  const own = (i) =>
    record({
      id: `${run}-${i + 41}`,
      second: i * 10 + 5,
      label: 'GET /home',
      stacks: [['[own];draw (a.js:9:1)', 300]],
    });
  const make = (count, one) => Array.from({ length: count }, (_, i) => one(i)).join('');
  return make(carts, checkout) + make(carts, held) + make(homes, own);
}

test('a filter narrows both sides of a comparison, and a time range says that it does not', async () => {
  const { scene, report } = await load(release('new', 3, 5), { baseline: release('old', 2, 7) });
  const filtered = scene({ filter: 'checkout', diff: 'baseline' });
  for (const { self, baseSelf } of functionRows(report, filtered.profile))
    assert.ok(Math.abs(self - baseSelf) < 1e-9);
  assert.equal(filtered.against.unlike, false);
  const { at } = report.records[0];
  assert.equal(scene({ range: [at, at + 1000], diff: 'baseline' }).against.unlike, true);
});

test('the words that the page shows are found by its filter', async () => {
  const aborted = record({
    id: 'r-90',
    label: 'GET /a',
    http: { aborted: true },
    stacks: [['(idle)', 900]],
  });
  const { scene } = await load(release('r', 1, 1) + aborted);
  assert.deepEqual(idsOf(scene({ filter: 'blocked' })), ['r-21']);
  assert.deepEqual(idsOf(scene({ filter: 'aborted' })), ['r-90']);
});

test("a time in a filter is on its writer's clock", async () => {
  const { scene } = await load(release('r', 1, 0));
  assert.equal(idsOf(scene({ filter: '15:30', zone: '-330' })).length, 2);
  assert.equal(idsOf(scene({ filter: '10:00', zone: '-330' })).length, 0);
  assert.equal(idsOf(scene({ filter: '2026-03-01', zone: '660' })).length, 2);
});

test('grouping follows the chosen problem', async () => {
  const { scene } = await load(release('r', 2, 3));
  const { key } = scene()
    .ranking()
    .problems.find(({ culprit }) => culprit.startsWith('draw'));
  assert.deepEqual(
    scene({ problem: key })
      .labels()
      .map(({ label, count }) => [label, count]),
    [['GET /home', 3]],
  );
});

test("a function's callers add up to its time, with a row for none", async () => {
  const stacks = [
    ['[own];walk (a.js:1:1);walk (a.js:1:1)', 70],
    ['[own];main (a.js:9:1);walk (a.js:1:1)', 30],
  ];
  const { scene, report, nameOf } = await load(record({ id: 'r-1', label: 'GET /a', stacks }));
  const { callers } = neighbours(
    report,
    scene().profile,
    report.frameByText.get('walk (a.js:1:1)'),
  );
  assert.deepEqual(callers.map((row) => [nameOf(row), row.total]).sort(), [
    ['(no caller)', 70],
    ['main', 30],
  ]);
});

test("a hang's time is in the page's sum once", async () => {
  const spin = (ms) => [['spin (a.js:1:1)', ms]];
  const { scene } = await load(
    record({ id: 'r-1', second: 1, trigger: 'hang', turn: 1, turnMs: 2000, stacks: spin(2000) }) +
      record({ id: 'r-2', second: 1, label: 'GET /a', stacks: spin(2500) }) +
      record({ id: 'r-3', second: 0, trigger: 'crash', stacks: [['(idle)', 1000], ...spin(2500)] }),
  );
  assert.equal(scene({ idle: false }).profile.total[0], 2500);
});
