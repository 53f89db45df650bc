// Reads logs, collapsed files and .cpuprofiles into the model of model.d.ts.

const v8 = require('node:v8');
const { openBytes } = require('./bytes');
const { isCpuprofile, readCpuprofile } = require('./cpuprofile');
const { causeOf, InputError, NoMatchError } = require('./errors');
const { distinctFiles } = require('./files');
const { choosesRecords, recordFilter, stackFilter } = require('./filters');
const { counted, describeLost } = require('../../analysis/wording');
const { LogParser } = require('./log');
const { adoptOwn, frameParser } = require('../../format/frames');
const { Once } = require('../../analysis/once');
const { addLost } = require('../../analysis/requests');
const { readAllocations } = require('./allocations');
const { Seen } = require('./seen');
const { Shortened } = require('./shortened');
const { sourceMapper } = require('./source-maps');
const { Sums } = require('./sums');
const { StackTree } = require('./tree');

/** @typedef {import('../../index').Header} Header */
/** @typedef {import('./model').Entry} Entry */
/** @typedef {import('./model').Profile} Profile */
/** @typedef {import('./model').ReadOptions} ReadOptions */

/** @param {any} error */
const isZlibError = (error) => /^Z_/.test(error.code);

/**
 * Applies source maps and the filters on stacks. An entry that they leave nothing of is dropped,
 * unless it is a record and nothing in particular was asked to be included.
 * @param {ReadOptions} options
 * @param {(entry: Entry) => void} onEntry
 * @returns {(entry: Entry) => void}
 */
function refining(options, onEntry) {
  const { sourceMaps, onWarning = () => {} } = options;
  const map = sourceMapper(sourceMaps, onWarning);
  const filter = stackFilter(options);
  return (raw) => {
    const mapped = map(raw);
    const { header, tree } = mapped;
    if (header && options.own) header.own = [...new Set([...(header.own ?? []), ...options.own])];
    adoptOwn(tree, header?.own ?? options.own);
    const entry = filter(mapped);
    if (entry.nodes.length > 0 || (entry.header && !options.include)) onEntry(entry);
  };
}

/**
 * Returns a log's count of records, or else the file's stacks, and what the user should be told.
 * @param {import('./bytes').Chunks} chunks
 * @param {InstanceType<typeof LogParser>} parser
 * @param {ReadOptions} options
 */
async function readText(chunks, parser, options) {
  let damage = '';
  try {
    for await (const chunk of chunks) {
      parser.push(chunk);
      await options.drain?.();
    }
  } catch (/** @type {any} */ error) {
    if (!isZlibError(error)) throw error;
    damage = `the gzip data is cut short or damaged after line ${parser.reached.line}: ${error.message}`;
    parser.dropUnfinishedLine();
  }
  const plain = parser.end();
  parser.close();
  const notices = [parser.takeSkipped(), damage, plain?.notice].filter(Boolean).join('; ');
  return { records: parser.records, plain, notices };
}

/**
 * Returns how many entries the file held, wanted or not, and what the user should be told.
 * @param {string} path
 * @param {string} file Its name in messages.
 * @param {Entry['tree']} tree
 * @param {ReadOptions} options
 * @param {{ onEntry: (entry: Entry) => void, onUnwanted: (header: Header) => void }} receiver
 * @returns {Promise<{ found: number, notices: string, lacksRecords?: true }>}
 */
async function readFile(path, file, tree, options, { onEntry, onUnwanted }) {
  const [head, chunks] = await openBytes(path, (...done) => options.onProgress?.(file, ...done));
  const needsRecords = options.recordsOnly || choosesRecords(options);
  if (isCpuprofile(file, head)) {
    const stacks = await readCpuprofile(file, chunks, tree);
    if (stacks.nodes.length === 0) return { found: 0, notices: '' };
    if (needsRecords) return { found: 0, notices: '', lacksRecords: true };
    onEntry({ header: null, tree, file, unit: 'ms', ...stacks });
    return { found: 1, notices: '' };
  }

  if (head.subarray(0, -1).includes('\r') && !head.includes('\n')) {
    options.onWarning?.(`${file}: its lines end in CR alone, and must end in LF or CRLF`);
  }
  const wants = recordFilter(options);
  const shared = options.recordsOnly ? undefined : tree;
  const parser = new LogParser({ file, tree: shared, wants, onEntry, onUnwanted, needsRecords });
  const { records, plain, notices } = await readText(chunks, parser, options);
  if (!plain?.nodes.length) return { found: records, notices };
  if (needsRecords) return { found: 0, notices: '', lacksRecords: true };
  const { nodes, weights } = plain;
  onEntry({ header: null, tree, file, unit: 'samples', timeline: [], nodes, weights });
  return { found: 1, notices };
}

