/** @import { Branch } from '../types' */
/** @import { Profile } from './profile' */
const { lineage } = require('./branches');

/**
 * @typedef {object} Box
 * @property {number} x
 * @property {number} width
 * @property {Branch} branch
 * @property {Branch[]} [merged] Neighbours too narrow to draw apart, of which `branch` is the first.
 */

const NARROWEST_PX = 2;

/**
 * Places the zoomed branch, its ancestors and all that can be seen beneath it.
 * @param {Profile} profile
 * @param {Branch} zoomed
 * @param {number} width In pixels.
 * @returns {Box[][]} A row for each depth, left to right.
 */
function layOut(profile, zoomed, width) {
  const scale = width / profile.width(zoomed);
  /** @type {Box[][]} */
  const rows = lineage(zoomed).map((branch) => [{ x: 0, width, branch }]);
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (const box of rows[rows.length - 1]) if (!box.merged) placeChildren(box, row);
    if (row.length === 0) return rows;
    rows.push(row);
  }

  /**
   * @param {Box} parent
   * @param {Box[]} row
   */
  function placeChildren(parent, row) {
    let x = parent.x;
    /** @type {Box | undefined} */
    let last;
    for (const branch of parent.branch.children()) {
      if (branch.at !== undefined) x = ((branch.at - (zoomed.at ?? 0)) / zoomed.total) * width;
      const size = profile.width(branch) * scale;
      const narrow = size < NARROWEST_PX;
      if (narrow && last?.merged && x - last.x - last.width < 0.01) {
        last.merged.push(branch);
        last.width += size;
      } else {
        last = { x, width: size, branch, merged: narrow ? [branch] : undefined };
        row.push(last);
      }
      x += size;
    }
  }
}

module.exports = { layOut };
