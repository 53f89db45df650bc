// Keeps the labels of requests that have no template few. A slug looks like any other word, so only
// their number gives slugs away: once a place in the paths has had its share of different segments,
// each new one there is `:id`.

const MAX_FIRST_SEGMENTS = 100;
const MAX_SEGMENTS_IN_A_PLACE = 50;
const MAX_SEGMENTS = 400;

/** @typedef {Map<string, Tree>} Tree */

class Paths {
  /** @type {Tree} */
  #root = new Map();
  #size = 0;

  /** Whether admit() has let this path through. @param {string} path */
  has(path) {
    /** @type {Tree | undefined} */
    let place = this.#root;
    for (const segment of segmentsOf(path)) place = place?.get(segment);
    return place !== undefined;
  }

  /** The path itself while there is room, or else a more general one. @param {string} path A masked one. */
  admit(path) {
    let place = this.#root;
    let admitted = '';
    for (let segment of segmentsOf(path)) {
      const isFirst = place === this.#root;
      if (
        !place.has(segment) &&
        place.size >= (isFirst ? MAX_FIRST_SEGMENTS : MAX_SEGMENTS_IN_A_PLACE)
      ) {
        segment = ':id';
      }
      let next = place.get(segment);
      if (!next) {
        if (!isFirst && this.#size >= MAX_SEGMENTS) return `${admitted}/*`;
        next = new Map();
        place.set(segment, next);
        this.#size++;
      }
      place = next;
      // The targets `*` and `host:port` begin with no slash.
      admitted += isFirst && path[0] !== '/' ? segment : `/${segment}`;
    }
    return admitted;
  }
}

/** @param {string} path */
const segmentsOf = (path) => (path[0] === '/' ? path.slice(1) : path).split('/');

module.exports = { Paths };
