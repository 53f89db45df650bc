/** A record's times are whole milliseconds, so calls made in turn can seem to overlap by this much. */
const ROUNDING_MS = 1;

/**
 * Shares lanes out among calls, so that only those that overlap need another. The longest choose
 * first, which puts the slow call in the first lane.
 * @template {{ at: number, ms: number }} Call
 * @param {Call[]} calls
 * @returns {Call[][]}
 */
function intoLanes(calls) {
  /** @type {Call[][]} */
  const lanes = [];
  for (const call of calls.toSorted((a, b) => b.ms - a.ms)) {
    /** @param {Call} other */
    const isApart = ({ at, ms }) =>
      Math.min(at + ms, call.at + call.ms) - Math.max(at, call.at) <= ROUNDING_MS;
    const free = lanes.find((lane) => lane.every(isApart));
    if (free) free.push(call);
    else lanes.push([call]);
  }
  return lanes;
}

module.exports = { intoLanes };
