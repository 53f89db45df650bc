// Puts together all that follows requests: who is open, who is running, and what they wait for.

const { addon } = require('../engine/binary');
const { HttpRequests } = require('./http');
const { Labels } = require('./labels');
const { followHttpCalls } = require('../host/libraries/http');
const { Workload } = require('./workload');

/**
 * @param {import('../options').Settings} settings
 * @param {import('../engine/recorder').Recorder} recorder
 * @param {(slow: import('./workload').Slow) => void} onSlow
 */
function followRequests(settings, recorder, onSlow) {
  const onError = (/** @type {unknown} */ error) => recorder.warnings.channelFailed(error);
  const workload = new Workload(settings, recorder, onSlow);
  const labels = new Labels({
    mask: addon.mask,
    declare: (templates) => addon.declareRoutes(recorder.handle, templates.join('\n')),
    onError,
  });
  const http = new HttpRequests(workload, labels, onError);
  /** @type {{ stop(): void }[]} */
  const parts = [http, labels, workload];

  if (settings.attribute) {
    const { Sockets } = require('./owners/sockets');
    const owners = require('./owners').followOwners(recorder, settings.intervalMs, (work, ms) =>
      workload.noteRunning(work, ms),
    );
    const sockets = new Sockets(owners);
    workload.owners = owners;
    parts.push(sockets, owners);
    if (settings.awaits) {
      const { Waits } = require('./waits');
      workload.waits = new Waits(recorder, owners, sockets, onError);
      parts.push(workload.waits);
    }
  }
  parts.push({
    stop: followHttpCalls(recorder.calls, workload.owners, workload.waits?.calls, onError),
  });

  return {
    workload,
    http,
    stop() {
      workload.relabel();
      for (const part of parts) part.stop();
    },
  };
}

module.exports = { followRequests };