/**
 * Streams each record that passes the filters, once and in file order, and each file without records as one
 * entry. Throws an InputError if there is nothing to read, and a NoMatchError if nothing passes.
 * @param {string[]} files `-` is standard input.
 * @param {ReadOptions} options
 * @param {(entry: Entry) => void} onEntry
 * @returns {Promise<{ total: number, passed: number }>} Entries in the files, and those given.
 */
async function readEntries(files, options, onEntry) {
  if (options.allocations) return readAllocations(readEntries, files, options, onEntry);
  // Over a long log V8 would grow its young generation to 100 MB or more, which gains no time here.
  if (options.recordsOnly) v8.setFlagsFromString('--semi-space-growth-factor=1');
  const tree = new StackTree();
  let passed = 0;
  let total = 0;
  let repeats = 0;
  const lost = { records: 0, requests: 0 };
  const seen = options.seen ?? new Seen();
  const shortened = new Shortened();
  const refine = refining(options, (entry) => {
    passed++;
    shortened.add(entry);
    onEntry(entry);
  });
  /** @param {Header | null} header */
  const isNew = (header) => {
    const repeated = header !== null && seen.repeats(header);
    if (repeated) repeats++;
    else addLost(lost, header);
    return !repeated;
  };
  const receiver = {
    onEntry: (/** @type {Entry} */ entry) => isNew(entry.header) && refine(entry),
    onUnwanted: isNew,
  };
  const barren = [];
  for (const path of distinctFiles(files)) {
    const file = path === '-' ? 'standard input' : path;
    const result = await readFile(path, file, tree, options, receiver).catch((error) => {
      const unreadable = /^(open|read|stat)$/.test(error.syscall) || isZlibError(error);
      throw unreadable ? new InputError(`cannot read ${file}: ${causeOf(error)}`) : error;
    });
    const { found, notices, lacksRecords } = result;
    total += found;
    if (lacksRecords) barren.push(`${file} has no windowprof records, only stacks without headers`);
    else if (found === 0) barren.push(`no stacks in ${file}${notices && ` (${notices})`}`);
    else if (notices) options.onWarning?.(`${file}: ${notices}`);
  }
  tree.close();

  // One empty file among several is a log that was just rotated.
  if (total === 0) throw new InputError(barren.join('; '));
  for (const message of barren) options.onWarning?.(message);
  if (repeats > 0) options.onWarning?.(`left out ${counted(repeats, 'repeated record')}`);
  if (lost.records > 0) options.onWarning?.(describeLost(lost));
  shortened.warnOnce(options.onWarning);
  // With a shared `seen`, another read may have given all that matched.
  if (passed === 0 && !(options.seen && repeats > 0))
    throw new NoMatchError('nothing matches the filters');
  return { total: total - repeats, passed };
}

/**
 * Adds up all that readEntries() gives. Memory follows the number of distinct stacks.
 * @param {string[]} files
 * @param {ReadOptions} options
 * @param {(entry: Entry, counted: number[]) => void} [onEntry] Sees each entry on the way, and its
 *   weights without the time that another record has shown already.
 * @returns {Promise<Profile>}
 */
async function readProfile(files, options, onEntry) {
  const sums = new Sums();
  const once = new Once();
  /** @type {Map<Profile['unit'], Entry>} */
  const byUnit = new Map();
  let records = 0;
  await readEntries(files, options, (entry) => {
    const { tree, nodes } = entry;
    const frameOf = frameParser(tree);
    const weights = once.weightsOf(
      entry,
      (stack) => frameOf(tree.frame[nodes[stack]]).kind === 'idle',
    );
    sums.add(nodes, weights);
    byUnit.set(entry.unit, entry);
    if (entry.header) records++;
    onEntry?.(entry, weights);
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
