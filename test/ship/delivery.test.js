// What the servers really do with a push, and what becomes of records during an outage.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { Checkpoint } = require('../../lib/tools/ship/checkpoint');
const { Gaps } = require('../../lib/tools/ship/gaps');
const { collapsed, jsonLines, record, startCli, write } = require('../reader/helpers');
const { startAlloy, startPyroscope } = require('./pyroscope');

const MINUTE = 60_000;
const ago = (minutes) => new Date(Date.now() - minutes * MINUTE).toISOString();
const start = (t, { url }, ...args) =>
  startCli(t, ['ship', '--url', url, '--service', 'shop', ...args]);
const ship = (...args) => start(...args).exited;

/** Records of one run, each labelled with its number. */
const numbered = (...numbers) =>
  collapsed(...numbers.map((number) => record({ id: `web-${number}`, label: `${number} ` })));

/** Replaces a log by a new file, as when it has rotated more often than files are kept. */
function rotateAway(file, text) {
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
}

describe('delivery', { concurrency: 3 }, () => {
  test('behind Alloy, old records are passed over and the rest arrive once', async (t) => {
    const server = await startAlloy(t);
    const ages = Object.entries({ a: 1, b: 2, x: 90, y: 80, c: 58, z: 62, d: 3 });
    const file = write(
      collapsed(...ages.map(([id, age]) => record({ id, label: id, start: ago(age) }))),
    );
    const run = start(t, server, file, '--follow');
    await server.until(4);
    run.child.kill('SIGTERM');
    const { stderr } = await run.exited;
    assert.equal(server.labels(), 'abcd');
    assert.match(stderr, /record x was refused: HTTP 500 invalid_argument: .*ingestion window\n/);
    assert.match(stderr, /sent 4 records, 3 refused\n$/);
  });

  test('behind Alloy, a passing fault is retried without the rest of its batch', async (t) => {
    const label = 'b: invalid_argument: ';
    let faults = 2;
    const server = await startAlloy(
      t,
      ({ labels }) => labels.label === label && faults-- > 0 && 'unavailable: no ingesters',
    );
    const file = write(collapsed(record({ label: 'a' }), record({ label })));
    assert.equal((await ship(t, server, file)).status, 0);
    assert.equal(server.labels(), `aa${label}`);
  });

  test('records with the same labels and start get dates of their own', async (t) => {
    const server = await startPyroscope(t);
    const file = write(collapsed(record(), record(), record({ label: 'other' })));
    await ship(t, server, file);
    fs.appendFileSync(file, collapsed(record()));
    await ship(t, server, file);
    const milliseconds = server.accepted.map((series) => Date.parse(series.start) % 1000);
    assert.deepEqual(milliseconds, [0, 1, 0, 2]);
  });

  test('--since 1h sends a window that started before that', async (t) => {
    const server = await startAlloy(t);
    const long = record({ start: ago(70), stacks: { '(idle)': 30 * MINUTE } });
    const file = write(collapsed(record({ start: ago(70) }), long));
    assert.equal((await ship(t, server, file, '--since', '1h')).status, 0);
    const dates = server.accepted.map((series) => Date.parse(series.start));
    assert.deepEqual(dates, [Date.parse(long.start) + long.ms]);
  });

  test("a record over the server's limits goes in parts that add up to it", async (t) => {
    const server = await startPyroscope(t);
    const stacksOf = (count, width) =>
      Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`.padEnd(width, 'x'), 1]));
    const records = [
      record({ label: 'wide', stacks: stacksOf(3000, 800) }),
      record({ label: 'many', stacks: stacksOf(16_001, 1) }),
    ];
    const { stderr } = await ship(t, server, write(jsonLines(...records)), '--retries', '0');
    assert.match(stderr, /sent 2 records\n$/);
    for (const { label, ms } of records) {
      const parts = server.accepted.filter(({ labels }) => labels.label === label);
      assert.equal(new Set(parts.map((part) => part.start)).size, parts.length);
      assert.equal(parts.flatMap(({ stacks }) => Object.keys(stacks)).length, ms);
    }
  });

  test('waiting stacks go as they are, and a counts record is passed over', async (t) => {
    const server = await startPyroscope(t);
    const waiting = '[waiting];listOrders (db.js:4:20);[postgres db:5432 SELECT orders];(idle)';
    const folded = [{ label: 'GET /', requests: 3, ms: 2000, relation: 'limit' }];
    const file = write(
      collapsed(
        record({ label: 'GET /orders', stacks: { [waiting]: 790 } }),
        record({ trigger: 'counts', stacks: {}, folded }),
      ),
    );
    const { status, stderr } = await ship(t, server, file);
    assert.deepEqual([status, stderr], [0, 'windowprof: sent 1 record, 1 had no stacks\n']);
    assert.deepEqual(server.accepted[0].stacks, {
      '[GET /orders];[waiting];listOrders;[postgres db:5432 SELECT orders];(idle)': 790,
    });
    assert.equal((await ship(t, server, file)).stderr, 'windowprof: sent 0 records\n');
  });

  test('records that rotate away while it waits for the server are counted', async (t) => {
    const file = write(numbered(1, 3));
    const server = await startPyroscope(t, () => {
      if (server.requests.length === 1) rotateAway(file, numbered(36, 38));
    });
    const run = start(t, server, file, '--follow');
    await run.until(/slow\.log: 32 records rotated away before being sent/);
    run.child.kill('SIGTERM');
    const { status, stderr } = await run.exited;
    assert.deepEqual([status, server.labels()], [1, '1 3 36 38 ']);
    assert.match(stderr, /sent 4 records, 32 lost to rotation\n$/);
  });

  test('so are those that rotate away between runs, whatever the filters', async (t) => {
    let isDown = true;
    const server = await startPyroscope(t, () => (isDown ? [503, {}, ''] : undefined));
    const file = write(numbered(5, 6));
    assert.equal((await ship(t, server, file, '--retries', '0')).status, 2);
    isDown = false;
    rotateAway(file, numbered(9, 10, 11));
    const { status, stderr } = await ship(t, server, file, '--label', '11');
    assert.equal(status, 1);
    assert.match(stderr, /sent 1 record, 4 lost to rotation\n$/);

    // Here no file is missing, so the numbers between went to capture().
    fs.renameSync(file, `${file}.1`);
    fs.writeFileSync(file, numbered(20));
    assert.equal((await ship(t, server, file)).stderr, 'windowprof: sent 1 record\n');
  });
});

test('each process that shares a log has its own gap, which may show only in a later run', () => {
  const read = (gaps, id, afterCut) => {
    gaps.expect(id, afterCut);
    return gaps.pass(id);
  };
  const gaps = new Gaps([]);
  assert.deepEqual([read(gaps, 'a-7', false), read(gaps, 'b-1', false)], [0, 0]);
  gaps.cut();
  assert.deepEqual([read(gaps, 'a-10', true), read(gaps, 'c-4', true)], [2, 3]);
  const later = new Gaps(gaps.runs());
  assert.deepEqual([read(later, 'a-20', false), read(later, 'b-7', false)], [0, 5]);
});

test('a checkpoint of version 0.1 keeps its place', () => {
  const positions = [{ offset: 9, line: 1, digest: 'x' }];
  const file = write(JSON.stringify({ 'slow.log to there': positions }), 'checkpoint');
  const log = file.replace(/checkpoint$/, 'slow.log');
  assert.deepEqual(new Checkpoint(log, 'there', file).load().positions, positions);
});
