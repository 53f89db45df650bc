// Puts together all that follows requests: who is open, who is running, and what they wait for. It
// is loaded at the first server, request, outbound call or tracked call.

const { addon } = require('../engine/binary');
const { report } = require('../guard');
const { Labels } = require('../requests/labels');
const { Workload } = require('../requests/workload');
const { followClients } = require('./clients');
const { Servers } = require('./servers');

/**
 * @typedef {object} Surroundings
 * @property {import('../options').Settings} settings
 * @property {import('./registry').Registry} host
 * @property {import('../engine/recorder').Recorder} recorder
 * @property {import('node:async_hooks').AsyncResource} outside A context that is no request's.
 * @property {(slow: import('../requests/workload').Slow) => void} onSlow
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

  const owners = settings.attribute
    ? require('./contexts').followOwners(host, recorder, settings.intervalMs, (work, ms) =>
        workload.noteRunning(work, ms),
      )
    : null;
  workload.owners = owners;
  if (owners && settings.awaits) {
    const { Waits } = require('../requests/waits');
    const { PromiseHook } = require('./promises');
    workload.waits = new Waits(
      {
        owners,
        ...require('./stacks'),
        promiseHook: (listener) => new PromiseHook(host, listener),
        resourceHook: (calls) => require('./resources').followResources(host, owners, calls),
      },
      recorder,
    );
  }
  const calls = workload.waits?.calls;
  const sockets = owners && new (require('./sockets').Sockets)(host, owners, calls);
  const clients = followClients(host, recorder.calls, owners, calls, sockets);
  return { workload, servers, labels, clients, sockets };
}

module.exports = { followRequests };
