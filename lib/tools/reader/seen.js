// Remembers which records were read, in eight bytes each.

/** Two generations of this many are kept, in 32 MiB each. */
const GENERATION = 3_000_000;

/** A hash table of fingerprints. Each is two words, of which the first is never 0. */
class Fingerprints {
  count = 0;
  #words = new Int32Array(1024);

  /** @param {number} high @param {number} low */
  has(high, low) {
    return this.#words[this.#slotOf(high, low)] !== 0;
  }

  /** @param {number} high @param {number} low */
  add(high, low) {
    this.#put(high, low);
    const old = this.#words;
    if (++this.count <= 0.75 * (old.length / 2)) return;
    this.#words = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.#put(old[at], old[at + 1]);
  }

  /** @param {number} high @param {number} low */
  #put(high, low) {
    const at = this.#slotOf(high, low);
    this.#words[at] = high;
    this.#words[at + 1] = low;
  }

  /** Where it is, or the free slot where it would go. @param {number} high @param {number} low */
  #slotOf(high, low) {
    const words = this.#words;
    const mask = words.length - 2;
    let at = low & mask;
    while (words[at] !== 0 && (words[at] !== high || words[at + 1] !== low)) at = (at + 2) & mask;
    return at;
  }
}

/** @param {string} text @param {number} odd Each multiplier gives another hash. */
function hash(text, odd) {
  let value = odd;
  for (let i = 0; i < text.length; i++) {
    value = Math.imul(value ^ text.charCodeAt(i), odd);
    value ^= value >>> 15;
  }
  return value;
}

class Seen {
  #newer = new Fingerprints();
  #older = new Fingerprints();
  #generation;

  /** @param {number} [generation] At least so many of the latest records are remembered. */
  constructor(generation = GENERATION) {
    this.#generation = generation;
  }

  /** Whether this record came before. It is remembered from now on. @param {import('../../index').Header} header */
  repeats({ id, start, ms, host, pid, label }) {
    // Processes that were restored from one snapshot share their ids.
    const text = `${id} ${start} ${ms} ${host} ${pid} ${label}`;
    const high = hash(text, 0x9e3779b1) || 1;
    const low = hash(text, 0x85ebca6b);
    if (this.#newer.has(high, low) || this.#older.has(high, low)) return true;
    if (this.#newer.count === this.#generation) {
      this.#older = this.#newer;
      this.#newer = new Fingerprints();
    }
    this.#newer.add(high, low);
    return false;
  }
}

module.exports = { Seen };
