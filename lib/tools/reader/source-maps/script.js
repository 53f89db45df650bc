// One generated script with its map.

const fs = require('node:fs');
const { posix } = require('node:path');
const { AnyMap, decodedMappings, traceSegment } = require('@jridgewell/trace-mapping');
const { linesOf } = require('./files');
const { nameOfDefinition, nameOfEnclosing } = require('./names');
const { sourcePath } = require('./paths');

/** @typedef {Pick<import('../../../format/frames').Frame, 'name' | 'file' | 'line' | 'column'>} Frame */

/** A compiler may join the lines of one statement. */
const ONE_STATEMENT_LINES = 3;

/** @param {string} file */
const modifiedAt = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;

class Script {
  map;
  /** The generated code, if it is at hand. */
  lines;

  #location;
  #origin;
  #modifiedAt;
  /** @type {Map<number, string[]>} */
  #sourceLines = new Map();

  /** @param {string} file @param {string} cwd @param {import('./files').MapFile} mapFile */
  constructor(file, cwd, { json, base, code, origin }) {
    const parsed = JSON.parse(json);
    if (typeof parsed?.mappings !== 'string' && !Array.isArray(parsed?.sections)) {
      throw new Error(`${origin} has no mappings`);
    }
    this.map = new AnyMap(parsed);
    this.lines = code === undefined ? undefined : linesOf(code);
    const bundlesNext = this.map.sources.some((source) => source?.includes('next/dist/'));
    this.#location = { file, base, cwd: cwd.replaceAll('\\', '/'), bundlesNext };
    this.#origin = origin;
    this.#modifiedAt = modifiedAt(origin);
  }

  /** Whether a later build has written over the map. */
  get replaced() {
    return (modifiedAt(this.#origin) ?? this.#modifiedAt) !== this.#modifiedAt;
  }

  /** A frame at a function's definition, as in a stack. @param {Frame} frame */
  definition(frame) {
    return this.#original(frame, (place) => nameOfDefinition(this, place, frame.name));
  }

  /**
   * A frame at a statement, such as an `await` or a `throw`.
   * @param {Frame} frame @param {Frame} [definition] Of its function, if that is known.
   */
  statement(frame, definition) {
    return this.#original(frame, (place) =>
      definition ? this.definition(definition).name : nameOfEnclosing(this, place, frame.name),
    );
  }

  /** The source's line for a line of a function, or 0 if it has several. @param {Frame} definition @param {number} line */
  lineOf(definition, line) {
    const source = this.originOf({
      line: definition.line - 1,
      column: Math.max(definition.column - 1, 0),
    })?.source;
    const segments = (decodedMappings(this.map)[line - 1] ?? []).filter(
      (segment) => segment.length > 1,
    );
    const first = segments[0]?.[2];
    const isOne = segments.every(
      (segment) =>
        segment[1] === source && Math.abs((segment[2] ?? 0) - (first ?? 0)) <= ONE_STATEMENT_LINES,
    );
    return first !== undefined && isOne ? first + 1 : 0;
  }

  /**
   * Where a place came from, counted from 0. `from` is the generated column at which that mapping starts.
   * @param {import('./names').Place} place
   */
  originOf({ line, column }) {
    const segment = traceSegment(this.map, line, column);
    if (!segment || segment.length === 1) return undefined;
    return { from: segment[0], source: segment[1], line: segment[2], column: segment[3] };
  }

  /** Empty unless the map holds the source's text. @param {number} source */
  sourceLines(source) {
    const lines = this.#sourceLines.get(source) ?? linesOf(this.map.sourcesContent?.[source] ?? '');
    this.#sourceLines.set(source, lines);
    return lines;
  }

  /**
   * @param {Frame} frame @param {(place: import('./names').Place) => string} nameAt
   * @returns {Frame}
   */
  #original(frame, nameAt) {
    const place = { line: frame.line - 1, column: Math.max(frame.column - 1, 0) };
    const origin = this.originOf(place);
    const { sources, sourceRoot, ignoreList } = this.map;
    // The library's resolved sources are no use: as a URL, `webpack://app/../lib` loses its `..`.
    const source = origin && sources[origin.source];
    if (!source) return frame;
    const isWhole = /^[a-z][a-z-]*:/i.test(source) || posix.isAbsolute(source);
    const rooted = sourceRoot && !isWhole ? sourceRoot.replace(/\/?$/, '/') + source : source;
    return {
      name: nameAt(place),
      file: sourcePath(rooted, this.#location, ignoreList?.includes(origin.source) ?? false),
      line: origin.line + 1,
      column: origin.column + 1,
    };
  }
}

module.exports = { Script };
