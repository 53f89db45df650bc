// The slow requests that have no record of their own, on their way into some record's `folded`.
// Each is counted there exactly once, however many there are. Their ids go in as far as they fit.

const { lengthOf } = require('./fold');

/** @import { Folded } from '../../index' */
/** @import { Slow } from '../requests/workload' */
/** @typedef {Folded & { continued?: true, cause: string, ids: NonNullable<Folded['ids']> }} Entry */

const MAX_ENTRIES = 2000;
const MAX_IDS = 2000;

/** The label of requests that are counted when there is no room for more labels. */
const OTHERS = '(other)';

class Uncounted {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #ids = 0;

  get empty() {
    return this.#entries.size === 0;
  }

  entries() {
    return this.#entries.values();
  }

  /** @param {Slow} slow @param {Folded['relation']} relation @param {string} cause */
  add(slow, relation, cause) {
    const ms = Math.round(lengthOf(slow));
    const ids = [slow.http?.traceId, slow.http?.requestId].filter((id) => id !== undefined);
    this.#merge({
      label: slow.label,
      requests: 1,
      continued: slow.afterMs ? true : undefined,
      ms,
      relation,
      cause,
      ids: ids.length > 0 ? [[ms, ...ids]] : [],
    });
  }

  /** Takes over what did not fit in its own record. @param {Uncounted} rest */
  adopt(rest) {
    for (const entry of rest.#entries.values()) this.#merge({ ...entry, relation: 'limit' });
  }

  /**
   * Takes out as many entries as fit, the heaviest first and at least one, and then adds ids.
   * @param {number} room In bytes. @param {(value: unknown) => number} sizeOf
   * @param {(cause: string) => string | undefined} [likeOf] The id of a record with that cause.
   * @returns {Folded[]}
   */
  take(room, sizeOf, likeOf) {
    /** @type {[Folded, Entry['ids']][]} */
    const taken = [];
    for (const [key, { cause, ids, ...counts }] of [...this.#entries].sort(
      ([, a], [, b]) => b.ms - a.ms,
    )) {
      const entry = { ...counts, like: likeOf?.(cause) };
      room -= sizeOf(entry) + ',"ids":[],'.length;
      if (room < 0 && taken.length > 0) break;
      taken.push([entry, ids]);
      this.#entries.delete(key);
      this.#ids -= ids.length;
    }
    return taken.map(([entry, ids]) => {
      // An id has only characters that JSON spells as they are.
      const fitting = ids.filter((one) => {
        room -= JSON.stringify(one).length + 1;
        return room >= 0;
      });
      return fitting.length > 0 ? { ...entry, ids: fitting } : entry;
    });
  }

  /** @param {Entry} more */
  #merge(more) {
    const keyOf = (/** @type {Entry} */ { label, relation, cause, continued }) =>
      `${relation}\n${label}\n${cause}\n${continued}`;
    const fits = this.#entries.size < MAX_ENTRIES || this.#entries.has(keyOf(more));
    const like = fits ? more : { ...more, label: OTHERS, cause: '' };
    const entry = this.#entries.get(keyOf(like)) ?? { ...like, requests: 0, ms: 0, ids: [] };
    this.#entries.set(keyOf(like), entry);
    entry.requests += more.requests;
    entry.ms += more.ms;
    const ids = more.ids.slice(0, MAX_IDS - this.#ids);
    entry.ids.push(...ids);
    this.#ids += ids.length;
  }
}

module.exports = { Uncounted };
