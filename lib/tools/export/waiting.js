/**
 * Whether a stack is a request's wait, and not the thread's idle time.
 * @param {import('../reader/tree').StackTree} tree
 * @param {number} node
 */
function isWaiting({ parent, frame, frames }, node) {
  let second = node;
  while (parent[parent[second]] !== 0) second = parent[second];
  return frames[frame[second]] === '[waiting]';
}

module.exports = { isWaiting };
