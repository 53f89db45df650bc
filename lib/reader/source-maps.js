// Rewrites frames to the files, lines and names of the original source.

const fs = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { AnyMap, originalPositionFor, traceSegment } = require('@jridgewell/trace-mapping');
const { formatFrame, parseFrame } = require('../analysis/frames');
const { causeOf, InputError } = require('./errors');
const { StackTree } = require('./tree');

/** @typedef {import('./model').Entry} Entry */
/** @typedef {import('../analysis/frames').Frame} Frame */

/**
 * @typedef {object} Script
 * @property {import('@jridgewell/trace-mapping').TraceMap} map
 * @property {string} base The folder that the map's sources count from, as the log would spell it.
 * @property {string[]} [lines] The generated code, if it is at hand.
 */

/** A path in a log is not to be trusted: it could name a pipe or a device. @param {string} file */
function readIfFile(file) {
  try {
    return fs.statSync(file).isFile() ? fs.readFileSync(file, 'utf8') : undefined;
  } catch (/** @type {any} */ error) {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/**
 * Where a script and its map may be: under `folder` by ever shorter ends of its path, then where
 * it ran, then under the current folder.
 * @param {string} file @param {string} cwd @param {string | true} folder
 */
function placesOf(file, cwd, folder) {
  const parts = file.split('/').filter((part) => part !== '..');
  // A dependency's index.js must not be given the map of the application's.
  const shortest = parts.includes('node_modules')
    ? parts.indexOf('node_modules') + 1
    : parts.length;
  const ends = parts.slice(0, shortest).map((_, i) => parts.slice(i));
  const inFolder = folder === true ? [] : ends.map((end) => path.join(folder, ...end));
  return new Set([...inFolder, path.resolve(cwd, file), path.resolve(file)]);
}

/**
 * @param {string} file As in the log.
 * @param {Iterable<string>} places
 * @returns {Script | undefined} Nothing for a script that never had a map.
 */
function loadScript(file, places) {
  let problem = 'neither it nor its map was found';
  for (const place of places) {
    const code = readIfFile(place);
    const url = [...(code ?? '').matchAll(/^\/\/[#@] sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
    let base = path.posix.dirname(file);
    let json;
    if (url?.startsWith('data:')) {
      const data = url.slice(url.indexOf(',') + 1);
      json = url.includes(';base64,')
        ? Buffer.from(data, 'base64').toString()
        : decodeURIComponent(data);
    } else if (url && !/^[a-z]+:/i.test(url)) {
      const relative = decodeURIComponent(url);
      json = readIfFile(path.resolve(path.dirname(place), relative));
      if (json !== undefined) base = path.posix.join(base, path.posix.dirname(relative));
    }
    json ??= readIfFile(`${place}.map`);
    if (json !== undefined) return { map: new AnyMap(json), base, lines: code?.split('\n') };
    if (url) problem = `${url} was not found`;
    else if (code !== undefined) return undefined;
  }
  throw new Error(problem);
}

/**
 * V8 places a function at its parameter list, and a map names it at the identifier before that.
 * @param {Script} script @param {Frame} frame
 */
function originalName({ map, lines }, { name, line, column }) {
  const [, prefix, generated] = /^(.*[ .])?(.*)$/s.exec(name) ?? [];
  const before = lines?.[line - 1]?.slice(Math.max(0, column - 1 - 200), column - 1);
  // Between the name and the parameters there may be `=`, `:`, `async` or `function`.
  const gap = before?.match(/\s*[=:]?\s*(?:\basync\s*)?(?:\bfunction\s*\*?\s*)?$/)?.[0] ?? '';
  if (before !== undefined && !before.slice(0, before.length - gap.length).endsWith(generated)) {
    return name;
  }
  const gaps = before === undefined ? ['', '=', '=async', '=async '] : [gap];
  for (const { length } of gaps) {
    const at = column - 1 - length - generated.length;
    const segment = at < 0 ? null : traceSegment(map, line - 1, at);
    if (segment?.length === 5 && segment[0] === at) return (prefix ?? '') + map.names[segment[4]];
  }
  return name;
}

/** @param {string} source @param {string} base */
function sourcePath(source, base) {
  if (source.startsWith('file://')) return fileURLToPath(source);
  const bundled = /^webpack:\/\/[^/]*\/(.*)/.exec(source);
  if (bundled) return path.posix.normalize(bundled[1]);
  return /^([a-z]+:|\/)/i.test(source) ? source : path.posix.join(base, source);
}

/** @param {Script} script @param {Frame} frame */
function originalFrame(script, frame) {
  const column = Math.max(frame.column - 1, 0);
  const found = originalPositionFor(script.map, { line: frame.line, column });
  if (found.source === null) return frame;
  return {
    name: originalName(script, frame),
    file: sourcePath(found.source, script.base),
    line: found.line,
    column: found.column + 1,
  };
}

/**
 * @param {string} cwd Where the process ran.
 * @param {string | true} folder
 * @param {(file: string, problem: string) => void} onProblem
 * @returns {(frame: string) => string}
 */
function frameMapper(cwd, folder, onProblem) {
  /** @type {Map<string, Script | undefined>} */
  const scripts = new Map();
  /** @type {Map<string, string>} */
  const mapped = new Map();

  /** @param {string} text */
  function map(text) {
    const frame = parseFrame(text);
    if (!frame.line || (frame.kind !== 'own' && frame.kind !== 'dependency')) return text;
    const file = frame.file.replaceAll('\\', '/');
    try {
      if (!scripts.has(file)) scripts.set(file, loadScript(file, placesOf(file, cwd, folder)));
      const script = scripts.get(file);
      return script ? formatFrame(originalFrame(script, frame)) : text;
    } catch (error) {
      scripts.set(file, undefined);
      // Few packages publish their maps, and nobody who reads the warning could mend that.
      if (frame.kind === 'own') onProblem(file, causeOf(error));
      return text;
    }
  }

  return (text) => {
    const frame = mapped.get(text) ?? map(text);
    mapped.set(text, frame);
    return frame;
  };
}

/**
 * Returns a function that moves an entry to a tree of original frames.
 * @param {string | true} folder
 * @param {(message: string) => void} onWarning
 * @returns {(entry: Entry) => Entry}
 */
function sourceMapper(folder, onWarning) {
  if (folder !== true && !fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`--source-maps: ${folder} is not a folder`);
  }
  const warned = new Set();
  /** @param {string} file @param {string} problem */
  function onProblem(file, problem) {
    if (!warned.has(file)) onWarning(`no usable source map for ${file}: ${problem}`);
    warned.add(file);
  }
  /** @type {Map<string, (frame: string) => string>} */
  const mappers = new Map();
  /** @type {WeakMap<Entry['tree'], { tree: Entry['tree'], movedByCwd: Map<string, Map<number, number>> }>} */
  const targets = new WeakMap();

  return (entry) => {
    const { header, tree: from } = entry;
    const cwd = header?.cwd ?? '.';
    const mapFrame = mappers.get(cwd) ?? frameMapper(cwd, folder, onProblem);
    mappers.set(cwd, mapFrame);
    const { tree, movedByCwd } = targets.get(from) ?? {
      tree: new StackTree(),
      movedByCwd: new Map(),
    };
    targets.set(from, { tree, movedByCwd });
    const moved = movedByCwd.get(cwd) ?? new Map([[0, 0]]);
    movedByCwd.set(cwd, moved);

    const nodes = entry.nodes.map((node) => {
      const missing = [];
      for (let at = node; !moved.has(at); at = from.parent[at]) missing.push(at);
      for (const at of missing.reverse()) {
        moved.set(
          at,
          tree.child(moved.get(from.parent[at]), mapFrame(from.frames[from.frame[at]])),
        );
      }
      return moved.get(node);
    });
    const deopts = header?.deopts?.map((deopt) => ({ ...deopt, frame: mapFrame(deopt.frame) }));
    return { ...entry, tree, nodes, header: header && deopts ? { ...header, deopts } : header };
  };
}

module.exports = { sourceMapper };
