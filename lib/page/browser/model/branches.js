/** @import { Branch, State } from '../types' */
/** @import { Profile } from './profile' */

/**
 * The branches from the root to this one, both included.
 * @param {Branch} branch
 */
function lineage(branch) {
  const branches = [branch];
  for (let above = branch.parent; above; above = above.parent) branches.push(above);
  return branches.reverse();
}

/**
 * The change of state that zooms to a branch: its stretch of time, or else the frames that lead to it.
 * @param {Branch} branch
 * @returns {Partial<State>}
 */
function zoomTo(branch) {
  const { at, total, parent } = branch;
  if (at !== undefined) return { span: parent ? [at, at + total] : [] };
  return {
    zoom: lineage(branch)
      .slice(1)
      .map(({ frame }) => frame),
  };
}

/**
 * Follows a zoom's frames as far as they exist. Since it was made, some of them may have been hidden,
 * and others may have come back between them.
 * @param {Profile} profile
 * @param {Branch} root
 * @param {number[]} path
 */
function follow(profile, root, path) {
  const present = new Set(path.length > 0 ? profile.tree.frames : []);
  let branch = root;
  for (const frame of path.map((each) => profile.shownAs[each])) {
    if (!present.has(frame)) continue;
    const next = nearest(profile, branch, frame);
    if (!next) break;
    branch = next;
  }
  return branch;
}

/**
 * The widest of the least deep branches beneath `top` that have a frame.
 * @param {Profile} profile
 * @param {Branch} top
 * @param {number} frame
 */
function nearest(profile, top, frame) {
  for (let level = top.children(); level.length > 0; ) {
    const found = level.filter((each) => each.frame === frame);
    if (found.length > 0)
      return found.reduce((a, b) => (profile.width(b) > profile.width(a) ? b : a));
    level = level.flatMap((each) => each.children());
  }
  return undefined;
}

/**
 * In time order, the outermost of the shortest calls that last through a whole stretch.
 * @param {Branch} root
 * @param {number[]} span
 */
function enclosing(root, [from, to]) {
  let found = root;
  /** @type {Branch | undefined} */
  let branch = root;
  while (branch) {
    if (branch.total < found.total) found = branch;
    branch = branch.children().find(({ at = 0, total }) => at <= from && at + total >= to);
  }
  return found;
}

module.exports = { lineage, zoomTo, follow, enclosing };
