// A log as the product's reader sees it, in the shape of record objects.

const assert = require('node:assert/strict');
const { readEntries } = require('../../lib/tools/reader');

async function readBack(file) {
  const records = [];
  await readEntries(
    [file],
    { onWarning: assert.fail },
    ({ header, tree, nodes, weights, timeline, lines, tiers }) => {
      records.push({
        ...header,
        stacks: nodes.map((node, i) => ({ frames: tree.path(node), ms: weights[i] })),
        timeline,
        ...(lines && { lines }),
        ...(tiers && { tiers }),
      });
    },
  );
  return records;
}

module.exports = { readBack };
