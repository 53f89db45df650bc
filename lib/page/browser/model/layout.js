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
 * Adds rows for as long as the last one has something to show beneath it.
 * @param {Box[][]} rows
 * @param {(parent: Box, row: Box[]) => void} placeChildren
 */
function growRows(rows, placeChildren) {
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (const box of rows[rows.length - 1]) if (!box.merged) placeChildren(box, row);
    if (row.length === 0) return rows;
    rows.push(row);
  }
}

/**
 * Places the zoomed branch, its ancestors and all that can be seen beneath it.
 * @param {Profile} profile
 * @param {Branch} zoomed
 * @param {number} width In pixels.
 * @returns {Box[][]} A row for each depth, left to right.
 */
function layOut(profile, zoomed, width) {
  const scale = width / profile.width(zoomed);
  const rows = lineage(zoomed).map((branch) => [{ x: 0, width, branch }]);
  return growRows(rows, (parent, row) => {
    let { x } = parent;
    /** @type {Box | undefined} */
    let last;
    for (const branch of parent.branch.children()) {
      const size = profile.width(branch) * scale;
      if (last?.merged) {
        last.merged.push(branch);
        last.width += size;
      } else {
        last = { x, width: size, branch, merged: size < NARROWEST_PX ? [branch] : undefined };
        row.push(last);
      }
      x += size;
    }
  });
}

/**
 * Places a stretch of a tree in time order. Each column of pixels shows the stack at its middle,
 * so a busy stretch keeps its look however many calls it holds.
 * @param {Branch} root
 * @param {number[]} span From and to, in ms.
 * @param {number} width In pixels.
 * @returns {Box[][]}
 */
function layOutInTime(root, [from, to], width) {
  /** @param {number} at */
  const xOf = (at) => Math.round(Math.max(0, Math.min(1, (at - from) / (to - from))) * width);
  return growRows([[{ x: 0, width, branch: root }]], (parent, row) => {
    for (const branch of parent.branch.children()) {
      const { at = 0, total } = branch;
      const [x, end] = [xOf(at), xOf(at + total)];
      if (end > x) row.push({ x, width: end - x, branch });
    }
  });
}

module.exports = { layOut, layOutInTime };
