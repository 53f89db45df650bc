// Turns what the reader read into the data that a page carries.

/** @import { Entry, RecordEntry } from '../tools/reader/model' */
/** @import { Packed, PackedLog, Stacks } from './browser/types' */
const path = require('node:path');
const { suspects } = require('../analysis/culprit');
const { joinHangs } = require('../analysis/hangs');
const { judge } = require('../analysis/judge');
const { leavesByFunction } = require('../analysis/leaves');
const { sourceReader } = require('../tools/reader/source-lines');
const { waitAt } = require('../analysis/waits');
const { counted } = require('../analysis/wording');
const { graft } = require('./graft');
const { TOO_SMALL } = require('./browser/model/reserved');
const { prune } = require('./prune');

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
 * @param {import('../analysis/culprit').Tree} tree
 * @param {number} node
 */
function runningAt(tree, node) {
  const [suspect] = suspects({ tree, nodes: [node], weights: [0] });
  return suspect && tree.frame[suspect.blamed];
}

/**
 * A record's verdict, and the frame that it blames.
 * @param {import('../analysis/hangs').RecordEntry} record
 */
function withBlamed(record) {
  const { tree } = record;
  const { node, ...judged } = judge(record);
  const wait = node ? waitAt(tree, node) : undefined;
  const frame = node
    ? wait
      ? (wait.site ?? tree.frame[tree.parent[node]])
      : runningAt(tree, node)
    : undefined;
  return {
    ...judged,
    verdict: judged.verdict ?? '',
    blamed: frame === undefined ? undefined : tree.frames[frame],
  };
}

/** The text of each line that the records name, by frame and line. @param {Entry[]} entries @param {PackedLog} packed */
function sourcesOf(entries, { records }) {
  const sourceOf = sourceReader(new Set(entries.map(({ header }) => header?.cwd ?? '.')));
  /** @type {Record<string, string>} */
  const texts = {};
  for (const { leaves } of records)
    for (const [frame, line] of leaves.lines) texts[`${line} ${frame}`] ??= sourceOf(frame, line);
  return texts;
}

/**
 * What was read, with each hang's parts joined.
 * @param {Entry[]} entries
 */
function organize(entries) {
  const incidents = joinHangs(
    /** @type {RecordEntry[]} */ (entries.filter(({ header }) => header)),
  );
  const records = incidents.map(({ record }) => record);
  const plain = entries.filter(({ header }) => !header);
  return {
    /** @type {Stacks[]} */
    stacks: [...records, ...plain],
    /** @param {Stacks[]} pruned Those stacks, as the page is to have them. @param {(text: string) => string} pageText @returns {PackedLog} */
    pack(pruned, pageText) {
      let next = 0;
      /** @template Key @param {import('../analysis/leaves').Leaf<Key>[]} leaves @returns {import('../analysis/leaves').Leaf<Key>[]} */
      const respelled = (leaves) => leaves.map(([frame, ...rest]) => [pageText(frame), ...rest]);
      return {
        sources: [...new Set(entries.map(({ file }) => file))].map((file) => path.basename(file)),
        unit: entries.some(({ unit }) => unit === 'ms') ? 'ms' : entries[0].unit,
        records: incidents.map(({ record, parts, hang }) => {
          const { blamed, ...judged } = withBlamed(record);
          const { lines, tiers } = leavesByFunction(record);
          return {
            ...judged,
            blamed: blamed && pageText(blamed),
            leaves: { lines: respelled(lines), tiers: respelled(tiers) },
            ...pruned[next++],
            hang,
            parts: parts.length > 1 ? parts.map(withBlamed) : undefined,
          };
        }),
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

  const packed = log.pack(pruned.profiles.slice(0, log.stacks.length), pruned.pageText);
  return {
    ...packed,
    title: title ?? packed.sources.join(', '),
    reverse,
    sourceLines: sourcesOf(entries, packed),
    filters,
    notes: [...notes, ...merging],
    frames: pruned.frames,
    own: entries[0].tree.own,
    parentGaps: pruned.parents.map((parent, node) => node - parent),
    nodeFrames: pruned.nodeFrames,
    baseline: before?.pack(pruned.profiles.slice(log.stacks.length), pruned.pageText),
  };
}

module.exports = { pack };
