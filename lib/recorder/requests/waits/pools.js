// Who has a pool's connections. Each connection remembers the wait in which it was last handed out.

const { cut } = require('../../arguments');
const { Stamp } = require('../../host/stamp');
const { grouped } = require('../situation');

/** @import { Wait } from './wait' */

/** The `detail` of a wait for a pool, which is its `subject`. @typedef {(pool: any) => Iterable<object>} InUse */

class Held extends Stamp {
  /** @type {Wait | undefined} */
  #by;

  /** @param {object} connection @param {Wait | undefined} wait Nothing if it went to no request. */
  static by(connection, wait) {
    (#by in connection ? connection : new Held(connection)).#by = wait;
  }

  /** @param {object} connection */
  static holder(connection) {
    return #by in connection ? connection.#by : undefined;
  }
}

/**
 * @param {Wait} wait Open, and for a pool.
 * @param {(holder: Wait, label: string) => void} onUnsited Hears of holders whose function is not known.
 */
function holdersOf({ subject, detail }, onUnsited) {
  if (typeof detail !== 'function') return [];
  const holders = Array.from(detail(subject), (/** @type {object} */ connection) =>
    Held.holder(connection),
  );
  return grouped(
    holders.flatMap((holder) => {
      if (!holder) return [];
      const { work, until, findings } = holder;
      // It is asked at every sweep, and an ended request's will not change.
      if (work.index < 0) work.label ??= cut(work.name());
      const label = cut(work.name());
      const site = (findings?.stack ?? findings?.caller)?.site;
      if (!site) onUnsited(holder, label);
      return { label, site, ended: work.index < 0 || undefined, since: until };
    }),
  );
}

module.exports = { Held, holdersOf };
