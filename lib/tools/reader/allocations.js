// Reads a log as the stacks that allocated what was still alive, weighed in bytes.

const { splitId } = require('../../format/ids');
const { NoMatchError } = require('./errors');
const { stackFilter } = require('./filters');
const { StackTree } = require('./tree');

/** @import { Entry, ReadOptions } from './model' */

/**
 * Each `memory` record has all that its run has kept so far, so only the last of a run counts.
 * @param {typeof import('./index').readEntries} readEntries
 * @param {string[]} files @param {ReadOptions} options @param {(entry: Entry) => void} onEntry
 */
async function readAllocations(readEntries, files, options, onEntry) {
  const { include, exclude, ...onRecords } = options;
  /** @type {Map<string, Entry>} */
  const last = new Map();
  await readEntries(files, { ...onRecords, allocations: false }, (entry) => {
    const { header } = entry;
    if (!header?.allocations?.bytes) return;
    const { run } = splitId(header.id);
    if (header.start >= (last.get(run)?.header?.start ?? '')) last.set(run, entry);
  });
  if (last.size === 0)
    throw new NoMatchError(
      'no record has allocations: only `memory` records of a heap that kept growing do',
    );

  const tree = new StackTree();
  const filter = stackFilter({ include, exclude });
  for (const { header, file } of last.values()) {
    const { bytes = 0, stacks = [] } = header?.allocations ?? {};
    const rest = stacks.reduce((left, stack) => left - stack.bytes, bytes);
    const all = [...stacks, { frames: ['(truncated)'], bytes: rest }].filter(
      (stack) => stack.bytes > 0 && stack.frames.length > 0,
    );
    const nodes = all.map(({ frames }) => tree.intern(frames));
    onEntry(
      filter({
        header: null,
        tree,
        file,
        unit: 'bytes',
        timeline: [],
        nodes,
        weights: all.map((stack) => stack.bytes),
      }),
    );
  }
  return { total: last.size, passed: last.size };
}

module.exports = { readAllocations };
