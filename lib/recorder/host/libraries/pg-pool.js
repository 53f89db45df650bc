// pg's Pool. Whoever asks for a client becomes a pending item, which is queued or gets a new client.
// Its callback is later called from inside the release() of another request.

const { poolOf } = require('../../requests/waits/words');

/** A client has the address as pg worked it out from a URL or the environment. @param {any} pool */
function describe(pool) {
  const { host, port } = pool._clients[0] ?? pool.options;
  return poolOf('postgres', host, port);
}

const WAITER = Symbol('windowprof');

/** @param {any} Pool @param {import('./modules').Patches} patches @param {import('../../requests/waits/calls').Calls} calls */
function patch(Pool, patches, calls) {
  const onTurn = patches.guard((/** @type {any} */ item) => {
    const { work, call } = item[WAITER];
    calls.end(call);
    if (work !== calls.current()) item.callback = calls.bind(work, item.callback);
  });

  /**
   * The pool reads `timedOut` just before it calls an item back, or sets it when it gives up. Until
   * then it knows the item by its callback, which so cannot be wrapped any sooner.
   * @type {PropertyDescriptor & ThisType<any>}
   */
  const NOTICED_TURN = {
    get() {
      onTurn(this);
      return this[WAITER].timedOut;
    },
    set(timedOut) {
      this[WAITER].timedOut = timedOut;
      onTurn(this);
    },
  };

  /** @param {any} pool @param {any} item */
  function follow(pool, item) {
    if (typeof item?.callback !== 'function' || 'timedOut' in item) return;
    const work = calls.current();
    const call = calls.begin(work, describe, pool, 'connection');
    item[WAITER] = { work, call, timedOut: undefined };
    Object.defineProperty(item, 'timedOut', NOTICED_TURN);
  }

  patches.wrap(Pool.prototype, 'connect', {
    after: (pool) => follow(pool, pool._pendingQueue?.at(-1)),
  });
  patches.wrap(Pool.prototype, 'newClient', { before: (pool, [item]) => follow(pool, item) });
}

module.exports = { patch };
