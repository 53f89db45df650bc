// The queue of undici's Pool. Its channels tell of a call only once a client has taken it, and do so
// in the context of the call before.

/** @param {any} pool @param {string} name */
const field = (pool, name) =>
  pool[Object.getOwnPropertySymbols(pool).find((key) => key.description === name) ?? name];

/** @type {import('../../requests/waits/call').Kind} */
const WAITER = {
  role: 'pool',
  describe: (pool) => `pool ${field(pool, 'url')?.origin ?? ''}`.trim(),
  inUse: (pool) => field(pool, 'clients') ?? [],
};

/** @param {any} DispatcherBase @param {import('./index').Means} means */
function follow(DispatcherBase, { host, calls, clients: { handed } }) {
  /** By a call's options. @type {WeakMap<object, import('../../requests/waits/call').Call>} */
  const waiting = new WeakMap();
  host.intercept(
    'undici',
    DispatcherBase.prototype,
    'dispatch',
    (dispatcher, [options]) => {
      if (!(options instanceof Object)) return;
      const kind = dispatcher.constructor.name;
      if (kind === 'Pool') waiting.set(options, calls.stamp(WAITER, dispatcher));
      handed.over = kind === 'Client' ? waiting.get(options) : undefined;
      if (!handed.over) return;
      waiting.delete(options);
      handed.over.ended = true;
      calls.taken(dispatcher, handed.over);
    },
    () => {
      handed.over = undefined;
    },
  );
}

module.exports = { follow };
