// A test library's fake clock and timers change nothing that is recorded.

const assert = require('node:assert/strict');
const { describe } = require('node:test');
const { assertNear, recordFor, scenario } = require('../support/scenario');
const { test } = require('../support/test');

async function underFakes(kit, { from, to }) {
  const { mock } = require('node:test');
  const realNow = performance.now.bind(performance);
  const realTimeout = setTimeout;
  const sleep = (ms) => new Promise((resolve) => realTimeout(resolve, ms));
  const reach = (step) => {
    if (step === to) mock.reset();
    if (step !== from) return;
    mock.timers.enable();
    mock.method(performance, 'now', () => 7);
    mock.method(process.hrtime, 'bigint', () => 0n);
    mock.method(process, 'hrtime', () => [0, 0]);
    mock.method(process, 'uptime', () => 0);
  };
  reach('require');
  const { wp } = kit;
  reach('start');
  wp.start({ slowMs: 50, stallMs: false });
  reach('work');
  wp.track('loads the code that follows requests', () => {}, { slowMs: false });
  const since = realNow();
  await wp.track('job', () => sleep(150));
  const ms = realNow() - since;
  // Nothing but the profiler's own timer lets this record out.
  for (let i = 0; i < 1000 && wp.stats().records === 0; i++) await sleep(10);
  const { records } = wp.stats();
  await wp.stop();
  return { since, ms, records };
}

describe('with fakes in place', { concurrency: 3 }, () => {
  for (const [from, to] of [
    ['require', 'start'],
    ['require', 'the end'],
    ['start', 'the end'],
  ]) {
    test(`from ${from} to ${to}`, async () => {
      const { result, records } = await scenario(underFakes, {
        data: { from, to },
        flags: ['--no-warnings'],
      });
      const record = recordFor(records, 'job');
      assert.equal(result.records, 1);
      assertNear(record.since, result.since, 30, 'the start');
      assertNear(record.ms, result.ms, 30);
      assert.ok(record.spent.idle > 0 && Math.abs(Date.parse(record.start) - Date.now()) < 120_000);
    });
  }
});

test("with none, requests are timed by Node's fastest clock", () => {
  const clock = require('../../lib/recorder/clock');
  const readings = [performance.now(), clock.now(), performance.now()];
  assert.deepEqual(
    readings,
    readings.toSorted((a, b) => a - b),
  );
  assert.equal(clock.now.name, 'now');
});
