// The labels of requests that have no template. A name or a token looks like any other word, so all
// but the first segment is `:id` until it has proved fixed, by following several different values.
// Their number is bounded too: past a place's share of different words, each new one there is `:id`.

const MAX_FIRST_SEGMENTS = 100;
const MAX_SEGMENTS_IN_A_PLACE = 50;
const MAX_SEGMENTS = 400;

/** `orders` is fixed once it has come after this many users, as in `/users/ada/orders`. One person's name seldom does. */
const PROOF = 25;
const MAX_CANDIDATES = 1000;
const WORD = /^[a-z][a-z_-]{0,31}$/;

/** @typedef {Map<string, Tree>} Tree */

class Paths {
  /** @type {Tree} */
  #root = new Map();
  #size = 0;
  /** By the label that each would give: the paths that it has followed. @type {Map<string, Set<string>>} */
  #candidates = new Map();

  /** @param {string} masked A path with `:id` for all that may be a value. @param {string} path The same as it came, or '' to reveal none of it. */
  admit(masked, path) {
    const originals = segmentsOf(path);
    let place = this.#root;
    let admitted = '';
    for (const [at, shown] of segmentsOf(masked).entries()) {
      const isFirst = place === this.#root;
      const word = originals[at] ?? '';
      const isFixed =
        shown === ':id' &&
        word !== '' &&
        admitted.includes(':id') &&
        (place.has(word) || this.#proves(admitted, word, originals.slice(0, at)));
      let segment = isFixed ? word : shown;
      if (
        !place.has(segment) &&
        place.size >= (isFirst ? MAX_FIRST_SEGMENTS : MAX_SEGMENTS_IN_A_PLACE)
      )
        segment = ':id';
      let next = place.get(segment);
      if (!next) {
        if (!isFirst && this.#size >= MAX_SEGMENTS) return `${admitted}/*`;
        next = new Map();
        place.set(segment, next);
        this.#size++;
      }
      place = next;
      // The targets `*` and `host:port` begin with no slash.
      admitted += isFirst && masked[0] !== '/' ? segment : `/${segment}`;
    }
    return admitted;
  }

  /** @param {string} label @param {string} word @param {string[]} before */
  #proves(label, word, before) {
    if (!WORD.test(word)) return false;
    if (this.#candidates.size >= MAX_CANDIDATES) this.#candidates.clear();
    const followed = this.#candidates.get(`${label}/${word}`) ?? new Set();
    this.#candidates.set(`${label}/${word}`, followed);
    return followed.size >= PROOF || followed.add(before.join('/')).size >= PROOF;
  }
}

/** @param {string} path */
const segmentsOf = (path) => (path[0] === '/' ? path.slice(1) : path).split('/');

module.exports = { Paths };
