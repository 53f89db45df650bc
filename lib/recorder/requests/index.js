// Puts together all that follows requests: who is open, who is running, and what they wait for. It
// is loaded at the first server, request, outbound call or tracked call.

const { addon } = require('../engine/binary');
const { report } = require('../guard');
const { followClients } = require('../host/clients');
const { Servers } = require('../host/servers');
const { Labels } = require('./labels');
const { Workload } = require('./workload');

/**
 * @typedef {object} Surroundings
 * @property {import('../options').Settings} settings
 * @property {import('../host/registry').Registry} host
 * @property {import('../engine/recorder').Recorder} recorder
 * @property {import('node:async_hooks').AsyncResource} outside A context that is no request's.
 * @property {(slow: import('./workload').Slow) => void} onSlow
 */

/** @param {Surroundings} surroundings */
function followRequests(surroundings) {
  const { settings, host, recorder } = surroundings;
  const workload = new Workload(surroundings);
  const labels = new Labels({
    declare: (templates) => addon.declareRoutes(recorder.handle, templates.join('\n')),
    onError: report,
  });
  const servers = new Servers(host, workload, labels);

  if (settings.attribute) {
    const { followOwners } = require('../host/contexts');
    const { Sockets } = require('../host/sockets');
    const owners = followOwners(host, recorder, settings.intervalMs, (work, ms) =>
      workload.noteRunning(work, ms),
    );
    const sockets = new Sockets(host, owners);
    workload.owners = owners;
    if (settings.awaits) {
      const { Waits } = require('./waits');
      workload.waits = new Waits(host, recorder, owners, sockets, (call) =>
        workload.onLongCall(call),
      );
    }
  }
  const clients = followClients(host, recorder.calls, workload.owners, workload.waits?.calls);
  return { workload, servers, labels, clients };
}

module.exports = { followRequests };
