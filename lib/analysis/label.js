/**
 * A record's label. A stall has none, and goes by the longest request that was folded into it.
 * @param {import('../index').Header} header
 */
function labelOf({ label, also }) {
  return label ?? also?.find((event) => event.label !== undefined)?.label;
}

module.exports = { labelOf };
