/** @import { Frame, Packed, Report } from '../types' */
const { parseFrame } = require('../../../analysis/frames');
const { labelOf } = require('../../../analysis/label');
const { RESERVED_FRAMES } = require('./reserved');

/**
 * @param {string} text
 * @returns {Frame}
 */
function frameOf(text) {
  const { name, file, kind } = parseFrame(text);
  return { text, name, place: file && text.slice(name.length + 2, -1), kind };
}

/**
 * @param {Packed} packed
 * @returns {Report}
 */
function unpack(packed) {
  const records = packed.records.map((record) => ({
    ...record,
    at: Date.parse(record.header.start),
    label: labelOf(record.header) ?? record.header.trigger,
  }));
  return {
    ...packed,
    frames: packed.frames.map((text, frame) => RESERVED_FRAMES[frame] ?? frameOf(text)),
    parents: packed.parentGaps.map((gap, node) => node - gap),
    records: records.sort((a, b) => a.at - b.at),
  };
}

module.exports = { unpack };
