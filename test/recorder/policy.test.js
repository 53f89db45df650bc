// Time-outs, the table of activities and renewal, on a made-up clock.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Activities, NO_SLOT } = require('../../lib/recorder/engine/activities');
const { Pending } = require('../../lib/recorder/engine/pending');
const { renewalCheck } = require('../../lib/recorder/engine/renewal');
const { madeUpClock } = require('../support/clock');

test('a pending job times out within 2 s, but not because the loop was blocked', () => {
  const clock = madeUpClock();
  const pending = new Pending(1800, clock);
  const results = [];
  const add = () => pending.add((result) => results.push(result.error ?? 'done'));
  add();
  clock.pass(1000);
  const second = add();
  clock.pass(1000);
  assert.deepEqual(results, ['timeout']);
  clock.time += 900;
  clock.pass(100);
  pending.settle(second, {});
  assert.deepEqual(results, ['timeout', 'done']);
});

test('a full table of activities keeps the open ones and the long ones', () => {
  const table = new Activities(8);
  const text = () => Buffer.from(table.buffer).toString('latin1');
  table.open(1, 0, 'still open');
  table.end(table.open(1, 0, 'long'), 900);
  for (let time = 900; time < 1000; time++) table.end(table.open(time, 0, 'brief'), time + 1);
  assert.match(text(), /still open.*long/s);
  const slots = Array.from({ length: 8 }, () => table.openRequest(1000, 0, 'GET', '/a?secret'));
  assert.deepEqual([new Set(slots).size, slots[7]], [8, NO_SLOT]);
  assert.doesNotMatch(text(), /secret/);
});

test("V8's profiler is renewed when it leaks, and never for the application's own growth", () => {
  const MB = 2 ** 20;
  for (const leaks of [true, false]) {
    let bytes = 50 * MB;
    let renewals = 0;
    const pauses = [];
    const profiler = {
      heldBytes: () => (leaks ? bytes - 50 * MB : 0),
      renew() {
        renewals++;
        bytes = 50 * MB;
      },
      onPause: (_, what) => pauses.push(what),
    };
    const check = renewalCheck(profiler, () => bytes);
    for (let i = 0; i < 10_000; i++) {
      bytes += MB;
      check();
      if (leaks) assert.ok(bytes < 200 * MB);
    }
    assert.equal(renewals, leaks ? pauses.length : 0);
    assert.ok(leaks || pauses.length <= 7);
    assert.match(pauses[0], leaks ? /^renewing/ : /^measuring/);
  }
});
