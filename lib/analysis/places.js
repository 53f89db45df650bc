// The hosts and tag values that some records were seen with, and which of them set those records
// apart from the rest of a log.

/** @import { Header } from '../index' */

/** @typedef {{ key: string, values: string[] }} Peculiarity The key is a tag's, or `host`. */

/** Records with more values than this for a key are not peculiar in it. */
const MOST_NAMED = 3;
/** Enough of a key's values to know that the named ones are at most half. */
const MOST_KEPT = 2 * MOST_NAMED;
const MOST_KEYS = 200;
/** Several values are named only with this many records to each: two records have two by chance. */
const RECORDS_PER_VALUE = 3;

class Places {
  #records = 0;
  /** By key: the first few values, and how many records had it. @type {Map<string, { values: Map<string, { ms: number, records: number }>, records: number }>} */
  #keys = new Map();

  /** @param {Header} header @param {number} [ms] What is being compared between places. */
  add({ host, tags = {} }, ms = 0) {
    this.#records++;
    for (const key of Object.keys(tags)) this.#see(key, String(tags[key]), ms);
    if (host !== undefined && !Object.hasOwn(tags, 'host')) this.#see('host', host, ms);
  }

  /** Whether it took about as long somewhere else. @param {Peculiarity} peculiarity */
  isAlikeBeyond({ key, values }) {
    const all = [...(this.#keys.get(key)?.values ?? [])];
    const most = (/** @type {boolean} */ inside) =>
      Math.max(
        0,
        ...all
          .filter(([value]) => values.includes(value) === inside)
          .map(([, { ms, records }]) => ms / records),
      );
    return most(false) > most(true) / 2;
  }

  /** @param {Places} log Of all the records, these among them. @returns {Peculiarity[]} */
  peculiarIn(log) {
    const found = [];
    for (const [key, { values, records }] of this.#keys) {
      const everywhere = log.#keys.get(key);
      if (!everywhere || records < this.#records || values.size > MOST_NAMED) continue;
      // Not having a tag is a value too, as beside `canary=true`.
      const choices = everywhere.values.size + (everywhere.records < log.#records ? 1 : 0);
      const telling = values.size === 1 || records >= values.size * RECORDS_PER_VALUE;
      if (telling && values.size <= choices / 2)
        found.push({ key, values: [...values.keys()].sort() });
    }
    return found;
  }

  /** @param {string} key @param {string} value @param {number} ms */
  #see(key, value, ms) {
    let seen = this.#keys.get(key);
    if (!seen) {
      if (this.#keys.size === MOST_KEYS) return;
      seen = { values: new Map(), records: 0 };
      this.#keys.set(key, seen);
    }
    seen.records++;
    const sums = seen.values.get(value) ?? { ms: 0, records: 0 };
    sums.ms += ms;
    sums.records++;
    if (seen.values.size < MOST_KEPT) seen.values.set(value, sums);
  }
}

module.exports = { Places };
