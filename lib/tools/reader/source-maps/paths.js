// Spells a map's source as the log would have spelled that file.

const fs = require('node:fs');
const { posix } = require('node:path');
const { packageOf } = require('../../../format/frames');
const { unescaped } = require('./files');

/** Stands in for the package of third-party code, where a bundle's map does not give it. */
const BUNDLED = 'node_modules/(bundled)';

/** What comes before the path: webpack's namespace is a package's name, so it may be scoped. */
const BUNDLER_PREFIX = /^(?:webpack:\/\/(?:@[^/]+\/)?[^/]*\/|turbopack:\/\/\/?(?:\[project\]\/)?)/;

/** Code that the bundler wrote itself, which is in no file. */
const BUNDLER_RUNTIME = /^(?:webpack\/(?:runtime\/|[\w-]+$)|\[turbopack\]\/|external |$)/;

/** Built with webpack, Next.js gives its own sources these paths, with no package and no mark. */
const NEXT_SOURCE = /^(?:\.\.\/)+src\/(?:build|client|lib|pages|server|shared)\//;

/** @param {string} file */
const isAbsolute = (file) => /^(?:\/|[a-z]:\/)/i.test(file);

/** Puts a path under a folder, whatever it was relative to. @param {string} folder @param {string} file */
function under(folder, file) {
  return posix.join(folder, posix.normalize(file).replace(/^(?:[a-z]+:)?(?:\.{0,2}\/)+/i, ''));
}

/**
 * The shortest way to a file from `cwd`. Some bundlers go up to the root and down again.
 * @param {string} file @param {string} cwd
 */
function fromCwd(file, cwd) {
  if (!isAbsolute(cwd)) return file;
  const home = posix.join('/', cwd);
  const whole = posix.join(isAbsolute(file) ? '/' : home, file);
  const relative = posix.relative(home, whole);
  return isAbsolute(file) && relative.startsWith('../') ? file : relative;
}

/**
 * @param {string} source As the map has it, after its `sourceRoot`.
 * @param {object} script
 * @param {string} script.file
 * @param {string} script.base The folder that the map's sources count from.
 * @param {string} script.cwd Like the two above, it has forward slashes.
 * @param {boolean} script.bundlesNext Whether any of its sources is, or imports, a part of Next.js.
 * @param {boolean} thirdParty Whether the map has the source in its `ignoreList`.
 */
function sourcePath(source, { file, base, cwd, bundlesNext }, thirdParty) {
  const bundled = BUNDLER_PREFIX.test(source);
  const bare = bundled
    ? source.replace(BUNDLER_PREFIX, '').replace(/\?.*/, '')
    : source.replace(/^file:\/\/(?:\/(?=[a-z]:))?/i, '');
  const written = unescaped(bare).replaceAll('\\', '/');
  const isUrl = /^[a-z][a-z-]+:/i.test(written);
  // A bundler's paths count from the project, and others from the map.
  const found = isUrl ? written : posix.join(bundled || isAbsolute(written) ? '' : base, written);

  const owner = packageOf(file);
  if (owner) {
    // A package's map was made in its author's project, so its paths often lead out of the package.
    const root = `${file.slice(0, file.lastIndexOf('node_modules/'))}node_modules/${owner}/`;
    return found.startsWith(root) ? found : under(root, written);
  }
  if (bundled && bundlesNext && NEXT_SOURCE.test(found) && !fs.existsSync(posix.join(cwd, found))) {
    return under('node_modules/next', found);
  }
  const isForeign = thirdParty || (bundled && BUNDLER_RUNTIME.test(written));
  if (isForeign && !packageOf(found)) return under(BUNDLED, written);
  return isUrl ? found : fromCwd(found, cwd);
}

module.exports = { sourcePath };
