// Tells the stalls of an application that is still loading from those of one at work.

const { performance } = require('node:perf_hooks');
const { now } = require('../clock');
const { subscribe } = require('../requests/channels');

/** Loading reads files and so waits a little. An application that has waited longer was up. */
const MOST_IDLE_MS = 100;

/** A server that first listens later than this was not what the application was loading for. */
const LONGEST_LOAD_MS = 120_000;

/**
 * @param {() => number} firstWorkAt When the first request or tracked call began.
 * @param {(error: unknown) => void} onError
 */
function watchStartUp(firstWorkAt, onError) {
  let listenedAt = Infinity;
  const onListen = () => {
    listenedAt = Math.min(listenedAt, now());
  };
  return {
    /** @param {import('../engine/native').Stall} stall */
    isStartUp({ since, until }) {
      if (firstWorkAt() < until) return false;
      if (listenedAt < LONGEST_LOAD_MS) return since < listenedAt;
      const idleBefore = performance.nodeTiming.idleTime - (now() - until);
      return idleBefore < MOST_IDLE_MS && since < LONGEST_LOAD_MS;
    },
    stop: subscribe({ 'tracing:net.server.listen:asyncStart': onListen }, onError),
  };
}

module.exports = { watchStartUp };
