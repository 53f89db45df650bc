// pg's Pool. Whoever asks for a client joins a queue, or gets a new client.

const { isAmongLast } = require('../../requests/waits/lines');
const { poolOf } = require('../../requests/waits/words');

/** @import { Call, Kind } from '../../requests/waits/call' */

/** @type {Kind} */
const WAITER = {
  role: 'pool',
  // A client has the address as pg worked it out from a URL or the environment.
  describe: ({ _clients: [client], options }) =>
    poolOf('postgres', (client ?? options).host, (client ?? options).port),
  isOpen: (call) => isAmongLast(call, call.subject._pendingQueue.length),
  inUse: ({ _clients, _idle }) =>
    _clients.filter(
      (/** @type {object} */ client) =>
        !_idle.some((/** @type {any} */ idle) => idle.client === client),
    ),
};

/** It has left the queue, and waits for a client that is being connected. @type {Kind} */
const OPENER = { ...WAITER, isOpen: ({ subject, line }) => subject._clients.includes(line?.giver) };

/** @param {any} Pool @param {import('./index').Means} means */
function follow({ prototype }, { host, calls, owners }) {
  /** The wait that connect() has just made. @type {Call | undefined} */
  let made;
  let isConnecting = false;

  /** @param {any} pool @param {Call | undefined} call */
  function opening(pool, call) {
    const client = pool._clients.at(-1);
    const line = calls.taken(client, call);
    line.giver = client;
    if (call) Object.assign(call, { kind: OPENER, line });
  }

  host.intercept(
    'pg',
    prototype,
    'connect',
    (pool) => {
      made = undefined;
      isConnecting = !pool.ending;
      return pool._pendingQueue.length;
    },
    (pool, _, promise, queued) => {
      if (!isConnecting) return;
      isConnecting = false;
      made = calls.stamp(WAITER, pool);
      made.promise = promise;
      if (pool._pendingQueue.length > queued) calls.lineOf(pool).join(made);
      else opening(pool, made);
    },
  );
  host.intercept('pg', prototype, 'query', null, (_pool, _args, promise) => {
    if (made) made.promise = made.detail = promise;
    made = undefined;
  });
  host.intercept(
    'pg',
    prototype,
    'newClient',
    null,
    (pool) => isConnecting || opening(pool, calls.lineOf(pool).advance()),
  );
  // This is called as a client is handed out, and has returned before the application is called back.
  host.intercept('pg', prototype, '_releaseOnce', (pool, [client]) => {
    const line = calls.lineOf(client);
    if (line.giver !== client) calls.taken(client, calls.lineOf(pool).advance());
    line.giver = line.taker && (owners.current() ?? null);
  });
}

module.exports = { follow };
