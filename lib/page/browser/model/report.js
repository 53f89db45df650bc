/** @import { Frame, Incident, Log, Packed, PackedLog, PackedRecord, Report, Role } from '../types' */
const { asOwned, parseFrame } = require('../../../format/frames');
const { isMoment, labelOrTrigger, timeOf } = require('../../../analysis/label');
const { functionKey } = require('../../../analysis/totals');
const { formatTime } = require('../format');
const { ROOT } = require('./prefix-tree');
const { RESERVED_FRAMES } = require('./reserved');

/**
 * The page's frames, and after them one for each function as comparisons know it.
 * @param {string[]} texts @param {string[]} [own]
 */
function unpackFrames(texts, own) {
  /** @type {Frame[]} */
  const frames = [];
  const frameByText = new Map(texts.map((text, id) => [text, id]));
  /** @type {Frame[]} */
  const added = [];
  for (const [id, text] of texts.entries()) {
    if (id < RESERVED_FRAMES.length) {
      frames.push({ ...RESERVED_FRAMES[id], comparedAs: id });
      continue;
    }
    const parsed = asOwned(parseFrame(text), own);
    const { name, file, kind } = parsed;
    const key = functionKey(parsed, text);
    const comparedAs = frameByText.get(key) ?? texts.length + added.length;
    if (!frameByText.has(key)) added.push({ text: key, name, place: file, kind, comparedAs });
    frameByText.set(key, comparedAs);
    frames.push({ text, name, place: file && text.slice(name.length + 2, -1), kind, comparedAs });
  }
  return { frames: frames.concat(added), frameByText };
}

/**
 * @param {string} text A bracketed frame.
 * @returns {Role | undefined}
 */
function stateOfRequest(text) {
  if (text === '[own]') return 'running';
  if (text === '[waiting]') return 'waiting';
  return text === '[no request]' || text.startsWith('[other ') ? 'blocked' : undefined;
}

/**
 * Tells bracketed frames apart by where they stand.
 * @param {Frame[]} frames
 * @param {number[]} parents
 * @param {Packed} packed
 */
function assignRoles(frames, parents, { nodeFrames, records, baseline }) {
  const labelled = records.length > 0 || Boolean(baseline?.records.length);
  const waiting = new Uint8Array(parents.length);
  for (let node = 1; node < parents.length; node++) {
    const frame = frames[nodeFrames[node]];
    waiting[node] = waiting[parents[node]];
    if (frame.kind !== 'label') continue;
    if (waiting[node]) frame.role = 'awaited';
    else if (parents[node] === ROOT && labelled) frame.role ??= 'label';
    else frame.role = stateOfRequest(frame.text);
    if (frame.role === 'waiting') waiting[node] = 1;
  }
}

/** A verdict's times of day are in UTC, and not after its record. @param {string} text @param {number} at */
const onPagesClock = (text, at) =>
  text.replace(/(?<= (?:at|since) )(\d\d:\d\d:\d\d)(?: UTC)?/g, (_, time) => {
    const then = Date.parse(`${new Date(at).toJSON().slice(0, 11)}${time}Z`);
    return formatTime(then > at ? then - 86_400_000 : then, 'second');
  });

/**
 * @param {PackedRecord} record
 * @returns {Incident}
 */
function incidentOf(record) {
  const { header, parts = [record] } = record;
  if (isMoment(header)) {
    const verdict = onPagesClock(record.verdict, timeOf(header));
    const own = { ...record, verdict };
    return { ...own, parts: [own], at: timeOf(header), ms: 0, label: labelOrTrigger(header) };
  }
  const { start, ms, turnMs = ms } = parts[parts.length - 1].header;
  const length =
    header.trigger === 'hang' ? Math.max(turnMs, header.ms) : header.ms + (header.afterMs ?? 0);
  const at = Date.parse(start) + ms - length;
  return { ...record, parts, at, ms: length, label: labelOrTrigger(header) };
}

/**
 * @param {PackedLog} log
 * @returns {Log}
 */
function unpackLog(log) {
  return { ...log, records: log.records.map(incidentOf).sort((a, b) => a.at - b.at) };
}

/**
 * @param {Packed} packed
 * @returns {Report}
 */
function unpack(packed) {
  const { records } = unpackLog(packed);
  const { frames, frameByText } = unpackFrames(packed.frames, packed.own);
  const parents = packed.parentGaps.map((gap, node) => node - gap);
  assignRoles(frames, parents, packed);
  const [first, last] = [records[0], records.at(-1)].map((record) =>
    new Date(record?.at ?? 0).toDateString(),
  );
  return {
    ...packed,
    records,
    baseline: packed.baseline && unpackLog(packed.baseline),
    frames,
    texts: frames.map(({ text }) => text),
    frameByText,
    parents,
    dated: first !== last,
  };
}

module.exports = { unpack };
