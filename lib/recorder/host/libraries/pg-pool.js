// pg's Pool. Whoever asks for a client becomes a pending item, which is queued or gets a new client.

const { Held } = require('../../requests/waits/pools');
const { poolOf } = require('../../requests/waits/words');
const { Stamp } = require('../stamp');
const { givesPromise, handOver } = require('./pg');

/** @import { Turn } from './pg' */

class Item extends Stamp {
  /** Null if it is no request's. @type {Turn | null} */
  #turn;

  /** @param {object} item @param {Turn | null} turn */
  constructor(item, turn) {
    super(item);
    this.#turn = turn;
  }

  /** @param {object} item */
  static turn(item) {
    return #turn in item ? item.#turn : undefined;
  }
}

/** A client has the address as pg worked it out from a URL or the environment. @param {any} pool */
function describePool(pool) {
  const { host, port } = pool._clients[0] ?? pool.options;
  return poolOf('postgres', host, port);
}

/** @param {any} pool */
const inUse = ({ _clients, _idle }) =>
  _clients.filter(
    (/** @type {object} */ client) =>
      !_idle.some((/** @type {any} */ idle) => idle.client === client),
  );

/** @param {any} Pool @param {import('./index').Means} means */
function follow(Pool, { host, calls }) {
  /** The turn that connect() has just made. @type {Turn | undefined} */
  let made;

  /** @param {any} pool @param {any} item */
  function note(pool, item) {
    if (!item || Item.turn(item) !== undefined) return;
    const waiter = calls.begin(calls.current(), 'pool', describePool, pool, inUse);
    made = waiter && { waiter, giver: undefined, promise: undefined };
    new Item(item, made ?? null);
    if (!waiter || !pool.options.connectionTimeoutMillis) return;
    // The pool sets this when it gives up on the item.
    let timedOut = false;
    const set = (/** @type {boolean} */ value) => {
      timedOut = value;
      host.guard(() => calls.end(waiter, 'timeout'))();
    };
    host.shadow('pg', item, 'timedOut', { get: () => timedOut, set });
  }

  host.intercept('pg', Pool.prototype, 'query', (pool, args) => {
    if (pool.ending || !givesPromise(args)) return undefined;
    return (promise) => {
      if (made) made.waiter.promise = made.promise = promise;
      made = undefined;
    };
  });
  host.intercept('pg', Pool.prototype, 'connect', (pool) => {
    made = undefined;
    if (pool.ending) return undefined;
    return (promise) => {
      if (!made) note(pool, pool._pendingQueue?.at(-1));
      if (made) made.waiter.promise = promise;
    };
  });
  host.intercept('pg', Pool.prototype, 'newClient', (pool, [item]) => note(pool, item));
  host.intercept('pg', Pool.prototype, '_acquireClient', (_, [client, item]) => {
    const turn = Item.turn(item) ?? undefined;
    calls.end(turn?.waiter);
    Held.by(client, turn?.waiter);
    if (turn) turn.giver = calls.current();
    handOver(client, turn);
    made = undefined;
  });
}

module.exports = { follow };
