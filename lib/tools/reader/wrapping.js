// What a log collector has put around a line: quotes in an envelope, and a prefix.
//
// No collector is known by name. A record's first and last lines start with a mark, and whatever is
// around the mark shows how the lines between are wrapped. Text here is Latin-1, a character for
// each byte, since a collector may split a line inside a character.

/** Collectors split long lines at this size, or a multiple. As in src/reader/line.h. */
const PIECE_BYTES = 16384;
const MAX_LAYERS = 4;
const MAX_PREFIX_BYTES = 2048;

/** The start of a header or a closing line. A group has its quote, as the envelopes spell it. */
const MARK = /#?\{(\\*(?:"+|u0022))windowprof\1:\d+,\1id|#\{(\\*(?:"+|u0022))end\2:/;
const CSV_FIELD = /(?<=^|,)(?:"[^"]*(?:""[^"]*)*"|[^,]*)/g;
const CLOCK = /\d\d:\d\d/;

/**
 * Takes one envelope off a line, or returns undefined if the line has no such envelope.
 * @typedef {(line: string) => { inside: string, around: string } | undefined} Layer
 */

/** @param {string} text @returns {any} */
function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {string} bytes */
const fromBytes = (bytes) => Buffer.from(bytes, 'latin1').toString();
/** @param {string} text */
const toBytes = (text) => Buffer.from(text).toString('latin1');

/** @param {string} line @param {number} at */
function isEscaped(line, at) {
  let start = at;
  while (line[start - 1] === '\\') start--;
  return (at - start) % 2 === 1;
}

/** The string after the same key as the one that has `at` in it. @param {string} sample @param {number} at @returns {Layer} */
function quotedLayer(sample, at) {
  let open = sample.lastIndexOf('"', at);
  while (open > 0 && isEscaped(sample, open)) open = sample.lastIndexOf('"', open - 1);
  const before = sample.slice(0, Math.max(open, 0));
  const key = /(?:(?:"[^"]*"|[\w.]+) ?[:=]|,)? ?$/.exec(before.slice(-64))?.[0] ?? '';
  const opener = `${key}"`;
  const earlier = before.split(opener).length - 1;

  return (line) => {
    let start = line.indexOf(opener);
    for (let i = 0; i < earlier && start >= 0; i++) start = line.indexOf(opener, start + 1);
    if (start < 0) return undefined;
    start += key.length;
    let end = line.indexOf('"', start + 1);
    while (end > 0 && isEscaped(line, end)) end = line.indexOf('"', end + 1);
    const text = parseJson(fromBytes(line.slice(start, end + 1)));
    if (typeof text !== 'string') return undefined;
    return { inside: toBytes(text), around: `${line.slice(0, start)} ${line.slice(end + 1)}` };
  };
}

/** The same column as the one that has `at` in it. @param {string} sample @param {number} at @returns {Layer} */
function csvLayer(sample, at) {
  const column = [...sample.matchAll(CSV_FIELD)].findLastIndex(({ index }) => index <= at);
  return (line) => {
    const fields = Array.from(line.match(CSV_FIELD) ?? []);
    const [field] = fields.splice(column, 1);
    if (field === undefined) return undefined;
    const inside = field.startsWith('"') ? field.slice(1, -1).replaceAll('""', '"') : field;
    return { inside, around: fields.join(' ') };
  };
}

/** The envelopes around a line's mark, outermost first, or undefined if it has no mark. @param {string} line */
function layersOf(line) {
  /** @type {Layer[]} */
  const layers = [];
  for (let text = line; layers.length <= MAX_LAYERS; ) {
    const mark = MARK.exec(text);
    if (!mark) break;
    const quote = mark[1] ?? mark[2];
    if (quote === '"') return layers;
    const layer = (quote.endsWith('""') ? csvLayer : quotedLayer)(text, mark.index);
    layers.push(layer);
    text = layer(text)?.inside ?? '';
  }
  return undefined;
}

/** Takes off as many of the layers as the line has. @param {string} line @param {Layer[]} layers */
function peel(line, layers) {
  const peeled = { inside: line, around: '' };
  for (const layer of layers) {
    const next = layer(peeled.inside);
    if (!next) break;
    peeled.inside = next.inside;
    peeled.around += `${next.around} `;
  }
  return peeled;
}

/** An export may hold all its envelopes in one array, on one line. @param {string} line */
function envelopesOf(line) {
  const first = MARK.exec(line);
  if (!first || (first[1] ?? first[2]) === '"') return [line];
  return MARK.test(line.slice(first.index + 2)) ? line.split(/(?<=[}\]]), ?(?=[{[]")/) : [line];
}

/** The words of a wrapping, but for one-letter flags such as "more follows". @param {string} text @returns {string[]} */
const wordsOf = (text) => text.match(/[^\s,|[\]{}]{2,}|\d/g) ?? [];

/** Whether a word may be a time or a counter, and so says nothing of who wrote. @param {string} word */
const isChanging = (word) => CLOCK.test(word) || /(?<![a-z-])\d{9}|^\d+\.\d+\W*$/.test(word);

/** @param {string} text */
const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Matches the text with other digits. @param {string} text */
const withAnyDigits = (text) =>
  literally(text).replace(/(?<=\.)\d+|(\d)/g, (_, digit) => (digit ? '\\d' : '\\d+'));

/** Matches a prefix of as many words, whoever wrote it. @param {string} prefix */
function anyPrefixLike(prefix) {
  const end = prefix.search(/\s*\S*$/);
  const words = prefix.slice(0, end).match(/\S+/g) ?? [];
  const last = literally(prefix.slice(end)).replace(/\d+/g, '\\d+');
  return new RegExp(
    `^${words.length > 0 ? '\\s*' : ''}${words.map(() => '\\S+').join('\\s+')}${last}`,
  );
}

/** Matches the same writer's prefix at another time. @param {string} prefix */
function samePrefixAs(prefix) {
  /** @param {string} word */
  const pattern = (word) => {
    if (/^[A-Z]$/.test(word)) return '[A-Z]';
    return isChanging(word) ? literally(word).replace(/\d+/g, '\\d+') : literally(word);
  };
  return new RegExp(`^${prefix.replace(/\S+/g, pattern)}`);
}

/**
 * `docker logs -t` joins a long line's pieces again with a timestamp before each.
 * @param {string} text What came after the prefix.
 * @param {string} prefix
 */
function withoutInnerPrefixes(text, prefix) {
  if (text.length <= PIECE_BYTES || prefix.length < 6) return text;
  const endings = [...prefix.matchAll(/\S+/g)]
    .map(({ index }) => prefix.slice(index))
    .filter((ending, i) => i === 0 || CLOCK.test(ending));
  const inner = new RegExp(endings.map(withAnyDigits).join('|'), 'g');
  let joined = '';
  for (let from = 0; ; from = inner.lastIndex) {
    inner.lastIndex = from + PIECE_BYTES;
    const found = inner.exec(text);
    joined += text.slice(from, found?.index);
    if (!found) return joined;
  }
}

module.exports = {
  PIECE_BYTES,
  MAX_PREFIX_BYTES,
  parseJson,
  fromBytes,
  toBytes,
  layersOf,
  peel,
  envelopesOf,
  wordsOf,
  isChanging,
  anyPrefixLike,
  samePrefixAs,
  withoutInnerPrefixes,
};
