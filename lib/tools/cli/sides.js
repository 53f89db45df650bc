// Reads the two sides of a comparison: two files, or two sets of records that a tag tells apart.

const { Side } = require('../../analysis/compare');
const { Delays } = require('../../analysis/delays');
const { NoMatchError } = require('../reader/errors');
const { leavesGaps, recordFilter, tagMatcher } = require('../reader/filters');
const { readOptions, readProfile } = require('./input');

/** @import { Entry } from '../reader/model' */
/** @import { Flags } from './input' */

/** @param {string} tag */
const keyOf = (tag) => tag.split('=')[0];

/**
 * The filters for a baseline. It is from another time and has other ids, and `--baseline-tag`
 * takes the place of a `--tag` with the same key.
 * @param {Flags} flags
 * @returns {Flags}
 */
function baselineFilters(flags) {
  const keys = (flags.baselineTag ?? []).map(keyOf);
  const shared = /** @type {string[]} */ (flags.tag ?? []).filter(
    (tag) => !keys.includes(keyOf(tag)),
  );
  const tag = shared.length > 0 ? shared : undefined;
  return { ...flags, tag, id: undefined, since: undefined, until: undefined };
}

/**
 * readProfile(), with each function's weight the time that it ran.
 * @param {string[]} files @param {Flags} flags @param {(entry: Entry, ran: number[]) => void} onEntry
 */
async function readRan(files, flags, onEntry) {
  const delays = new Delays(onEntry);
  const profile = await readProfile(files, flags, (entry, counted) =>
    delays.add(entry, counted, entry.tree),
  );
  delays.finish();
  return profile;
}

/** @param {string[]} files @param {Flags} given */
async function readSides(files, given) {
  /** @type {Flags} */
  const flags = { ...given, counting: true };
  const { baseline, baselineTag } = flags;
  const wider = baselineFilters(flags);
  const before = new Side({ gaps: leavesGaps(wider) });
  const after = new Side({ gaps: leavesGaps(flags) });
  const isTagged = tagMatcher(baselineTag ?? []);

  if (baseline !== undefined) {
    const { tree, unit } = await readRan(files, flags, (entry, weights) =>
      after.add({ ...entry, weights }),
    );
    const tag = baselineTag ? [...(wider.tag ?? []), ...baselineTag] : wider.tag;
    const read = readRan([baseline], { ...wider, tag }, (entry, weights) =>
      before.add({ ...entry, weights }),
    );
    const earlier = await read.catch((error) => {
      if (error instanceof NoMatchError) error.message += ` in ${baseline}`;
      throw error;
    });
    return {
      before: { side: before, tree: earlier.tree, unit: earlier.unit },
      after: { side: after, tree, unit },
    };
  }

  // One pass, as the log may be standard input.
  const isChosen = recordFilter(readOptions(flags));
  /** @param {Entry} entry @param {number[]} weights */
  const sort = ({ header, nodes }, weights) => {
    if (header && isTagged(header)) before.add({ header, nodes, weights });
    else if (header && isChosen(header)) after.add({ header, nodes, weights });
  };
  const { tree, unit } = await readRan(files, wider, sort);
  const tags = baselineTag.join(', ');
  if (before.records === 0) throw new NoMatchError(`no record has the baseline's tag ${tags}`);
  if (after.records === 0) throw new NoMatchError(`no record is left to compare with ${tags}`);
  return { before: { side: before, tree, unit }, after: { side: after, tree, unit } };
}

module.exports = { baselineFilters, readSides };
