// Turns what the reader read into the data that a page carries.

/** @import { Entry, Profile } from '../reader/model' */
/** @import { Packed } from './page/types' */
const path = require('node:path');
const { suspects } = require('../analysis/culprit');
const { verdict } = require('../analysis/verdict');
const { counted } = require('../reader/log');
const { graft } = require('./graft');
const { TOO_SMALL } = require('./page/model/reserved');
const { prune } = require('./prune');

/**
 * @typedef {object} PackOptions
 * @property {string} [title]
 * @property {boolean} [reverse]
 * @property {number} [minWidth] In percent.
 * @property {{ file: string, profile: Profile }} [baseline]
 * @property {string[]} [notes] To show at the top of the page.
 * @property {(message: string) => void} [onMerged] Hears of frames that were too small to keep.
 */

/**
 * A record's verdict, and the frame that it blames.
 * @param {Entry} entry
 * @param {import('../index').Header} header
 */
function judge(entry, header) {
  const { tree } = entry;
  const { cause, text, node } = verdict({ ...entry, header });
  const [suspect] = node ? suspects({ tree, nodes: [node], weights: [0] }) : [];
  return { cause, verdict: text, culprit: suspect && tree.frames[tree.frame[suspect.blamed]] };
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
function pack(entries, { title, reverse = false, minWidth, baseline, notes = [], onMerged } = {}) {
  const grafted = baseline && graft(entries[0].tree, baseline.profile);
  const pruned = grafted
    ? prune(grafted.tree, [...entries, grafted.stacks], minWidth)
    : prune(entries[0].tree, entries, minWidth);
  const merging = pruned.merged > 0 ? [describeMerging(pruned)] : [];
  for (const message of merging) onMerged?.(message);

  const records = [];
  const plain = [];
  for (const [i, entry] of entries.entries()) {
    const { header } = entry;
    if (header) records.push({ header, ...judge(entry, header), ...pruned.profiles[i] });
    else plain.push(pruned.profiles[i]);
  }
  const sources = [...new Set(entries.map(({ file }) => file))].map((file) => path.basename(file));
  return {
    title: title ?? sources.join(', '),
    sources,
    unit: entries.some(({ unit }) => unit === 'ms') ? 'ms' : 'samples',
    reverse,
    notes: [...notes, ...merging],
    frames: pruned.frames,
    parentGaps: pruned.parents.map((parent, node) => node - parent),
    nodeFrames: pruned.nodeFrames,
    records,
    plain,
    baseline: baseline && {
      source: path.basename(baseline.file),
      unit: baseline.profile.unit,
      records: baseline.profile.records,
      ...pruned.profiles[entries.length],
    },
  };
}

module.exports = { pack };
