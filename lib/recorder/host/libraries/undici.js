// The queue of undici's Pool. Its channels tell of a call only once a client has taken it, and do so
// in the context of the call before.

/** @param {any} pool */
function describe(pool) {
  const url = Object.getOwnPropertySymbols(pool).find((key) => key.description === 'url');
  return url ? `pool ${pool[url].origin}` : 'pool';
}

/** @param {any} DispatcherBase @param {import('./index').Means} means */
function follow(DispatcherBase, { host, calls }) {
  /** By a call's options. @type {WeakMap<object, import('../../requests/waits/wait').Wait | undefined>} */
  const waiting = new WeakMap();
  host.intercept('undici', DispatcherBase.prototype, 'dispatch', (dispatcher, [options]) => {
    if (!(options instanceof Object)) return;
    const kind = dispatcher.constructor.name;
    if (kind === 'Pool')
      waiting.set(options, calls.begin(calls.current(), 'pool', describe, dispatcher));
    if (kind !== 'Client') return;
    calls.handedOver = waiting.get(options);
    waiting.delete(options);
    calls.end(calls.handedOver);
  });
}

module.exports = { follow };
