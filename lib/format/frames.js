// What the text of a frame says.

const { isAmong, packageOf } = require('./packages');

/**
 * `label` is a bracketed frame such as `[GET /users]` or `[own]`. `native` is any frame with no
 * JavaScript source: builtins, callbacks, regular expressions, WebAssembly and `(program)`.
 * `unknown` is `(unsampled)` and `(truncated)`.
 * @typedef {'own' | 'dependency' | 'node' | 'native' | 'gc' | 'idle' | 'unknown' | 'label'} Kind
 */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} file Empty if there is none.
 * @property {number} line Counted from 1, or 0 if there is none.
 * @property {number} column Likewise.
 * @property {Kind} kind
 * @property {string} package The npm package that it lies in, or empty.
 */

/** @type {Map<string, Kind>} */
const SPECIAL = new Map([
  ['(idle)', 'idle'],
  ['(garbage collector)', 'gc'],
  ['(unsampled)', 'unknown'],
  ['(truncated)', 'unknown'],
]);

/** @param {string} text @returns {Kind} */
function kindWithoutSource(text) {
  const bracketed = text.startsWith('[') && text.endsWith(']') && !text.startsWith('[Symbol.');
  return SPECIAL.get(text) ?? (bracketed ? 'label' : 'native');
}

/** @param {string} file @returns {Kind} */
function kindOfFile(file) {
  if (file.startsWith('node:')) return 'node';
  return file.startsWith('wasm:') ? 'native' : 'own';
}

/**
 * Where the ` (` before a frame's source is, or -1. Both sides may have parentheses of their own, as
 * in `retry (twice) (app/(shop)/copy (2).js:1:1)`, so it is the one that the last `)` closes. In a
 * path whose parentheses do not pair up, it is the first.
 * @param {string} text
 */
function endOfName(text) {
  if (!text.endsWith(')') || text.startsWith('RegExp: ')) return -1;
  let at = text.length - 1;
  for (let depth = 1; depth > 0 && at > 0; ) {
    at--;
    if (text[at] === ')') depth++;
    else if (text[at] === '(') depth--;
  }
  return text[at - 1] === ' ' ? at - 1 : text.indexOf(' (');
}

/** Reads `name (file:line:column)`, or a name alone. @param {string} text @returns {Frame} */
function parseFrame(text) {
  const open = endOfName(text);
  const place = open < 0 ? '' : text.slice(open + 2, -1);
  const position = /:(\d+)(?::(\d+))?$/.exec(place);
  // Other tools put signatures and notes in parentheses. Only a path counts as a source.
  if (!position && !/^[a-z]+:[^:]|\.[cm]?[jt]sx?$/.test(place)) {
    return { name: text, file: '', line: 0, column: 0, kind: kindWithoutSource(text), package: '' };
  }
  const file = position ? place.slice(0, position.index) : place;
  const owner = packageOf(file);
  return {
    name: text.slice(0, open),
    file,
    line: Number(position?.[1] ?? 0),
    column: Number(position?.[2] ?? 0),
    kind: owner ? 'dependency' : kindOfFile(file),
    package: owner,
  };
}

/** The reverse of parseFrame(). @param {Pick<Frame, 'name' | 'file' | 'line' | 'column'>} frame */
function formatFrame({ name, file, line, column }) {
  if (!file) return name;
  return `${name} (${file}${line ? `:${line}` : ''}${line && column ? `:${column}` : ''})`;
}

/** A frame as it reads in a sentence: `render, lib/view.js:40`. @param {Frame} frame */
function describeFrame({ name, file, line }) {
  return file ? `${name}, ${file}${line ? `:${line}` : ''}` : name;
}

/** @typedef {{ frames: string[], own?: string[] }} Frames `own` is the packages that count as the application's. */

/** Adds to a tree's `own`. The list is replaced, which tells caches that they are stale. @param {Frames} tree @param {string[]} [patterns] */
function adoptOwn(tree, patterns = []) {
  const more = patterns.filter((pattern) => !tree.own?.includes(pattern));
  if (more.length > 0) tree.own = [...(tree.own ?? []), ...more];
}

/** @param {Frame} frame @param {string[]} [own] @returns {Frame} */
const asOwned = (frame, own) =>
  own && frame.package && isAmong(own, frame.package) ? { ...frame, kind: 'own' } : frame;

/** @type {WeakMap<string[], { own?: string[], known: Frame[] }>} */
const parsed = new WeakMap();

/**
 * parseFrame() by frame id, parsing each frame of a tree once.
 * @param {Frames} tree
 * @returns {(id: number) => Frame}
 */
function frameParser({ frames, own }) {
  const cached = parsed.get(frames);
  const known = cached && cached.own === own ? cached.known : new Array(frames.length);
  if (known !== cached?.known) parsed.set(frames, { own, known });
  return (id) => {
    known[id] ??= asOwned(parseFrame(frames[id]), own);
    return known[id];
  };
}

module.exports = {
  adoptOwn,
  asOwned,
  parseFrame,
  formatFrame,
  describeFrame,
  frameParser,
  packageOf,
};
