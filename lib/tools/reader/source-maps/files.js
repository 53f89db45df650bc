// Finds the script that a frame names, and its source map. Nothing is downloaded.

const fs = require('node:fs');
const path = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');

/**
 * @typedef {object} MapFile
 * @property {string} json
 * @property {string} base The folder that its sources count from, as the log would spell it.
 * @property {string} [code] The script, if it is at hand.
 * @property {string} origin The file that held the map.
 */

const MAX_FILE_MB = 256;

/** It must end its line, which tells it from the same words in a string. */
const MAP_COMMENT = /\/[/*][#@][ \t]+sourceMappingURL=([^\s"'`*]+)[ \t]*(?:\*\/[ \t]*)?$/gm;

/** A path in a log is not to be trusted: it could name a pipe or a device. @param {string} file */
function readIfFile(file) {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) return undefined;
    if (stats.size > MAX_FILE_MB * 2 ** 20) {
      throw new Error(`${file} is over the limit of ${MAX_FILE_MB} MB`);
    }
    return new TextDecoder().decode(fs.readFileSync(file));
  } catch (/** @type {any} */ error) {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Split as V8 counts them. @param {string} text */
const linesOf = (text) => text.split(/\r\n|[\n\r\u2028\u2029]/);

/** Some tools escape paths as URLs and some do not, so a stray `%` stays. @param {string} text */
function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * Where a script and its map may be: under `folder` by ever shorter ends of its path, then where
 * it ran, then under the current folder.
 * @param {string} file @param {string} cwd @param {string} [folder]
 */
function placesOf(file, cwd, folder) {
  const parts = file.split('/').filter((part) => part !== '..');
  // A dependency's index.js must not be given the map of the application's.
  const shortest = parts.includes('node_modules')
    ? parts.indexOf('node_modules') + 1
    : parts.length;
  const ends = parts.slice(0, shortest).map((_, i) => parts.slice(i));
  const inFolder = folder ? ends.map((end) => path.join(folder, ...end)) : [];
  return new Set([...inFolder, path.resolve(cwd, file), path.resolve(file)]);
}

/**
 * The map that a script's comment names.
 * @param {string} url @param {string} place Where the script is. @param {string} base Its folder in the log.
 * @returns {MapFile | undefined}
 */
function readLinked(url, place, base) {
  if (url.startsWith('data:')) {
    const comma = url.indexOf(',');
    const data = url.slice(comma + 1);
    const isBase64 = url.slice(0, comma).endsWith(';base64');
    const json = isBase64 ? Buffer.from(data, 'base64').toString() : unescaped(data);
    return { json, base, origin: place };
  }
  const target = new URL(url.replace(/%(?![\da-f]{2})/gi, '%25'), pathToFileURL(place));
  if (target.protocol !== 'file:' || target.host !== pathToFileURL(place).host) return undefined;
  const origin = fileURLToPath(target);
  const json = readIfFile(origin);
  if (json === undefined) return undefined;
  const toMap = path.relative(path.dirname(place), path.dirname(origin));
  return { json, base: path.posix.join(base, toMap.replaceAll(path.sep, '/')), origin };
}

/**
 * Throws if the script should have a map, and none is there.
 * @param {string} file As in the log, with forward slashes.
 * @param {Iterable<string>} places
 * @returns {MapFile | undefined} Nothing for a script that never had a map.
 */
function findMap(file, places) {
  const base = path.posix.dirname(file);
  let problem = 'neither it nor its map was found';
  for (const place of places) {
    const code = readIfFile(place);
    const url = [...(code ?? '').matchAll(MAP_COMMENT)].at(-1)?.[1];
    const linked = url && readLinked(url, place, base);
    if (linked) return { ...linked, code };
    const origin = `${place}.map`;
    const json = readIfFile(origin);
    if (json !== undefined) return { json, base, code, origin };
    if (url) problem = `${url} ${/^https?:/.test(url) ? 'is not downloaded' : 'was not found'}`;
    else if (code !== undefined) return undefined;
  }
  throw new Error(problem);
}

module.exports = { findMap, linesOf, placesOf, readIfFile, unescaped };
