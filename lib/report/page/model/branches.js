/** @import { Branch } from '../types' */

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
 * How the URL names a branch.
 * @param {Branch} branch
 */
function pathTo(branch) {
  return lineage(branch)
    .slice(1)
    .map(({ key }) => key);
}

/**
 * Follows a path as far as it exists.
 * @param {Branch} root
 * @param {number[]} path
 */
function follow(root, path) {
  let branch = root;
  for (const key of path) {
    const child = branch.children().find((each) => each.key === key);
    if (!child) break;
    branch = child;
  }
  return branch;
}

module.exports = { lineage, pathTo, follow };
