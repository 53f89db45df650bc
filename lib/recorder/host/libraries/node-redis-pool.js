// node-redis's pool. It runs a task that had to wait in the context of the task before, and its
// channel tells of the wait only afterwards, when nobody knows whose it was.

const { poolOf } = require('../../requests/waits/words');

/** The pool keeps its options to itself, so the address is known once a client is. @param {{ client?: any }} task */
function describe({ client }) {
  if (!client) return poolOf('redis', undefined, undefined);
  const { path, host = 'localhost', port = 6379 } = client.options.socket ?? {};
  return poolOf('redis', path ?? host, port);
}

/** @param {any} exported @param {import('./modules').Patches} patches @param {import('../../requests/waits/calls').Calls} calls */
function patch({ RedisClientPool }, patches, calls) {
  patches.wrap(RedisClientPool?.prototype, 'execute', {
    before(_pool, args) {
      if (typeof args[0] !== 'function') return;
      const task = { client: undefined };
      const work = calls.current();
      const call = calls.begin(work, describe, task, 'connection');
      const onClient = patches.guard((/** @type {any} */ client) => {
        task.client = client;
        calls.end(call);
      });
      args[0] = calls.bind(work, args[0], onClient);
    },
  });
}

module.exports = { patch };
