const assert = require('node:assert/strict');
const { test } = require('node:test');
const { follow, zoomTo } = require('../../lib/page/browser/model/branches');
const { functionRows, neighbours } = require('../../lib/page/browser/model/functions');
const { layOut, layOutInTime } = require('../../lib/page/browser/model/layout');
const { findHits } = require('../../lib/page/browser/model/search');
const { isCoarse } = require('../../lib/page/browser/model/time-tree');
const { INCIDENTS, record } = require('./logs');
const { load } = require('./scenes');

const RECURSIVE = 'a;b;a;b 5\na;b 3\na;c;b 2\nc 10\n';

test('the call tree has self and total, widest first', async () => {
  const { scene, outline } = await load(RECURSIVE.replace('c 10', 'c 11'));
  assert.deepEqual(Object.entries(outline(scene().root, ({ self, total }) => [self, total])), [
    ['c', [11, 11]],
    ['a', [0, 10]],
    ['a;b', [3, 8]],
    ['a;b;a', [0, 5]],
    ['a;b;a;b', [5, 5]],
    ['a;c', [0, 2]],
    ['a;c;b', [2, 2]],
  ]);
});

test('reversed, each running function leads to its callers', async () => {
  const { scene, outline } = await load(RECURSIVE);
  assert.deepEqual(outline(scene({ reverse: true }).root), {
    b: 10,
    'b;a': 8,
    'b;a;b': 5,
    'b;a;b;a': 5,
    'b;c': 2,
    'b;c;a': 2,
    c: 10,
  });
});

test('a recursive stack counts once for a function, and once for each of its neighbours', async () => {
  const { report, scene, nameOf } = await load(RECURSIVE);
  const { profile } = scene();
  const table = (rows) =>
    Object.fromEntries(rows.map((row) => [nameOf(row), [row.self, row.total]]));
  assert.deepEqual(table(functionRows(report, profile)), { a: [0, 10], b: [10, 10], c: [10, 12] });
  const { callers, callees } = neighbours(
    report,
    profile,
    report.frames.findIndex(({ name }) => name === 'b'),
  );
  const totals = (rows) => Object.fromEntries(rows.map((row) => [nameOf(row), row.total]));
  assert.deepEqual(totals(callers), { a: 8, c: 2 });
  // All of its time is its own, also where it was called again through `a`.
  assert.deepEqual(totals(callees), {});
  const ofA = neighbours(
    report,
    profile,
    report.frames.findIndex(({ name }) => name === 'a'),
  );
  assert.deepEqual(totals(ofA.callees), { b: 8, c: 2 });
});

test('a search counts each stack once, and steps through the outermost matches', async () => {
  const { scene, nameOf } = await load(RECURSIVE);
  const { profile, root, matches } = scene({ search: 'B' });
  assert.equal(matches.weight, 10);
  const hits = findHits(profile, root, matches).map((hit) => [nameOf(hit.parent), hit.total]);
  assert.deepEqual(hits, [
    ['a', 8],
    ['c', 2],
  ]);
  assert.equal(scene({ search: 'b|c' }).matches.weight, 0);
  assert.equal(scene({ search: 'b|c', regex: true }).matches.weight, 20);
  assert.equal(scene({ search: 'all' }).matches.weight, 0);
  assert.match(scene({ search: '(', regex: true }).searchError, /Invalid regular expression/);
});

test('a hidden frame gives its time to its caller, and the total stays', async () => {
  const { scene, outline } = await load(RECURSIVE);
  const { root } = scene({ hide: ['c'] });
  assert.equal(root.total, 20);
  assert.deepEqual(outline(root), {
    a: 10,
    'a;b': 10,
    'a;b;a': 5,
    'a;b;a;b': 5,
    '(hidden frames)': 10,
  });
});

