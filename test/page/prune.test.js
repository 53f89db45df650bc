const assert = require('node:assert/strict');
const { test } = require('node:test');
const { record } = require('./logs');
const { load } = require('./scenes');

test('narrow frames are merged under their caller, counted, and lose no weight', async () => {
  const { report, scene, outline } = await load('a;big 95\na;x;y 2\na;z 2\n(idle) 1\n', {
    minWidth: 3,
  });
  assert.deepEqual(outline(scene().root), { a: 99, 'a;big': 95, 'a;(too small)': 4, '(idle)': 1 });
  assert.deepEqual(report.notes, [
    'merged 3 frames under 3% of the profile into (too small), 4% of the total: --min-width 0 keeps them all',
  ]);
});

test('a frame that is wide in one record is kept in all, so that its total is exact', async () => {
  const log =
    record({
      id: '1',
      stacks: [
        ['big', 9990],
        ['rare', 10],
      ],
    }) + record({ id: '2', stacks: [['rare', 5]] });
  const { scene, outline } = await load(log, { minWidth: 10 });
  assert.deepEqual(outline(scene({ split: false }).root), { big: 9990, rare: 15 });
});

test('a frame that is wide in the baseline is kept on both sides', async () => {
  const { scene, outline } = await load('big 99\nrare 1\n', { baseline: 'rare 7\n', minWidth: 10 });
  const sides = ({ total, baseTotal }) => [total, baseTotal];
  assert.deepEqual(outline(scene().root, sides), { big: [99, 0], rare: [1, 7] });
});

test('merging keeps the time order, and the verdict of the whole record', async () => {
  const stacks = [
    ['a', 30],
    ['b', 20],
    ['c', 20],
    ['(idle)', 10],
  ];
  const log = record({ id: '1', stacks, timeline: [1, 20, 3, 10, 0, 30, 2, 20] });
  const { report, scene, nameOf } = await load(log, { minWidth: 50 });
  const stretches = scene({ view: 'time' }).root.children();
  assert.deepEqual(
    stretches.map((branch) => [nameOf(branch), branch.total]),
    [
      ['(too small)', 20],
      ['(idle)', 10],
      ['(too small)', 50],
    ],
  );
  assert.equal(report.records[0].verdict, (await load(log)).report.records[0].verdict);
  assert.match(report.records[0].verdict, /38% in a\b/);
});

test('by default nothing is merged until the tree is too large for a page', async () => {
  assert.deepEqual((await load('big 1000000000\ntiny 1\n')).report.notes, []);

  const lines = Array.from({ length: 30_000 }, (_, i) => `main;f${i}${';a'.repeat(16)} 1\n`);
  const { report, scene, outline } = await load(`main;hot 70000\n${lines.join('')}`);
  assert.deepEqual(outline(scene().root), {
    main: 100_000,
    'main;hot': 70_000,
    'main;(too small)': 30_000,
  });
  assert.match(
    report.notes[0],
    /^merged 510,000 frames under 0.002% of the profile .* 30% of the total/,
  );
});

test('however large the tree, a frame that is a little of every record is kept', async () => {
  const records = Array.from({ length: 2000 }, (_, i) =>
    record({
      id: `${i}`,
      stacks: [
        ['hot', 96],
        ['common', 2],
        [`rare${i}${';a'.repeat(250)}`, 2],
      ],
    }),
  );
  const { scene, outline } = await load(records.join(''));
  assert.deepEqual(outline(scene({ split: false }).root), {
    hot: 192_000,
    common: 4000,
    '(too small)': 4000,
  });
});
