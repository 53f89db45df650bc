// Puts a record's stacks in time order.

/** In a timeline, the index of time whose stack was filtered out. */
const HIDDEN = -1;

/**
 * A timeline whose slices add up to each stack's weight exactly. A coarsened timeline gives some
 * stacks too much and leaves others out: here the surplus goes to those that are short, in place.
 * @param {{ weights: ArrayLike<number>, timeline: ArrayLike<number> }} entry
 * @returns {number[]} Pairs of (index of a stack or HIDDEN, ms).
 */
function exactTimeline({ weights, timeline }) {
  const unplaced = Array.from(weights);
  const kept = [];
  for (let at = 0; at < timeline.length; at += 2) {
    const index = timeline[at];
    const ms = index === HIDDEN ? 0 : Math.min(timeline[at + 1], unplaced[index]);
    if (ms > 0) unplaced[index] -= ms;
    kept.push(ms);
  }

  /** @type {number[]} */
  const exact = [];
  /** @param {number} index @param {number} ms */
  const add = (index, ms) => {
    if (ms < 1e-6) return;
    if (exact.at(-2) === index) exact[exact.length - 1] += ms;
    else exact.push(index, ms);
  };
  let short = 0;
  /** Spends `room` on stacks that are short, and returns what is left. @param {number} room */
  const fill = (room) => {
    while (room > 0 && short < unplaced.length) {
      const ms = Math.min(room, unplaced[short]);
      add(short, ms);
      room -= ms;
      unplaced[short] -= ms;
      if (unplaced[short] <= 0) short++;
    }
    return room;
  };
  kept.forEach((ms, slice) => {
    add(timeline[2 * slice], ms);
    add(HIDDEN, fill(timeline[2 * slice + 1] - ms));
  });
  fill(Number.POSITIVE_INFINITY);
  return exact;
}

module.exports = { HIDDEN, exactTimeline };