test('only my code keeps what is not code at all, until idle is switched off', async () => {
  const { scene, outline } = await load(INCIDENTS);
  const busy = { handle: 400, 'handle;render': 400, '(garbage collector)': 20 };
  assert.deepEqual(outline(scene({ record: 'run-1', mine: true }).root), { ...busy, '(idle)': 80 });
  const { root } = scene({ record: 'run-1', mine: true, idle: false });
  assert.deepEqual(outline(root), busy);
  assert.equal(root.total, 420);
});

test('records are chosen by label, time and text, folded triggers included', async () => {
  const { scene, report } = await load(INCIDENTS);
  const ids = (state) => scene(state).selection.chosen.map(({ header }) => header.id);
  const { at } = report.records[2];
  assert.deepEqual(ids({ label: 'GET /users/:id' }), ['run-1', 'run-2']);
  assert.deepEqual(ids({ range: [at + 799, at + 20_000] }), ['run-3', 'run-4']);
  assert.deepEqual(ids({ filter: 'tenant=ACME' }), ['run-1']);
  assert.deepEqual(ids({ filter: 'abc123' }), ['run-1']);
  assert.deepEqual(ids({ filter: 'stall' }), ['run-2', 'run-4']);
  assert.deepEqual(ids({ record: 'unknown' }), []);
});

test('time order leaves a gap for time that is left out', async () => {
  const stretches = ({ scene, nameOf }, state) =>
    scene({ record: 'run-1', view: 'time', ...state })
      .root.children()
      .map((branch) => [nameOf(branch), branch.at, branch.total]);
  const busy = [['emit', 80, 420]];
  const whole = await load(INCIDENTS);
  assert.deepEqual(stretches(whole), [['(idle)', 0, 80], ...busy]);
  assert.deepEqual(stretches(whole, { idle: false }), busy);
  assert.deepEqual(stretches(await load(INCIDENTS, { filters: { idle: false } })), busy);
  assert.equal(isCoarse(whole.report.records[0]), false);
  assert.equal(whole.scene({ view: 'time' }).view, 'flame');
});

test('a coarse timeline gives the order, and the stack lines give the weights', async () => {
  const stacks = [
    ['a', 60],
    ['b', 30],
    ['c', 10],
  ];
  const { report, scene, outline } = await load(
    record({ id: 'x', stacks, timeline: [1, 30, 0, 70] }),
  );
  assert.deepEqual(
    outline(scene({ view: 'time' }).root, ({ at, total }) => [at, total]),
    {
      b: [0, 30],
      a: [30, 60],
      c: [90, 10],
    },
  );
  assert.equal(isCoarse(report.records[0]), true);
});

test('profiles are compared by share, and frames of one side alone have a width', async () => {
  const { scene, outline } = await load('a;kept 5\na;new 5\n', {
    baseline: 'a;gone 75\na;kept 25\n',
  });
  const { root, profile } = scene();
  const compared = (branch) => [
    profile.width(branch),
    profile.change(branch.total, branch.baseTotal),
  ];
  assert.deepEqual(outline(root, compared), {
    a: [2, 0],
    'a;kept': [0.75, 0.25],
    'a;gone': [0.75, -0.75],
    'a;new': [0.5, 0.5],
  });
});

test('records are compared per record, whatever their labels', async () => {
  const { scene, outline } = await load(
    record({
      id: '1',
      label: 'x',
      stacks: [
        ['[own];work', 300],
        ['same', 50],
      ],
    }) +
      record({
        id: '2',
        label: 'y',
        stacks: [
          ['work', 120],
          ['same', 50],
        ],
      }) +
      record({
        id: '3',
        label: 'z',
        stacks: [
          ['work', 80],
          ['same', 50],
        ],
      }),
  );
  const { root, profile } = scene({ record: '1', diff: 'rest' });
  const change = ({ total, baseTotal }) => profile.change(total, baseTotal);
  assert.deepEqual(outline(root, change), { work: 200, same: 0 });
});

