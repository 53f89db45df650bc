// A log of each released format version, as the recorder wrote it, in both spellings.
// Every later release must read these whole, so they never change.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { parseLog } = require('../support/log');
const { readBack } = require('../support/read-back');

test('a version 1 log opens whole', async () => {
  const file = require.resolve('./logs/version-1.txt');
  const records = await readBack(file);
  assert.deepEqual(records, parseLog(fs.readFileSync(file)));
  assert.deepEqual([...new Set(records.map(({ trigger }) => trigger))].sort(), [
    'hang',
    'manual',
    'slow',
    'stall',
  ]);
});
