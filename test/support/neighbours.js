// Runs windowprof beside another profiler, in each order of starting and stopping.

const assert = require('node:assert/strict');
const { weight } = require('./log');
const { scenario } = require('./scenario');

async function eachOrder({ wp, spin, sleep }, { other, argument }) {
  const theirs = new Function('require', `return ${other}`)(require)(argument);
  const ours = { start: () => wp.start({ file: false, attribute: true }), stop: () => wp.stop() };
  const together = () => spin(120);
  const alone = () => spin(120);
  const seen = [];
  for (const [first, second] of [
    [ours, theirs],
    [theirs, ours],
  ]) {
    for (const [leaver, stayer] of [
      [ours, theirs],
      [theirs, ours],
    ]) {
      const results = new Map();
      const leave = async (who) => {
        if (who === ours) results.set('record', await wp.capture({ lastMs: 60_000 }));
        results.set(who, await who.stop());
      };
      await first.start();
      await second.start();
      await sleep(20);
      wp.track('job', together);
      await leave(leaver);
      await wp.capture(); // A rotation, at which it notices what the other has undone.
      wp.track('job', alone);
      await leave(stayer);
      seen.push({
        record: results.get('record'),
        stayed: stayer === ours,
        theirs: results.get(theirs),
      });
    }
  }
  return seen;
}

/** `other(argument)` gives `start` and `stop`, and `stop` gives its profile as text. */
async function assertCoexists(other, argument) {
  const { result } = await scenario(eachOrder, { data: { other: `${other}`, argument } });
  for (const { record, stayed, theirs } of result) {
    assert.ok(weight(record, 'together') > 0 && weight(record, 'alone') > 0 === stayed);
    assert.equal(record.blame.others[0].label, 'job');
    assert.match(theirs, stayed ? /together/ : /alone/);
  }
}

module.exports = { assertCoexists };
