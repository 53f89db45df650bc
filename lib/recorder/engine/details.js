// The header's keys that JavaScript supplies, kept short enough for a line of the log.

const { cut } = require('../arguments');
const { addon } = require('./binary');

/** @import { Header, Tags } from '../../index' */

// With the label and the rest of the header, these stay below 64 KiB.
const MAX_TAGS_BYTES = 40_000;
const MAX_ALSO_BYTES = 8000;
const MAX_DETAILS_BYTES = 56_000;

/** In bytes, as a `#` line spells it. @param {unknown} value */
const sizeOf = (value) => addon.spelledSize(JSON.stringify(value));

/** Only tags that are nearly all escapes can be too long. @param {Tags} tags */
function fitTags(tags) {
  if (sizeOf(tags) <= MAX_TAGS_BYTES) return tags;
  const shorter = Object.entries(tags).map(([key, value]) => [
    cut(key, 100),
    typeof value === 'string' ? cut(value, 100) : value,
  ]);
  return Object.fromEntries(shorter);
}

/** @param {NonNullable<Header['also']>} also */
function fitAlso(also) {
  let count = also.length;
  while (sizeOf(also.slice(0, count)) > MAX_ALSO_BYTES) count--;
  return also.slice(0, count);
}

/**
 * @typedef {Pick<Header, 'label' | 'tags' | 'also' | 'suppressed' | 'route' | 'load' | 'startup'
 *   | 'coarse' | 'turnMs' | 'error' | 'holders' | 'afterMs' | 'open'> & { folded?: Lister }} Details
 * @typedef {(room: number, sizeOf: (value: unknown) => number) => (import('../../index').Folded & { continued?: true })[]} Lister
 *   Gives the list, in about `room` bytes.
 */

/**
 * A JSON object, and how many slow requests its `folded` counts.
 * @param {Details} details @param {object} place The keys that every header has.
 * @param {number} maxRecordBytes
 */
function detailsOf({ label, tags, also, suppressed, folded, ...more }, place, maxRecordBytes) {
  const keys = {
    label,
    tags: tags && fitTags(tags),
    also: also?.length ? fitAlso(also) : undefined,
    suppressed: suppressed || undefined,
    ...more,
    ...place,
  };
  const list = folded?.(Math.min(MAX_DETAILS_BYTES, maxRecordBytes / 2) - sizeOf(keys), sizeOf);
  const first = list?.filter((entry) => !entry.continued);
  const rest = list?.flatMap(({ continued, ...entry }) => (continued ? entry : []));
  const json = JSON.stringify({
    ...keys,
    folded: first,
    continued: rest?.length ? rest : undefined,
  });
  return { json, requests: first?.reduce((sum, entry) => sum + entry.requests, 0) ?? 0 };
}

module.exports = { detailsOf };
