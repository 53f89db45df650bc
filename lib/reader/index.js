// Reads logs, collapsed files and .cpuprofiles into the model of model.d.ts.

const { openBytes } = require('./bytes');
const { isCpuprofile, readCpuprofile } = require('./cpuprofile');
const { causeOf, InputError, NoMatchError } = require('./errors');
const { choosesRecords, recordFilter, stackFilter } = require('./filters');
const { LogParser } = require('./log');
const { Sums } = require('./sums');
const { StackTree } = require('./tree');

/** @typedef {import('./model').Entry} Entry */
/** @typedef {import('./model').Profile} Profile */
/** @typedef {import('./model').ReadOptions} ReadOptions */

/**
 * Applies source maps and the filters on stacks. An entry that they leave nothing of is dropped,
 * unless it is a record and nothing in particular was asked to be included.
 * @param {ReadOptions} options
 * @param {(entry: Entry) => void} onEntry
 * @returns {(entry: Entry) => void}
 */
function refining(options, onEntry) {
  const { sourceMaps, onWarning = () => {} } = options;
  const map = sourceMaps ? require('./source-maps').sourceMapper(sourceMaps, onWarning) : undefined;
  const filter = stackFilter(options);
  return (raw) => {
    const entry = filter(map ? map(raw) : raw);
    if (entry.nodes.length > 0 || (entry.header && !options.include)) onEntry(entry);
  };
}

/**
 * Returns how many entries the file held, wanted or not, and what was skipped.
 * @param {string} path
 * @param {string} file Its name in messages.
 * @param {Entry['tree']} tree
 * @param {ReadOptions} options
 * @param {(entry: Entry) => void} onEntry
 */
async function readFile(path, file, tree, options, onEntry) {
  const [head, chunks] = await openBytes(path, (...done) => options.onProgress?.(file, ...done));
  let stacks;
  let skipped = '';
  if (isCpuprofile(file, head)) {
    stacks = { unit: /** @type {const} */ ('ms'), ...(await readCpuprofile(file, chunks, tree)) };
  } else {
    const parser = new LogParser({ file, tree, wants: recordFilter(options), onEntry });
    for await (const chunk of chunks) {
      parser.push(chunk);
      await options.drain?.();
    }
    const plain = parser.end();
    skipped = parser.takeSkipped();
    if (!plain) return { found: parser.records, skipped };
    stacks = { unit: /** @type {const} */ ('samples'), timeline: [], ...plain };
  }

  if (stacks.nodes.length === 0) return { found: 0, skipped };
  if (options.recordsOnly || choosesRecords(options)) {
    // Among logs, this is a rotated file in which the application alone wrote.
    return { found: 0, skipped: '', lacksRecords: true };
  }
  onEntry({ header: null, tree, file, ...stacks });
  return { found: 1, skipped };
}

/**
 * Streams each record that passes the filters, in file order, and each file without records as one
 * entry. Throws an InputError if there is nothing to read, and a NoMatchError if nothing passes.
 * @param {string[]} files `-` is standard input.
 * @param {ReadOptions} options
 * @param {(entry: Entry) => void} onEntry
 */
async function readEntries(files, options, onEntry) {
  const tree = new StackTree();
  let passed = 0;
  let total = 0;
  const refine = refining(options, (entry) => {
    passed++;
    onEntry(entry);
  });
  const barren = [];
  for (const path of files) {
    const file = path === '-' ? 'standard input' : path;
    const result = await readFile(path, file, tree, options, refine).catch((error) => {
      const unreadable = /^(open|read|stat)$/.test(error.syscall) || /^Z_/.test(error.code);
      throw unreadable ? new InputError(`cannot read ${file}: ${causeOf(error)}`) : error;
    });
    const { found, skipped, lacksRecords } = result;
    total += found;
    if (lacksRecords) barren.push(`${file} has no windowprof records, only stacks without headers`);
    else if (found === 0) barren.push(`no stacks in ${file}${skipped && ` (${skipped})`}`);
    else if (skipped) options.onWarning?.(`${file}: ${skipped}`);
  }
  tree.close();

  // One empty file among several is a log that was just rotated.
  if (total === 0) throw new InputError(barren.join('; '));
  for (const message of barren) options.onWarning?.(message);
  if (passed === 0) {
    throw new NoMatchError('nothing matches the filters');
  }
}

/**
 * Adds up all that readEntries() gives. Memory follows the number of distinct stacks.
 * @param {string[]} files
 * @param {ReadOptions} options
 * @param {(entry: Entry) => void} [onEntry] Sees each entry on the way.
 * @returns {Promise<Profile>}
 */
async function readProfile(files, options, onEntry) {
  const sums = new Sums();
  /** @type {Map<Profile['unit'], Entry>} */
  const byUnit = new Map();
  let records = 0;
  await readEntries(files, options, (entry) => {
    sums.add(entry.nodes, entry.weights);
    byUnit.set(entry.unit, entry);
    if (entry.header) records++;
    onEntry?.(entry);
  });

  const [{ tree, unit }] = byUnit.values();
  const counts = byUnit.size > 1 ? byUnit.get('samples') : undefined;
  if (counts)
    options.onWarning?.(`${counts.file} has no unit: its weights are added as milliseconds`);
  const self = sums.byNode(tree.size);
  const total = self.reduce((sum, weight) => sum + weight, 0);
  return { tree, self, total, unit: counts ? 'ms' : unit, records };
}

module.exports = { readEntries, readProfile, refining };
