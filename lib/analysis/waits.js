// What waiting stacks say: what was waited for, and where.

const { frameParser } = require('../format/frames');

/** @import { Tree } from './culprit' */
/** @import { KeyOf, Profile, Row } from './totals' */

/** @typedef {Row & { what?: string, site?: string }} WaitRow */

/**
 * Reads a stack that ends in `(idle)`, and gives undefined for any other.
 * @param {Tree} tree @param {number} leaf
 * @returns {{ what?: string, site?: number } | undefined} `site` is a frame's id: the
 *   application's innermost function, or failing that anyone's.
 */
function waitAt(tree, leaf) {
  const frameOf = frameParser(tree);
  if (frameOf(tree.frame[leaf]).kind !== 'idle') return undefined;
  const caller = tree.parent[leaf];
  const text = tree.frames[tree.frame[caller]];
  // The first bracketed frame is the record's label, and the second says whose time it is.
  const named =
    tree.parent[tree.parent[caller]] !== 0 && frameOf(tree.frame[caller]).kind === 'label';
  let site;
  for (let node = caller; node !== 0; node = tree.parent[node]) {
    const { kind } = frameOf(tree.frame[node]);
    if (kind === 'dependency' || kind === 'node') site ??= tree.frame[node];
    if (kind !== 'own') continue;
    site = tree.frame[node];
    break;
  }
  return { what: named ? text.slice(1, -1) : undefined, site };
}

/**
 * Waiting time by what was waited for and where, longest first.
 * @param {Profile} profile
 * @param {KeyOf} [keyOf] What a function goes by.
 * @returns {WaitRow[]}
 */
function waitTotals({ tree, self }, keyOf = (_, text) => text) {
  const frameOf = frameParser(tree);
  /** @type {Map<string, WaitRow>} */
  const rows = new Map();
  for (let node = 1; node < self.length; node++) {
    const wait = self[node] > 0 && waitAt(tree, node);
    if (!wait) continue;
    const frame = frameOf(wait.site ?? tree.frame[node]);
    const site = wait.site === undefined ? undefined : keyOf(frame, tree.frames[wait.site]);
    const key = `${wait.what ?? '(unknown)'}${site ? ` in ${site}` : ''}`;
    const row = rows.get(key) ?? { key, frame, what: wait.what, site, self: 0, total: 0 };
    row.self += self[node];
    row.total += self[node];
    rows.set(key, row);
  }
  return [...rows.values()].sort((a, b) => b.total - a.total);
}

module.exports = { waitAt, waitTotals };
