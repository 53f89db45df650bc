// Says when the lines in a log are not those of the source that its reader will open.

const { parseFrame } = require('../../../format/frames');
const { findMap, linesOf, placesOf, readIfFile } = require('./files');

/** @typedef {import('../model').Entry} Entry */
/** @typedef {import('../../../format/frames').Frame} Frame */

/** Advice must not slow a large read down. */
const MAX_FRAMES = 20_000;
const MAX_FILES = 100;

/** Node does not run these as they are: it strips their types in place, or a loader compiles them. */
const COMPILED_IN_MEMORY = /\.(?:[cm]?ts|[jt]sx)$/;

/** tsx puts a whole file on its first or second line, which nobody writes so long. */
const MAX_WRITTEN_COLUMN = 160;

/** V8 places a function at its parameters, and the parts of a class at a keyword or a field. */
const FUNCTION_START = /^(?:[(<{]|[#\p{ID_Continue}$]+)/u;

/** Whether a function could start where a frame says. @param {Frame} frame @param {string[] | undefined} lines */
function fitsSource({ line, column }, lines) {
  if (line === 1 && column <= 1) return true; // The top level.
  if (!lines) return line > 2 || column <= MAX_WRITTEN_COLUMN;
  const text = lines[line - 1] ?? '';
  const isMidWord = /^\w\w$/.test(text.slice(Math.max(column - 2, 0), column));
  return !isMidWord && FUNCTION_START.test(text.slice(column - 1));
}

/** What cannot be read gives no advice. @template T @param {() => T} look */
function quietly(look) {
  try {
    return look();
  } catch {
    return undefined;
  }
}

class Adviser {
  #onWarning;
  #suggestsMaps;
  #checksLines = true;
  #framesLeft = MAX_FRAMES;
  /** How many of each tree's frames were looked at. @type {WeakMap<Entry['tree'], number>} */
  #looked = new WeakMap();
  /** The files that were looked at, with the lines of those that a loader may have compiled. @type {Map<string, string[] | undefined>} */
  #files = new Map();

  /** @param {boolean} mapping Whether maps are applied already. @param {(message: string) => void} onWarning */
  constructor(mapping, onWarning) {
    this.#suggestsMaps = !mapping;
    this.#onWarning = onWarning;
  }

  /** @param {Entry} entry As it was read. */
  consider({ tree, header }) {
    if (this.#framesLeft === 0) return;
    const first = this.#looked.get(tree) ?? 0;
    const texts = tree.frames.slice(first, first + this.#framesLeft);
    this.#looked.set(tree, first + texts.length);
    this.#framesLeft -= texts.length;
    for (const frame of texts.map(parseFrame)) {
      if (frame.kind !== 'own' || !frame.column) continue;
      const { file } = frame;
      if (!this.#files.has(file) && this.#files.size < MAX_FILES) this.#open(file, header?.cwd);
      if (!this.#checksLines || !COMPILED_IN_MEMORY.test(file)) continue;
      if (fitsSource(frame, this.#files.get(file))) continue;
      this.#checksLines = false;
      this.#onWarning(
        `the lines of ${file} are not the source's: a loader such as tsx compiled it in memory, or it has changed since. That may hold for other files too`,
      );
    }
  }

  /** @param {string} file */
  #open(file, cwd = '.') {
    const places = [...placesOf(file, cwd)];
    const isSource = COMPILED_IN_MEMORY.test(file);
    const source = isSource ? quietly(() => places.map(readIfFile).find(Boolean)) : undefined;
    this.#files.set(file, source === undefined ? undefined : linesOf(source));
    if (this.#suggestsMaps && !isSource && quietly(() => findMap(file, places))) {
      this.#suggestsMaps = false;
      this.#onWarning(`${file} has a source map: add --source-maps to see the original code`);
    }
  }
}

module.exports = { Adviser };
