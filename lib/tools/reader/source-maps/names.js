// Gives a function the name that it had before a minifier changed it. Where the map does not prove
// one, the function keeps the name that it ran under.

const { traceSegment } = require('@jridgewell/trace-mapping');

/** @typedef {import('./script').Script} Script */
/** @typedef {{ line: number, column: number }} Place In the generated code, counted from 0. */

const IDENTIFIER = String.raw`[\p{ID_Continue}$]+`;
const NEARBY_CHARACTERS = 200;

/** What may stand between a function's name and its parameters. */
const AFTER_NAME = /\s*[=:]?\s*(?:\basync\s*)?(?:\bfunction\s*\*?\s*)?$/;
/** The same, as a minifier writes it, for when only the map is at hand. */
const MINIFIED_AFTER_NAME = ['', '=', '=async', '=async '];

const FUNCTION_HEAD = String.raw`(?:async\s+)?function\b\s*\*?\s*`;
const GENERATED_FUNCTION = new RegExp(`${FUNCTION_HEAD}(?:${IDENTIFIER})?\\s*$`, 'u');
const FIRST_WORDS = new RegExp(
  String.raw`^(?:${FUNCTION_HEAD}(?:${IDENTIFIER})?|async\s+\*?\s*${IDENTIFIER})\s*(?=\()`,
  'u',
);
const ORIGINAL_FUNCTION = new RegExp(`${FUNCTION_HEAD}(${IDENTIFIER})\\s*[(<]`, 'gu');
const ORIGINAL_CLASS = new RegExp(
  String.raw`(?<variable>${IDENTIFIER})\s*=\s*class\s*(?:\{|extends\b)|\bclass\s+(?!extends\b)(?<name>${IDENTIFIER})`,
  'u',
);

/** A pattern for this identifier alone. @param {string} name */
const exactly = (name) =>
  String.raw`(?<![\w$])${name.replace(/[^\w\x80-\uffff]/g, '\\$&')}(?![\w$])`;

/** The map's name for the identifier that starts here. @param {Script} script @param {Place} place */
function nameAt({ map }, { line, column }) {
  const segment = column < 0 ? null : traceSegment(map, line, column);
  return segment?.length === 5 && segment[0] === column ? map.names[segment[4]] : undefined;
}

/**
 * The last match that starts at or before a place in the generated code.
 * @param {Script} script @param {Place} place @param {string} pattern
 * @returns {Place | undefined}
 */
function lastMatch({ lines = [] }, place, pattern) {
  const expression = new RegExp(pattern, 'g');
  for (let line = Math.min(place.line, lines.length - 1); line >= 0; line--) {
    const last = [...lines[line].matchAll(expression)].findLast(
      ({ index }) => line < place.line || index <= place.column,
    );
    if (last) return { line, column: last.index };
  }
  return undefined;
}

/** The code just before a place, if the script is at hand. @param {Script} script @param {Place} place */
function codeBefore({ lines }, { line, column }) {
  return lines?.[line]?.slice(Math.max(0, column - NEARBY_CHARACTERS), column);
}

/**
 * V8 places a function at its parameter list, and a map names it at the identifier before that.
 * @param {Script} script @param {Place} place @param {string} generated
 */
function fromIdentifier(script, place, generated) {
  const before = codeBefore(script, place);
  const gaps = before === undefined ? MINIFIED_AFTER_NAME : [AFTER_NAME.exec(before)?.[0] ?? ''];
  return gaps
    .filter((gap) => before?.endsWith(generated + gap) ?? true)
    .map((gap) => place.column - gap.length - generated.length)
    .map((column) => nameAt(script, { line: place.line, column }))
    .find(Boolean);
}

/**
 * A minifier drops the name of a function that is used once, but the source still has it.
 * @param {Script} script @param {Place} place
 */
