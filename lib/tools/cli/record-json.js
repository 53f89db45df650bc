// One record as the line that `list --json` and `tail --json` print.

const { labelOf } = require('../../analysis/label');
const { verdict } = require('../../analysis/verdict');
const { matchesIn } = require('./input');
const { toJson } = require('./terminal');

/** @param {import('../reader/model').RecordEntry} record @param {import('./input').Flags} flags */
function recordAsJson(record, flags) {
  const { header } = record;
  const { cause, text, culprit } = verdict(record);
  const heldBy = header.label === undefined ? labelOf(header) : undefined;
  const matches = flags.id && matchesIn(header, flags);
  return toJson({ ...header, cause, culprit, verdict: text, heldBy, matches });
}

module.exports = { recordAsJson };
