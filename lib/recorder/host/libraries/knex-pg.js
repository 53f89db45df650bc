// Knex gives pg a callback, which only settles a promise of Knex's own. With that promise, a long
// query's `await` can be read with no hook.

/** @param {any} Client @param {import('./index').Means} means */
function follow({ prototype }, { host, calls }) {
  const { _query: original } = prototype;
  if (typeof original !== 'function') return;
  const onReturned = host.guard(
    (/** @type {object} */ connection, /** @type {object} */ promise) => {
      const call = calls.current()?.family?.call;
      if (call?.subject === connection) call.promise ??= promise;
    },
  );

  // intercept() would add a Proxy to each query. Only the error for an empty query shows this frame.
  /** @this {unknown} @param {[connection: object, query: unknown]} args */
  function _query(...args) {
    const promise = original.apply(this, args);
    onReturned(args[0], promise);
    return promise;
  }
  host.define('knex', prototype, '_query', { value: _query });
}

module.exports = { follow };
