// Tells the stalls of an application that is still loading from those of one at work.

const { performance } = require('node:perf_hooks');
const { now } = require('../clock');

/** Loading reads files and so waits a little. An application that has waited longer was up. */
const MOST_IDLE_MS = 100;

/** A server that first listens later than this was not what the application was loading for. */
const LONGEST_LOAD_MS = 120_000;

/**
 * Returns a test of a stall.
 * @param {import('../host/registry').Registry} host
 * @param {() => number} firstWorkAt When the first request or tracked call began.
 */
function watchStartUp(host, firstWorkAt) {
  let listenedAt = Infinity;
  host.subscribe('servers', {
    'tracing:net.server.listen:asyncStart'() {
      listenedAt = Math.min(listenedAt, now());
    },
  });
  return (/** @type {import('../engine/native').Stall} */ { since, until }) => {
    if (firstWorkAt() < until) return false;
    if (listenedAt < LONGEST_LOAD_MS) return since < listenedAt;
    const idleBefore = performance.nodeTiming.idleTime - (now() - until);
    return idleBefore < MOST_IDLE_MS && since < LONGEST_LOAD_MS;
  };
}

module.exports = { watchStartUp };
