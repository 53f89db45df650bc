/** @import { Packed, Report } from '../types' */

/**
 * @param {Packed} packed
 * @returns {Report}
 */
function unpack(packed) {
  const records = packed.records.map((record) => ({
    ...record,
    at: Date.parse(record.header.start),
    label: record.header.label ?? record.header.trigger,
  }));
  return {
    ...packed,
    parents: packed.parentGaps.map((gap, node) => node - gap),
    records: records.sort((a, b) => a.at - b.at),
  };
}

module.exports = { unpack };
