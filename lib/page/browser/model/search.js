/** @import { Branch, Matches, Report, Weighed } from '../types' */
/** @import { Profile } from './profile' */
const { functionKey } = require('../../../analysis/totals');
const { describeFrame, parseFrame } = require('../../../format/frames');
const { ALL } = require('./reserved');
const { ROOT } = require('./prefix-tree');

/** Next and previous pass over branches narrower than this share of all that matched. */
const SMALLEST_HIT = 1e-4;

/**
 * A frame has the line where its function begins, and a verdict the one that was hot or waited.
 * @param {Report} report @param {RegExp} pattern
 */
function framesWithLine({ frames, records, frameByText }, pattern) {
  const places = records.flatMap(({ leaves, header }) => [
    ...leaves.lines.map(([text, line]) => ({ ...parseFrame(text), line })),
    ...(header.awaits ?? []).flatMap(({ site }) => (site ? parseFrame(site) : [])),
  ]);
  const wanted = new Set(
    places
      .filter((place) => pattern.test(describeFrame(place)))
      .map((place) => frameByText.get(functionKey(place, ''))),
  );
  return [...frames.keys()].filter((frame) => wanted.has(frames[frame].comparedAs));
}

/**
 * Ignores case. Throws a SyntaxError for a bad regular expression.
 * @param {Report} report
 * @param {Profile} profile
 * @param {string} query
 * @param {boolean} isRegex
 * @returns {Matches}
 */
function search(report, profile, query, isRegex) {
  const { frames, parents, nodeFrames } = report;
  const pattern = new RegExp(isRegex ? query : query.replace(/\W/g, '\\$&'), 'i');
  const matching = Uint8Array.from(frames, ({ text }) => Number(pattern.test(text)));
  for (const frame of /:\d/.test(query) ? framesWithLine(report, pattern) : [])
    matching[frame] = matching[frames[frame].comparedAs] = 1;
  matching[ALL] = 0;

  const { tree } = profile;
  const above = new Uint8Array(tree.parents.length);
  const below = new Uint8Array(tree.parents.length);
  for (let node = 1; node < above.length; node++) {
    below[node] = matching[tree.frames[node]];
    above[node] = below[node] | above[tree.parents[node]];
  }
  for (let node = below.length - 1; node > ROOT; node--) below[tree.parents[node]] |= below[node];

  // Only some views have the records' labels as frames, and all of them must give one share.
  const labelled = new Uint8Array(parents.length);
  for (let node = 1; node < parents.length; node++) {
    const frame = nodeFrames[node];
    labelled[node] =
      labelled[parents[node]] | (frames[frame].role === 'label' ? matching[frame] : 0);
  }
  /** @param {Weighed[]} sources */
  function weigh(sources) {
    let sum = 0;
    for (const { nodes, weights } of sources) {
      for (const [i, node] of nodes.entries()) {
        const shown = profile.destination[node];
        if (shown >= 0 && (above[shown] || labelled[node])) sum += weights[i];
      }
    }
    return sum;
  }
  const { here, there } = profile.sources;
  return { frames: matching, above, below, weight: weigh(here), baseWeight: weigh(there) };
}

/**
 * The outermost matching branches: widest first, or in time order.
 * @param {Profile} profile
 * @param {Branch} root
 * @param {Matches} matches
 */
function findHits(profile, root, matches) {
  const matched = { ...root, total: matches.weight, baseTotal: matches.baseWeight };
  const narrowest = profile.width(matched) * SMALLEST_HIT;
  const hits = [];
  const pending = [root];
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    if (profile.width(branch) < narrowest) continue;
    if (matches.frames[branch.frame]) hits.push(branch);
    else if (branch.reaches(matches)) for (const child of branch.children()) pending.push(child);
  }
  return hits.sort((a, b) => (a.at ?? 0) - (b.at ?? 0) || profile.width(b) - profile.width(a));
}

/**
 * The position after or before `index` among `count`, going round. -1 is no position.
 * @param {number} index
 * @param {number} direction 1 or -1
 * @param {number} count
 */
function cycle(index, direction, count) {
  if (count === 0) return -1;
  if (index < 0) return direction > 0 ? 0 : count - 1;
  return (index + direction + count) % count;
}

module.exports = { search, findHits, cycle };
