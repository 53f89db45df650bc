/** @import { Cause, Incident, Report, Selection, State } from '../types' */

/**
 * What the list's filter looks through, folded triggers included.
 * @param {Incident} record
 */
function searchableText({ header, label, cause, verdict }) {
  const { id, trigger, host, http, tags = {}, also = [] } = header;
  const requests = [http, ...also].flatMap((each) => [each?.traceId, each?.requestId]);
  const tagPairs = Object.entries(tags).map(([key, value]) => `${key}=${value}`);
  const folded = also.flatMap((entry) => [entry.label, entry.trigger]);
  return [label, cause, verdict, id, trigger, host, http?.status, requests, tagPairs, folded]
    .flat()
    .join('\n')
    .toLowerCase();
}

/**
 * @param {Report} report
 * @param {State} state
 * @returns {Selection}
 */
function select({ records, plain }, { filter, range, label, record: id }) {
  const [from = -Infinity, to = Infinity] = range;
  const wanted = filter.trim().toLowerCase();
  const filtered = records.filter(
    (record) =>
      record.at <= to &&
      record.at + record.header.ms >= from &&
      (!wanted || searchableText(record).includes(wanted)),
  );
  const listed = label ? filtered.filter((record) => record.label === label) : filtered;
  const chosen = id ? records.filter((record) => record.header.id === id).slice(0, 1) : listed;
  const stacks = wanted || range.length || label || id ? chosen : [...chosen, ...plain];
  const alone = stacks.length === 1;
  const timed = alone && stacks[0].timeline.length > 0 ? stacks[0] : undefined;
  return { filtered, listed, chosen, stacks, timed, single: alone ? chosen[0] : undefined };
}

/**
 * The count, the median and worst durations, and the causes by the time that they cost.
 * @param {Incident[]} records At least one.
 */
function summarize(records) {
  const durations = Float64Array.from(records, (record) => record.header.ms).sort();
  /** @type {Map<Cause, number>} */
  const byCause = new Map();
  for (const { cause, header } of records)
    byCause.set(cause, (byCause.get(cause) ?? 0) + header.ms);
  return {
    count: records.length,
    median: (durations[(records.length - 1) >> 1] + durations[records.length >> 1]) / 2,
    worst: durations[records.length - 1],
    sum: durations.reduce((a, b) => a + b),
    causes: [...byCause].sort((a, b) => b[1] - a[1]).map(([cause]) => cause),
  };
}

/** @param {Incident[]} records */
function groupByLabel(records) {
  /** @type {Map<string, Incident[]>} */
  const groups = new Map();
  for (const record of records) {
    const group = groups.get(record.label);
    if (group) group.push(record);
    else groups.set(record.label, [record]);
  }
  return [...groups].map(([label, group]) => ({ label, ...summarize(group) }));
}

module.exports = { select, summarize, groupByLabel };
