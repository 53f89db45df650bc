const assert = require('node:assert/strict');
const { test } = require('node:test');
const { CAUSES: VERDICT_CAUSES } = require('../../lib/analysis/verdict');
const { CAUSES } = require('../../lib/page/browser/colors');
const { distinctFrom } = require('../../lib/page/browser/model/labels');
const { intoLanes } = require('../../lib/page/browser/model/lanes');
const { clockTicks } = require('../../lib/page/browser/model/ticks');
const { command, record } = require('./logs');
const { load } = require('./scenes');

process.env.TZ = 'Europe/Berlin';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const HOUR = 3600;
const busy = (ms, name = 'work') => [[`${name} (app.js:1:1)`, ms]];

test('every cause has a name and a colour of its own', () => {
  assert.deepEqual(Object.keys(CAUSES).sort(), [...VERDICT_CAUSES].sort());
  assert.equal(
    new Set(Object.values(CAUSES).map(({ color }) => color)).size,
    VERDICT_CAUSES.length,
  );
});

test('the filter takes words, times, dates, causes and ids as they are pasted', async () => {
  const checkout = { label: 'GET /checkout', stacks: busy(2000) };
  const folded = [
    { label: 'GET /cart', requests: 1, ms: 700, relation: 'turn', ids: [[700, TRACE, 'my id']] },
  ];
  const { scene } = await load(
    [
      // At 11:00 in Berlin.
      record({ id: 'run-1', ...checkout, http: { status: 500, requestId: 'Req-7' } }),
      record({ id: 'run-10', second: 59, ...checkout, http: { requestId: 'req-70-500' } }),
      record({ id: 'run-11', second: 70, label: 'GET /barcode', stacks: [['(idle)', 600]] }),
      record({ id: 'run-12', second: 24 * HOUR + 70, ...checkout, folded }),
    ].join(''),
  );
  const found = (filter) =>
    scene({ filter })
      .selection.listed.map(({ header }) => header.id)
      .join(' ');
  for (const [filter, expected] of [
    ['checkout 11:01', 'run-10 run-12'],
    ['11:01:10 get', 'run-11 run-12'],
    ['2026-03-03 11:01', 'run-12'],
    ['10:01', ''],
    ['code', 'run-1 run-10 run-12'],
    ['idle', 'run-11'],
    ['run-1', 'run-1'],
    ['"run-1",', 'run-1'],
    ["'req-7'", 'run-1'],
    ['“REQ-7”', 'run-1'],
    ['500', 'run-1'],
    ['"get /ca', 'run-12'],
    ['"checkout get"', ''],
    ['my id', 'run-12'],
    [TRACE.slice(0, 8), 'run-12'],
    [`00-${TRACE}-00f067aa0ba902b7-01`, 'run-12'],
    [`traceparent: 00-${TRACE.toUpperCase()}-00f067aa0ba902b7-01`, 'run-12'],
    [`cart "00-${TRACE}-00f067aa0ba902b7-01"`, 'run-12'],
  ]) {
    assert.equal(found(filter), expected, filter);
  }
  const { label, ms, relation } = scene({ filter: `"${TRACE}"` }).selection.match;
  assert.deepEqual([label, ms, relation], ['GET /cart', 700, 'turn']);
});

test("a hang's records are one incident, with all of their stacks in order", async () => {
  const part = (id, second, trigger, turnMs, stacks, more) =>
    record({ id, second, trigger, turn: 7, turnMs, stacks, ...more });
  const { report, scene, outline } = await load(
    [
      part('run-2', 1.501, 'stall', 2206, [...busy(405, 'second'), ...busy(300)]),
      part('run-1', 0, 'hang', 1501, busy(1501)),
      part('other-1', 10, 'hang', 1500, [], { blocked: true }),
      part('other-2', 8.5, 'hang', 2300, [['execSync', 2300]]),
      part('killed-1', 30, 'hang', 5000, [], { blocked: true }),
    ].join(''),
  );
  const start = report.records[0].at;
  assert.deepEqual(
    report.records.map(({ at, ms, header, cause }) => [at - start, ms, header.trigger, cause]),
    [
      [0, 2206, 'hang', 'code'],
      [8500, 2300, 'hang', 'code'],
      [25_000, 5000, 'hang', 'blocked'],
    ],
  );
  assert.match(report.records[0].verdict, /82% in work/);
  assert.deepEqual(outline(scene({ record: 'run-1' }).root), { work: 1801, second: 405 });
  const stretches = scene({ filter: 'run-2', view: 'time' }).root.children();
  assert.deepEqual(
    stretches.map(({ total }) => total),
    [1501, 405, 300],
  );
});

