// Turns what the reader read into the data that a page carries.

/** @import { Entry, Profile } from '../reader/model' */
/** @import { Packed } from './page/types' */
const path = require('node:path');
const { suspects } = require('../analysis/culprit');
const { verdict } = require('../analysis/verdict');
const { formatCount, formatShare } = require('./page/format');
const { TOO_SMALL } = require('./page/model/reserved');
const { Pool } = require('./pool');
const { prune } = require('./prune');

/**
 * @typedef {object} PackOptions
 * @property {string} [title]
 * @property {boolean} [reverse]
 * @property {number} [minWidth] In percent.
 * @property {{ file: string, profile: Profile }} [baseline]
 * @property {string[]} [notes] To show at the top of the page.
 */

/**
 * The frame that a verdict blames in a stack.
 * @param {Entry['tree']} tree
 * @param {number} node
 */
function blamedFrame(tree, node) {
  const [{ blamed }] = suspects({ tree, nodes: [node], weights: [0] });
  return tree.frames[tree.frame[blamed]];
}

/** @param {Profile} profile */
function stacksOf({ tree, self }) {
  const nodes = [];
  for (let node = 0; node < self.length; node++) if (self[node] > 0) nodes.push(node);
  return { tree, nodes, weights: nodes.map((node) => self[node]), timeline: [] };
}

/**
 * @param {ReturnType<typeof prune>} pruned
 * @param {import('./page/types').Stacks[]} profiles
 */
function describeMerging({ tree, merged, minWidth }, profiles) {
  let whole = 0;
  let small = 0;
  for (const { nodes, weights } of profiles) {
    for (let i = 0; i < nodes.length; i++) {
      whole += weights[i];
      if (tree.frames[nodes[i]] === TOO_SMALL) small += weights[i];
    }
  }
  const scope = profiles.length > 1 ? 'every record or file' : 'the profile';
  return (
    `Merged into (too small): ${formatCount(merged, 'frame')} under ${minWidth}% of ${scope}, ` +
    `${formatShare(small, whole)} of the total. --min-width 0 keeps them all.`
  );
}

/**
 * @param {Entry[]} entries At least one.
 * @param {PackOptions} [options]
 * @returns {{ packed: Packed, merging: string }} `merging` says what was too small, if anything.
 */
function pack(entries, { title, reverse = false, minWidth, baseline, notes = [] } = {}) {
  const pool = new Pool();
  const records = [];
  const plain = [];
  for (const entry of entries) {
    const { header } = entry;
    if (header) {
      const { cause, text, node } = verdict({ ...entry, header });
      const culprit = node ? blamedFrame(entry.tree, node) : undefined;
      records.push({ header, cause, verdict: text, culprit, ...pool.add(entry) });
    } else {
      plain.push(pool.add(entry));
    }
  }
  const base = baseline && {
    source: path.basename(baseline.file),
    unit: baseline.profile.unit,
    records: baseline.profile.records,
    ...pool.add(stacksOf(baseline.profile)),
  };

  const profiles = [...records, ...plain];
  const pruned = prune(pool, base ? [...profiles, base] : profiles, minWidth);
  const merging = pruned.merged > 0 ? describeMerging(pruned, profiles) : '';
  const sources = [...new Set(entries.map(({ file }) => file))].map((file) => path.basename(file));
  const packed = {
    title: title ?? sources.join(', '),
    sources,
    unit: entries.some(({ unit }) => unit === 'ms') ? 'ms' : 'samples',
    reverse,
    notes: merging ? [...notes, merging] : notes,
    frames: pruned.frames,
    parentGaps: pruned.tree.parents.map((parent, node) => node - parent),
    nodeFrames: pruned.tree.frames,
    records,
    plain,
    baseline: base,
  };
  return { packed, merging };
}

module.exports = { pack };