test('frames too narrow to draw share a box that has their width', async () => {
  const tiny = Array.from({ length: 100 }, (_, i) => `a;tiny${i};leaf 1\n`).join('');
  const { scene } = await load(`a;wide 900\n${tiny}`);
  const { profile, root } = scene();
  const rows = layOut(profile, root, 1000);
  assert.equal(rows.length, 3);
  assert.deepEqual(
    rows[2].map(({ x, width, merged }) => [Math.round(x), Math.round(width), merged?.length]),
    [
      [0, 900, undefined],
      [900, 100, 100],
    ],
  );
  const [narrow] = rows[2][1].merged;
  assert.equal(follow(profile, root, zoomTo(narrow).zoom), narrow);
  assert.deepEqual(
    layOut(profile, narrow, 1000).map(([box]) => Math.round(box.width)),
    Array(4).fill(1000),
  );
});

test('a stretch of time is cut at the edges of the graph', async () => {
  const { scene } = await load(INCIDENTS);
  const row = layOutInTime(scene({ record: 'run-1', view: 'time' }).root, [50, 150], 1000)[1];
  assert.deepEqual(
    row.map(({ x, width }) => [x, width]),
    [
      [0, 300],
      [300, 700],
    ],
  );
});

test('a collection goes beneath the calls that it interrupted, and between others', async () => {
  const gc = '(garbage collector)';
  const stacks = [
    ['a;b;c', 20],
    ['a;b;d', 10],
    ['e', 10],
    ['(idle)', 20],
    [gc, 30],
  ];
  const timeline = [0, 10, 4, 5, 0, 10, 4, 5, 1, 10, 4, 10, 2, 10, 3, 10, 4, 10, 3, 10];
  const { scene, nameOf } = await load(record({ id: 'x', stacks, timeline }));
  const spell = (branch) =>
    branch
      .children()
      .map((each) => `${nameOf(each)} ${each.total}[${spell(each)}]`.replace('[]', ''))
      .join(', ');
  assert.equal(
    spell(scene({ view: 'time' }).root),
    `a 40[b 40[c 25[${gc} 5], ${gc} 5, d 10]], ${gc} 10, e 10, (idle) 10, ${gc} 10, (idle) 10`,
  );
});

test('the zoom outlasts frames that are hidden above it, or that come back', async () => {
  const { scene, nameOf } = await load('a;b;c;d 5\na;e;c 1\nc 9\n');
  const zoomOn = (state, ...names) => {
    const child = (branch, name) => branch.children().find((each) => nameOf(each) === name);
    return zoomTo(names.reduce(child, scene(state).root));
  };
  const zoomed = (state) => [nameOf(scene(state).zoomed), scene(state).zoomed.total];
  const zoom = zoomOn({}, 'a', 'b', 'c');
  assert.deepEqual(zoomed({ ...zoom, hide: ['d'] }), ['c', 5]);
  assert.deepEqual(zoomed({ ...zoom, hide: ['a'] }), ['c', 5]);
  assert.deepEqual(zoomed({ ...zoom, hide: ['c'] }), ['b', 5]);
  assert.deepEqual(zoomed(zoomOn({ hide: ['b'] }, 'a', 'c', 'd')), ['d', 5]);
  assert.deepEqual(zoomed({ ...zoom, view: 'tree' }), ['c', 5]);
  assert.deepEqual(zoomed({ ...zoom, view: 'backtrace' }), ['all', 15]);
});

test('a search gives one share, whether or not the view has the labels as frames', async () => {
  const { scene } = await load(
    record({
      id: '1',
      label: 'GET /report',
      stacks: [
        ['other', 540],
        ['buildReport', 60],
      ],
    }) + record({ id: '2', label: 'GET /home', stacks: [['home', 300]] }),
  );
  for (const view of ['flame', 'tree', 'backtrace', 'functions']) {
    assert.equal(scene({ view, search: 'buildReport' }).matches.weight, 60, view);
    assert.equal(scene({ view, search: '/report' }).matches.weight, 600, view);
  }
});
