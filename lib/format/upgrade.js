// Headers from before `folded` have only `also` and `suppressed`. This says the same in today's terms.

/** @import { Folded, Header } from '../index' */

/**
 * `overlap`: the header does not say why they were folded, and they may only have been slow at the same time.
 * `estimated`: it gives neither their label nor their lengths.
 * @typedef {Omit<Folded, 'relation'> & { relation: Folded['relation'] | 'overlap', estimated?: true }} Counted
 */

/** The label of requests of which a header gives only the number. */
const UNKNOWN_LABEL = '(not recorded)';

/** The most entries that `also` holds. */
const FULL_ALSO = 20;

/**
 * The triggers that `suppressed` counts and `also` does not list. A list with room to spare holds
 * all that were folded, so the rest were rate-limited, and could be anyone's. A full list has
 * every label once before any has a second place, so a list of one label speaks for the rest.
 * @param {Header} header
 * @returns {Counted[]}
 */
function unlisted({ also = [], suppressed = 0, label: own }) {
  const requests = suppressed - also.length;
  if (requests <= 0) return [];
  const listed = also.filter(({ trigger }) => trigger === 'slow');
  const label = own ?? listed[0]?.label ?? UNKNOWN_LABEL;
  if (also.length < FULL_ALSO || listed.length === 0) {
    return [{ label: UNKNOWN_LABEL, requests, ms: 0, relation: 'limit', estimated: true }];
  }
  const alike = listed.every((event) => event.label === label);
  const ms = requests * listed.reduce((least, event) => Math.min(least, event.ms), Infinity);
  return [
    { label: alike ? label : UNKNOWN_LABEL, requests, ms, relation: 'overlap', estimated: true },
  ];
}

/** The other slow requests that a header of any release counts. @param {Header} header @returns {Counted[]} */
function foldedOf(header) {
  if (header.folded && !header.continued) return header.folded;
  if (header.folded)
    return header.folded.concat((header.continued ?? []).map((rest) => ({ ...rest, requests: 0 })));
  /** @type {Counted[]} */
  const listed = (header.also ?? [])
    .filter(({ trigger }) => trigger === 'slow')
    .map(({ label = 'slow', ms }) => ({ label, requests: 1, ms, relation: 'overlap' }));
  return listed.concat(unlisted(header));
}

module.exports = { UNKNOWN_LABEL, foldedOf };
