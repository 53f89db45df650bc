// Rewrites frames to the files, lines and names of the original source.

const fs = require('node:fs');
const { InputError } = require('../errors');
const { StackTree } = require('../tree');
const { Adviser } = require('./advice');

/** @typedef {import('../model').Entry} Entry */
/** @typedef {(message: string) => void} OnWarning */

/** A command that follows a log outlives a deployment, so it looks this often for newer maps. */
const RECHECK_MS = 1000;

/** @param {string | undefined} folder @param {OnWarning} onWarning @returns {(entry: Entry) => Entry} */
function entryMover(folder, onWarning) {
  if (folder && !fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`--source-maps: ${folder} is not a folder`);
  }
  // With it comes a library that other reads can do without.
  const { Mapper } = require('./mapper');
  const warned = new Set();
  /** @param {string} file @param {string} problem */
  function onProblem(file, problem) {
    if (!warned.has(file)) onWarning(`no usable source map for ${file}: ${problem}`);
    warned.add(file);
  }
  /** By the folder that a process ran in. @type {Map<string, InstanceType<typeof Mapper>>} */
  const mappers = new Map();
  /** @type {WeakMap<Entry['tree'], Entry['tree']>} */
  const originals = new WeakMap();
  let checkedAt = Date.now();

  return (entry) => {
    if (Date.now() - checkedAt > RECHECK_MS) {
      for (const [cwd, mapper] of mappers) if (mapper.outdated) mappers.delete(cwd);
      checkedAt = Date.now();
    }
    const cwd = entry.header?.cwd ?? '.';
    const mapper = mappers.get(cwd) ?? new Mapper(cwd, folder, onProblem);
    mappers.set(cwd, mapper);
    const tree = originals.get(entry.tree) ?? new StackTree();
    originals.set(entry.tree, tree);
    return mapper.move(entry, tree);
  };
}

/**
 * Returns a function that moves an entry to a tree of original frames. Without `sourceMaps` it
 * leaves the entry as it is, and only warns when its lines are not the source's.
 * @param {boolean | string | undefined} sourceMaps `true`, or a folder to look in first.
 * @param {OnWarning} onWarning
 * @returns {(entry: Entry) => Entry}
 */
function sourceMapper(sourceMaps, onWarning) {
  const adviser = new Adviser(Boolean(sourceMaps), onWarning);
  const move = sourceMaps && entryMover(sourceMaps === true ? undefined : sourceMaps, onWarning);
  return (entry) => {
    adviser.consider(entry);
    return move ? move(entry) : entry;
  };
}

module.exports = { sourceMapper };