function fromDeclaration(script, place) {
  const head = GENERATED_FUNCTION.exec(codeBefore(script, place) ?? '');
  const origin = script.originOf(place);
  // A function that the compiler added has no mapping of its own, only the one before it.
  if (!head || !origin || origin.from < place.column - head[0].length) return undefined;
  const text = script.sourceLines(origin.source)[origin.line] ?? '';
  return [...text.matchAll(ORIGINAL_FUNCTION)].find(
    (match) => origin.column >= match.index && origin.column < match.index + match[0].length,
  )?.[1];
}

/**
 * V8 names a constructor after its class, whose identifier is somewhere above. It places one that
 * was not written out at the word `class`.
 * @param {Script} script @param {Place} place @param {string} generated
 */
function fromGeneratedClass(script, place, generated) {
  const isConstructor =
    /\bconstructor\s*$/.test(codeBefore(script, place) ?? '') ||
    /^class\b/.test(script.lines?.[place.line]?.slice(place.column) ?? '');
  if (!isConstructor) return undefined;
  const name = exactly(generated);
  const declared = lastMatch(
    script,
    { line: place.line, column: place.column + 'class '.length },
    String.raw`${name}(?:(?<=\bclass\s+${name})|(?=\s*=\s*class\b))`,
  );
  return declared && nameAt(script, declared);
}

/** The same from the source, where a class is indented less than its constructor. @param {Script} script @param {Place} place */
function fromOriginalClass(script, place) {
  const origin = script.originOf(place);
  const lines = origin ? script.sourceLines(origin.source) : [];
  const text = origin && lines[origin.line];
  if (!text || !/^constructor\b/.test(text.slice(origin.column))) return undefined;
  const indent = text.search(/\S/);
  const opening = lines
    .slice(0, origin.line)
    .findLast((line) => /^\s*[^\s/*{]/.test(line) && line.search(/\S/) < indent);
  const groups = ORIGINAL_CLASS.exec(opening?.slice(0, NEARBY_CHARACTERS) ?? '')?.groups;
  return indent === origin.column ? (groups?.name ?? groups?.variable) : undefined;
}

/** Parts `get total` or `Cart.total` into what a minifier leaves and what it changes. @param {string} name */
function splitName(name) {
  const at = Math.max(name.lastIndexOf(' '), name.lastIndexOf('.')) + 1;
  return [name.slice(0, at), name.slice(at)];
}

/** V8 places a waiting function at its first word. @param {Script} script @param {Place} place @param {string} generated */
function atParameters(script, { line, column }, generated) {
  const code = script.lines?.[line]?.slice(column, column + NEARBY_CHARACTERS);
  const guess = `async function ${generated}`;
  const isGuessed =
    code === undefined &&
    nameAt(script, { line, column: column + guess.length - generated.length });
  const head = isGuessed ? guess : (FIRST_WORDS.exec(code ?? '')?.[0] ?? '');
  return { line, column: column + head.length };
}

/** The name of the function that is defined at a place. @param {Script} script @param {Place} start @param {string} name */
function nameOfDefinition(script, start, name) {
  const [prefix, generated] = splitName(name);
  const place = atParameters(script, start, generated);
  const original = fromIdentifier(script, place, generated);
  if (original) return prefix + original;
  return (
    fromDeclaration(script, place) ??
    fromGeneratedClass(script, place, generated) ??
    fromOriginalClass(script, place) ??
    name
  );
}

/**
 * The name of the function that a place is inside of, by the last definition of that name before it.
 * @param {Script} script @param {Place} place @param {string} name
 */
function nameOfEnclosing(script, place, name) {
  const [prefix, generated] = splitName(name);
  const identifier = exactly(generated);
  const declared = String.raw`(?<=\b(?:function|class)[\s*]+${identifier})`;
  const assigned = String.raw`(?=\s*=\s*(?:async\s*)?(?:function\b|class\b|(?:[\w$]+|\([^()]*\))\s*=>))`;
  const definition = lastMatch(script, place, `${identifier}(?:${declared}|${assigned})`);
  const original = definition && nameAt(script, definition);
  return original ? prefix + original : name;
}

module.exports = { nameOfDefinition, nameOfEnclosing };