test('a request that hung is one incident with its hang, and one that only overlapped is not', async () => {
  const blame = { own: 0, others: [{ label: 'GET /plan', ms: 1500 }] };
  const hang = { trigger: 'hang', turn: 7, turnMs: 1501, stacks: busy(1501) };
  const also = [{ trigger: 'stall', ms: 705 }];
  const { report, scene } = await load(
    [
      record({ id: 'a-1', ...hang, blame }),
      record({ id: 'a-2', label: 'GET /victim', stacks: [['(idle)', 2210]] }),
      record({ id: 'a-3', label: 'GET /plan', also, stacks: busy(2206) }),
      record({ id: 'b-1', second: 10, ...hang }),
      record({ id: 'b-2', second: 10, label: 'GET /plan', also, stacks: busy(2206) }),
      record({ id: 'c-1', second: 20, ...hang }),
      record({ id: 'c-2', second: 19, label: 'GET /poll', also, stacks: busy(30_000) }),
    ].join(''),
  );
  assert.deepEqual(
    report.records.map(({ parts, ms }) => `${parts.map(({ header }) => header.id)} ${ms}`),
    ['a-2 2210', 'a-1,a-3 2206', 'b-1,b-2 2206', 'c-2 30000', 'c-1 1501'],
  );
  assert.equal(scene({ record: 'a-1' }).root.total, 2206);
  const logged = command('top', 'input').reduce((sum, { self }) => sum + self, 0);
  assert.equal(scene().root.total, logged);
});

test('a stall goes by whoever held the loop, and not by a request that it delayed', async () => {
  const also = [{ trigger: 'slow', label: 'GET /cart', ms: 250 }];
  const stall = { trigger: 'stall', stacks: busy(300), also };
  const blame = { own: 0, others: [{ label: 'POST /report', ms: 250 }] };
  const { report } = await load(
    record({ id: '1', ...stall, blame }) + record({ id: '2', second: 1, ...stall }),
  );
  assert.deepEqual(
    report.records.map(({ label }) => label),
    ['POST /report', 'stall'],
  );
});

test('a label leads to the records that explain its requests, not to one that only counts them', async () => {
  const folding = (id, relation) =>
    record({
      id,
      label: 'GET /report',
      stacks: busy(900),
      folded: [{ label: 'GET /cart', requests: 5, ms: 3000, relation }],
    });
  const { selection, labels } = (
    await load(folding('run-1', 'turn') + folding('run-2', 'limit'))
  ).scene({ label: 'GET /cart' });
  assert.deepEqual(
    selection.listed.map(({ header }) => header.id),
    ['run-1'],
  );
  assert.deepEqual(
    labels().map(({ label, requests }) => [label, requests]),
    [
      ['GET /cart', 10],
      ['GET /report', 2],
    ],
  );
});

test('calls made in turn share a lane, and the longest of those that overlap gets the first', () => {
  const inTurn = Array.from({ length: 12 }, (_, i) => ({ at: i * 20, ms: 21 }));
  assert.equal(intoLanes(inTurn).length, 1);
  const slow = { at: 5, ms: 500 };
  assert.deepEqual(intoLanes([...inTurn, slow]), [[slow], inTurn]);
});

test('a long label is cut only in what it shares with another', () => {
  const stem = 'GET /api/v2/organizations/:id/projects';
  const labels = [`${stem}/members/all`, `${stem}/metrics/all`, 'GET /a', 'GET /b'];
  const cuts = distinctFrom(labels);
  assert.deepEqual(
    labels.map((label) => label.slice(cuts.get(label))),
    ['/members/all', '/metrics/all', 'GET /a', 'GET /b'],
  );
});

test('ticks stay on round hours of the local clock across a change to summer time', () => {
  const [from, to] = ['2026-03-28T17:30', '2026-03-29T12:30'].map(Date.parse);
  assert.deepEqual(
    clockTicks(from, to, 5 * HOUR * 1000).map(({ at, unit }) => [new Date(at).getHours(), unit]),
    [
      [18, 'minute'],
      [0, 'day'],
      [6, 'minute'],
      [12, 'minute'],
    ],
  );
});
