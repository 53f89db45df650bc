const assert = require('node:assert/strict');
const { test } = require('node:test');
const { parseTime } = require('../../lib/tools/cli/time');
const { collapsed, entriesOf, read, record, unlabelled } = require('./helpers');

const at = (clock) => Date.parse(`2026-12-25T${clock}Z`);
const LOG = collapsed(
  record({ id: 'a', tags: { shard: 3, plan: 'a=b' }, http: { traceId: 't1', requestId: 'r1' } }),
  record({
    id: 'b',
    start: '2026-12-25T10:05:00.000Z',
    trigger: 'stall',
    label: 'POST /report',
    tags: { shard: 4 },
    stacks: { 'pdf (p.js:1:1)': 900 },
    also: [{ trigger: 'slow', label: 'GET /health', ms: 600, traceId: 't2' }],
  }),
);

test('filters choose records, also through what was folded into them', async () => {
  const cases = [
    [{ id: ['a'] }, 'a'],
    [{ id: ['t1'] }, 'a'],
    [{ id: ['r1', 't2'] }, 'ab'],
    [{ label: ['/users/:id'] }, 'a'],
    [{ label: ['^GET /health$'] }, 'b'],
    [{ trigger: ['stall'] }, 'b'],
    [{ trigger: ['slow'] }, 'ab'],
    [{ trigger: ['slow'], minMs: 501 }, 'b'],
    [{ since: at('10:00:00.400') }, 'ab'],
    [{ since: at('10:00:01') }, 'b'],
    [{ until: at('10:04:00') }, 'a'],
    [{ tag: ['shard=3'] }, 'a'],
    [{ tag: ['shard=3', 'shard=4'] }, 'ab'],
    [{ tag: ['shard', 'plan=a=b'] }, 'a'],
    [{ include: ['pdf'] }, 'b'],
  ];
  for (const [filters, ids] of cases) {
    assert.equal((await read(LOG, filters)).ids.join(''), ids, JSON.stringify(filters));
  }
  await assert.rejects(read(LOG, { label: ['/health'], minMs: 700 }), /nothing matches/);
  await assert.rejects(read(LOG, { tag: ['toString'] }), /nothing matches/);
  await assert.rejects(read('a 1\n', { label: ['a'] }), /has no windowprof records/);
});

test('filters choose by cause, by status, and through `folded`', async () => {
  const batch = (label, relation, id) => ({
    label,
    requests: 2,
    ms: 1500,
    relation,
    ids: [[900, id]],
  });
  const log = collapsed(
    record({ id: 'a', http: { status: 503 }, folded: [batch('GET /x', 'turn', 't1')] }),
    record({ id: 'b', http: { aborted: true }, stacks: { '(idle)': 600 } }),
    record({ id: 'c', http: { status: 200 }, folded: [batch('GET /x', 'limit', 't2')] }),
    unlabelled('stall', { id: 'd', blame: { own: 0, others: [{ label: 'reindex', ms: 430 }] } }),
  );
  const cases = [
    [{ cause: ['idle'] }, 'b'],
    [{ cause: ['code'], status: ['200'] }, 'c'],
    [{ status: ['5xx', 'aborted'] }, 'ab'],
    [{ id: ['t1', 't2'] }, 'ac'],
    [{ label: ['/x'] }, 'a'],
    [{ minMs: 800 }, 'a'],
    [{ label: ['reindex'] }, 'd'],
    [{ label: ['stall'] }, 'd'],
  ];
  for (const [filters, ids] of cases) {
    assert.equal((await read(log, filters)).ids.join(''), ids, JSON.stringify(filters));
  }
});

test('patterns choose whole stacks', async () => {
  const text = '[own];work;parse 1\n[other];work 2\n(idle) 4\nidler;f(x 8\n';
  const total = async (filters) =>
    Object.values((await read(text, filters)).stacks).reduce((a, b) => a + b);
  assert.equal(await total({ include: ['[own]'] }), 1);
  assert.equal(await total({ include: ['^work$'], exclude: ['parse'] }), 2);
  assert.equal(await total({ include: ['parse|idler'] }), 9);
  assert.equal(await total({ include: ['f(x'] }), 8);
  assert.equal(await total({ exclude: ['(idle)'] }), 11);
  assert.equal(await total({ idle: false }), 11);
});

test('hidden stacks keep their place in the timeline', async () => {
  const log = collapsed(
    record({ stacks: { '(idle)': 30, f: 20 }, timeline: [1, 5, 0, 30, 1, 15] }),
  );
  const [{ timeline, weights }] = await entriesOf(log, { idle: false });
  assert.deepEqual([timeline, weights], [[0, 5, -1, 30, 0, 15], [20]]);
});

test('times are ISO, relative or of the day', () => {
  process.env.TZ = 'Asia/Tokyo';
  const now = at('03:00:00');
  const parse = (text, after) => parseTime('--since', text, now, after);
  assert.equal(parse('10m'), at('02:50:00'));
  assert.equal(parse('1h30m'), at('01:30:00'));
  assert.equal(parse('2026-12-25T01:02:03.004Z'), at('01:02:03.004'));
  assert.equal(parse('2026-12-25 10:32'), at('01:32:00'));
  assert.equal(parse('2026-12-26'), at('15:00:00'));
  assert.equal(parse('9:32'), at('00:32:00'));
  assert.equal(parse('02:00Z'), at('02:00:00'));
  assert.equal(parse('13:00'), at('04:00:00') - 86_400_000);
  assert.equal(parse('13:00', parse('11:00')), at('04:00:00'));
  for (const bad of ['10', '25:00', '01/02/2026', '2026-02-30', 'soon']) {
    assert.throws(() => parse(bad), /--since: ".*" is not a time/);
  }
});
