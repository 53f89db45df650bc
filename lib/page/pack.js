// Turns what the reader read into the data that a page carries.

/** @import { Entry, RecordEntry } from '../tools/reader/model' */
/** @import { Packed, PackedLog, Stacks } from './browser/types' */
const path = require('node:path');
const { suspects } = require('../analysis/culprit');
const { verdict } = require('../analysis/verdict');
const { waitAt } = require('../analysis/waits');
const { counted } = require('../tools/reader/log');
const { graft } = require('./graft');
const { TOO_SMALL } = require('./browser/model/reserved');
const { prune } = require('./prune');
const { joinHangs } = require('./turns');

/**
 * @typedef {object} PackOptions
 * @property {string} [title]
 * @property {boolean} [reverse]
 * @property {number} [minWidth] In percent.
 * @property {Entry[]} [baseline] Of one read, and at least one.
 * @property {Packed['filters']} [filters]
 * @property {string[]} [notes] To show at the top of the page.
 * @property {(message: string) => void} [onMerged] Hears of frames that were too small to keep.
 */

/**
 * The frame to blame for a busy stack.
 * @param {Entry['tree']} tree
 * @param {number} node
 */
function runningAt(tree, node) {
  const [suspect] = suspects({ tree, nodes: [node], weights: [0] });
  return suspect && tree.frame[suspect.blamed];
}

/**
 * A record's verdict, and the frame that it blames.
 * @param {RecordEntry} record
 */
function judge(record) {
  const { tree, header } = record;
  const { cause, culprit, text, node } = verdict(record);
  const frame = node ? (waitAt(tree, node)?.site ?? runningAt(tree, node)) : undefined;
  const blamed = frame === undefined ? undefined : tree.frames[frame];
  return { header, cause, culprit, verdict: text, blamed };
}

/**
 * What was read, with each hang's parts joined.
 * @param {Entry[]} entries
 */
function organize(entries) {
  const incidents = joinHangs(
    /** @type {RecordEntry[]} */ (entries.filter(({ header }) => header)),
  );
  const records = incidents.flatMap(({ record, hang }) => (hang ? [record, hang] : [record]));
  const plain = entries.filter(({ header }) => !header);
  return {
    /** @type {Stacks[]} */
    stacks: [...records, ...plain],
    /** @param {Stacks[]} pruned Those stacks, as the page is to have them. @returns {PackedLog} */
    pack(pruned) {
      let next = 0;
      return {
        sources: [...new Set(entries.map(({ file }) => file))].map((file) => path.basename(file)),
        unit: entries.some(({ unit }) => unit === 'ms') ? 'ms' : 'samples',
        records: incidents.map(({ record, parts, hang }) => ({
          ...judge(record),
          ...pruned[next++],
          hang: hang && pruned[next++],
          parts: parts.length > 1 ? parts.map(judge) : undefined,
        })),
        plain: pruned.slice(records.length),
      };
    },
  };
}

/** @param {ReturnType<typeof prune>} pruned */
function describeMerging({ nodeFrames, profiles, merged, minWidth }) {
  let whole = 0;
  let small = 0;
  for (const { nodes, weights } of profiles) {
    for (let i = 0; i < nodes.length; i++) {
      whole += weights[i];
      if (nodeFrames[nodes[i]] === TOO_SMALL) small += weights[i];
    }
  }
  const scope = profiles.length > 1 ? 'every record or file' : 'the profile';
  const share = Number(((100 * small) / whole).toPrecision(2));
  return `merged ${counted(merged, 'frame')} under ${minWidth}% of ${scope} into (too small), ${share}% of the total: --min-width 0 keeps them all`;
}

/**
 * @param {Entry[]} entries Of one read, and at least one.
 * @param {PackOptions} [options]
 * @returns {Packed}
 */
function pack(entries, options = {}) {
  const { title, reverse = false, minWidth, baseline, filters = {}, notes = [] } = options;
  const log = organize(entries);
  const before = baseline && organize(baseline);
  const grafted = baseline && graft(entries[0].tree, baseline[0].tree);
  // A baseline is never shown in time order.
  const beforeStacks = (before?.stacks ?? []).map(({ nodes, weights }) => ({
    nodes: nodes.map((node) => grafted?.nodeOf[node] ?? node),
    weights,
    timeline: [],
  }));
  const pruned = prune(
    grafted?.tree ?? entries[0].tree,
    [...log.stacks, ...beforeStacks],
    minWidth,
  );
  const merging = pruned.merged > 0 ? [describeMerging(pruned)] : [];
  for (const message of merging) options.onMerged?.(message);

  const packed = log.pack(pruned.profiles.slice(0, log.stacks.length));
  return {
    ...packed,
    title: title ?? packed.sources.join(', '),
    reverse,
    filters,
    notes: [...notes, ...merging],
    frames: pruned.frames,
    parentGaps: pruned.parents.map((parent, node) => node - parent),
    nodeFrames: pruned.nodeFrames,
    baseline: before?.pack(pruned.profiles.slice(log.stacks.length)),
  };
}

module.exports = { pack };
