// `windowprof export`: the same stacks in another tool's format.

const fs = require('node:fs');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const zlib = require('node:zlib');
const { Option } = require('commander');
const { TierSums, toCollapsed } = require('../export/collapsed');
const { toCpuprofile } = require('../export/cpuprofile');
const { toTrace } = require('../export/trace');
const { causeOf, InputError, NoMatchError } = require('../reader/errors');
const { isAmong } = require('../reader/files');
const { addInputOptions, filesOrDefault, readProfile } = require('./input');
const { escapeControls, note } = require('./terminal');

/** @typedef {import('../reader/model').Entry} Entry */
/** @typedef {import('../reader/model').Profile} Profile */
/** @typedef {import('./input').Flags} Flags */

/**
 * @typedef {object} Exporter
 * @property {(entry: Entry, counted: number[]) => void} [add]
 * @property {(profile: Profile) => Iterable<string> | AsyncIterable<Uint8Array>} finish
 */

const WRITE_CHARACTERS = 64 * 1024;

/** For the formats that are in time order, and so hold every record until the last is read. */
const MAX_HELD_RECORDS = 100_000;
const MAX_HELD_SLICES = 10_000_000;

/** @param {Iterable<string>} pieces */
function* batched(pieces) {
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < WRITE_CHARACTERS) continue;
    yield escapeControls(text);
    text = '';
  }
  yield escapeControls(text);
}

/** @param {Profile} profile */
const sumNote = ({ records }) => `the sum of ${records} records`;

/** @param {(entries: Entry[]) => Iterable<string>} convert @returns {Exporter} */
function inOrder(convert) {
  /** @type {Entry[]} */
  const entries = [];
  let slices = 0;
  return {
    add(entry) {
      if (entry.unit === 'samples') {
        note(`${entry.file} has no times: each count becomes 1 ms, in no real order`);
      } else if (!entry.header && entry.timeline.length === 0) {
        note(`${entry.file} has no samples: its stacks are in no real order`);
      }
      slices += entry.nodes.length + entry.timeline.length / 2;
      if (entries.push(entry) > MAX_HELD_RECORDS || slices > MAX_HELD_SLICES) {
        throw new InputError(
          `this format has a limit of ${MAX_HELD_RECORDS} records and ${MAX_HELD_SLICES} stacks and stretches of time: choose fewer with --since or --label, or export to pprof`,
        );
      }
    },
    finish: () => batched(convert(entries)),
  };
}

/** @type {Record<string, (flags: Flags) => Exporter>} */
const FORMATS = {
  collapsed: (flags, tiers = new TierSums()) => ({
    add: (entry, counted) => flags.tiers && tiers.add(entry, counted),
    finish(profile) {
      if (profile.records > 1 && process.stderr.isTTY) note(`this is ${sumNote(profile)}`);
      return batched(toCollapsed(profile, flags.reverse, tiers));
    },
  }),
  cpuprofile: () => inOrder(toCpuprofile),
  pprof: () => {
    const { labelsOf, PprofBuilder } = require('../export/pprof');
    const builder = new PprofBuilder();
    return {
      add: (entry, weights) => builder.add({ ...entry, weights }, labelsOf(entry)),
      finish(profile) {
        const pieces = builder.pieces(profile.records > 1 ? [sumNote(profile)] : []);
        return Readable.from(pieces, { objectMode: false }).compose(zlib.createGzip());
      },
    };
  },
  trace: () => inOrder(toTrace),
};

/** @param {string} output */
function formatByName(output) {
  if (output.endsWith('.cpuprofile')) return 'cpuprofile';
  if (/\.(pprof|pb\.gz)$/.test(output)) return 'pprof';
  return output.endsWith('.json') ? 'trace' : 'collapsed';
}

/** @param {string[]} files @param {Flags} flags */
async function exportFiles(files, flags) {
  const { output = '-', format = formatByName(output) } = flags;
  for (const flag of ['reverse', 'tiers'])
    if (flags[flag] && format !== 'collapsed')
      throw new InputError(`--${flag} is only for --format collapsed`);
  if (flags.allocations && format !== 'collapsed' && format !== 'pprof')
    throw new InputError('--allocations is only for --format collapsed or pprof');
  if (output !== '-' && isAmong(output, filesOrDefault(files))) {
    throw new InputError(`${output} is one of the inputs: choose another name for -o`);
  }
  if (output === '-' && format === 'pprof' && process.stdout.isTTY) {
    throw new InputError('pprof is binary: name a file with -o, or redirect the output');
  }

  const exporter = FORMATS[format](flags);
  const profile = await readProfile(files, flags, exporter.add);
  if (profile.total === 0) throw new NoMatchError('the records chosen have no stacks');
  const source = Readable.from(exporter.finish(profile));
  if (output === '-') return pipeline(source, process.stdout, { end: false });
  return pipeline(source, fs.createWriteStream(output)).catch((error) => {
    throw error.syscall ? new InputError(`cannot write ${output}: ${causeOf(error)}`) : error;
  });
}

/** @param {import('commander').Command} program */
function register(program) {
  const command = program
    .command('export')
    .description("convert to another tool's format")
    .addOption(
      new Option('--format <format>', "default: by the output's extension, else collapsed").choices(
        Object.keys(FORMATS),
      ),
    )
    .option('-o, --output <file>', 'where to write (default: standard output)')
    .option('--reverse', 'write collapsed stacks leaf first')
    .option(
      '--tiers',
      "end a stack with flamegraph.pl's _[j] where it ran optimized, _[1] as baseline code, _[0] interpreted",
    )
    .option('--allocations', 'the stacks that allocated what was still alive, in bytes')
    .addHelpText(
      'after',
      `
Examples:
  windowprof export slow.log --no-idle | flamegraph.pl > slow.svg
  windowprof export slow.log --id k3f9a2-17 -o request.cpuprofile
  windowprof export slow.log --format pprof -o slow.pb.gz
  windowprof export slow.log --since 10m --format trace -o trace.json`,
    );
  addInputOptions(command).action(exportFiles);
}

module.exports = { register };
