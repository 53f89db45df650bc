/** @typedef {import('../reader/model').Entry} Entry */

/** In milliseconds since 1970, or 0 if it is not known. @param {Entry} entry */
function startOf({ header }) {
  return header ? Date.parse(header.start) : 0;
}

/** Earliest first, and the longer of two that start together. @param {Entry[]} entries */
function inTimeOrder(entries) {
  return entries
    .map((entry) => ({ entry, start: startOf(entry), ms: entry.header?.ms ?? 0 }))
    .sort((a, b) => a.start - b.start || b.ms - a.ms)
    .map(({ entry }) => entry);
}

module.exports = { startOf, inTimeOrder };
