// Tells the user how much of what was read the recorder had to merge, to fit `maxRecordKb`.

/** @typedef {import('./tree').StackTree} StackTree */

const TRUNCATED = '(truncated)';
const WORTH_SAYING = 0.01;

/**
 * `(truncated)` also stands for a root that V8 did not keep, which no option brings back. It is
 * then the first frame after the bracketed ones, and more frames than this follow it.
 */
const MAX_FRAMES_AFTER_MERGING = 32;

/** @param {StackTree} tree @param {number} leaf @param {number} mark The id of `(truncated)`. */
function isShortened({ parent, frame, frames }, leaf, mark) {
  for (let node = leaf, after = 0; node !== 0; node = parent[node], after++) {
    if (frame[node] !== mark) continue;
    return after <= MAX_FRAMES_AFTER_MERGING || !frames[frame[parent[node]]].endsWith(']');
  }
  return false;
}

class Shortened {
  #totalMs = 0;
  #shortenedMs = 0;
  /** Of that, the time in which even the running function is not named. */
  #namelessMs = 0;
  #warned = false;
  /** The id of `(truncated)` or -1, and how many frames were searched. @type {WeakMap<StackTree, { id: number, searched: number }>} */
  #marks = new WeakMap();

  /** @param {import('./model').Entry} entry */
  add({ header, tree, nodes, weights }) {
    if (!header || this.#warned) return;
    const mark = this.#markOf(tree);
    for (let i = 0; i < nodes.length; i++) {
      this.#totalMs += weights[i];
      if (mark < 0 || !isShortened(tree, nodes[i], mark)) continue;
      this.#shortenedMs += weights[i];
      if (tree.frame[nodes[i]] === mark) this.#namelessMs += weights[i];
    }
  }

  /** @param {((message: string) => void) | undefined} onWarning */
  warnOnce(onWarning) {
    if (this.#warned || !(this.#shortenedMs / this.#totalMs >= WORTH_SAYING)) return;
    this.#warned = true;
    /** @param {number} ms */
    const share = (ms) => `${Math.max(1, Math.round((100 * ms) / this.#totalMs))}%`;
    const lost =
      this.#namelessMs > 0
        ? `, and for ${share(this.#namelessMs)} the running function too`
        : ': self times are right, and total times may be low';
    onWarning?.(
      `for ${share(this.#shortenedMs)} of the time, callers were merged into ${TRUNCATED} to fit maxRecordKb${lost}`,
    );
  }

  /** @param {StackTree} tree */
  #markOf(tree) {
    const mark = this.#marks.get(tree) ?? { id: -1, searched: 0 };
    if (mark.id < 0 && mark.searched < tree.frames.length) {
      mark.id = tree.frames.indexOf(TRUNCATED, mark.searched);
      mark.searched = tree.frames.length;
      this.#marks.set(tree, mark);
    }
    return mark.id;
  }
}

module.exports = { Shortened };
