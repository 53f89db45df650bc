// A hang or a stuck request is logged in parts while it lasts. This joins them into the one incident that they were.

/** @import { Header } from '../index' */

/**
 * @typedef {{ tree: import('./culprit').Tree, nodes: number[], weights: number[] } & Pick<import('../index').ProfileRecord, 'lines' | 'tiers'>} Stacks
 * @typedef {Stacks & { header: Header, timeline: number[], unfiltered?: Stacks }} RecordEntry
 */

const { splitId } = require('../format/ids');
const { labelOf } = require('./label');
const { HIDDEN, exactTimeline } = require('./timeline');

/** A turn begins a little before the request that it serves, and ends a little after. */
const SLACK_MS = 50;

/** @param {Header} header */
const runOf = ({ id }) => splitId(id).run;

/** What the records of one turn share. @param {Header} header */
const turnOf = (header) => `${runOf(header)} ${header.turn}`;

/** Whether a record is one of the several that a hang's turn leaves. @param {Header} header */
const isOfHang = ({ trigger, ms, turnMs = 0 }) => trigger === 'hang' || turnMs > ms + 1;

/**
 * Groups the records of each turn and of each stuck request, in time order. Any other record is a group of one.
 * @param {RecordEntry[]} records
 * @returns {RecordEntry[][]}
 */
function groupByTurn(records) {
  /** @type {Map<string | RecordEntry, RecordEntry[]>} */
  const groups = new Map();
  /** The first parts of stuck requests, by run and label. @type {Map<string, RecordEntry[]>} */
  const stuck = new Map();
  for (const record of records) {
    const { turn, turnMs, trigger, label, since, afterMs, open, http } = record.header;
    const series = `${runOf(record.header)} ${label}`;
    const isFirst = trigger === 'slow' && !afterMs && (open || http?.open);
    if (isFirst) stuck.set(series, [...(stuck.get(series) ?? []), record]);
    const first =
      afterMs &&
      stuck.get(series)?.find(({ header }) => Math.abs(header.since - (since - afterMs)) <= 2);
    const key =
      first || (turn === undefined || turnMs === undefined ? record : turnOf(record.header));
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(record);
  }
  return [...groups.values()].map((parts) =>
    parts.sort(
      (a, b) =>
        (a.header.afterMs ?? 0) - (b.header.afterMs ?? 0) ||
        (a.header.turnMs ?? 0) - (b.header.turnMs ?? 0),
    ),
  );
}

/**
 * @template {{ label: string, ms: number }} Item
 * @param {Item[]} items
 */
function sumByLabel(items) {
  const sums = new Map();
  for (const { label, ms } of items) sums.set(label, (sums.get(label) ?? 0) + ms);
  return [...sums].map(([label, ms]) => ({ label, ms })).sort((a, b) => b.ms - a.ms);
}

/** A wait that went on through several parts is one, which came out as the last says. @param {Header[]} parts */
function joinAwaits(parts) {
  /** @type {Map<string, import('../index').Await>} */
  const sums = new Map();
  for (const wait of parts.flatMap(({ awaits = [] }) => awaits)) {
    const key = `${wait.what} ${wait.site}`;
    const { ms = 0, count = 0, pending = false } = sums.get(key) ?? {};
    sums.set(key, { ...wait, ms: ms + wait.ms, count: count + wait.count - Number(pending) });
  }
  return [...sums.values()].sort((a, b) => b.ms - a.ms);
}

/**
 * The header that one record of the whole turn would have had. The last part knows the most.
 * @param {Header[]} parts
 * @returns {Header}
 */
function joinHeaders(parts) {
  const last = parts[parts.length - 1];
  const { start, since } = parts.find(({ ms }) => ms > 0) ?? last;
  /** @param {(part: Header) => number | undefined} pick */
  const sum = (pick) => parts.reduce((total, part) => total + (pick(part) ?? 0), 0);
  const spent = { ...last.spent };
  for (const key of /** @type {(keyof typeof spent)[]} */ (Object.keys(spent))) {
    spent[key] = sum((part) => part.spent?.[key]);
  }
  /** @type {Header} */
  const header = {
    ...last,
    trigger: last.afterMs ? 'slow' : 'hang',
    afterMs: undefined,
    start,
    since,
    ms: sum(({ ms }) => ms),
    spent,
  };
  if (last.awaits) header.awaits = joinAwaits(parts);
  if (parts.some(({ blame }) => blame)) {
    const others = sumByLabel(parts.flatMap(({ blame }) => blame?.others ?? []));
    header.blame = { own: sum(({ blame }) => blame?.own), others };
  }
  for (const key of /** @type {const} */ (['also', 'folded', 'continued', 'deopts'])) {
    const items = parts.flatMap((part) => /** @type {unknown[]} */ (part[key] ?? []));
    if (items.length > 0) Object.assign(header, { [key]: items });
  }
  // Each part counts these from its own start, and a blocked thread waits for none of them.
  header.waits = undefined;
  return header;
}

/**
 * @param {RecordEntry[]} parts Of one turn, in time order.
 * @returns {RecordEntry}
 */
function joinParts(parts) {
  if (parts.length === 1) return parts[0];
  /** @type {number[]} */
  const timeline = [];
  let earlier = 0;
  for (const part of parts) {
    for (const [at, value] of exactTimeline(part).entries()) {
      timeline.push(at % 2 === 1 || value === HIDDEN ? value : value + earlier);
    }
    earlier += part.nodes.length;
  }
  /** @param {Stacks[]} stacks @returns {Stacks} */
  function concatenate(stacks) {
    /** @type {Required<Stacks>} */
    const all = { tree: stacks[0].tree, nodes: [], weights: [], lines: [], tiers: [] };
    for (const { nodes, weights, lines = [], tiers = [] } of stacks) {
      for (const [stack, line, ms] of lines) all.lines.push([stack + all.nodes.length, line, ms]);
      for (const [stack, tier, ms] of tiers) all.tiers.push([stack + all.nodes.length, tier, ms]);
      all.nodes = all.nodes.concat(nodes);
      all.weights = all.weights.concat(weights);
    }
    return all;
  }
  return {
    ...parts[0],
    ...concatenate(parts),
    header: joinHeaders(parts.map(({ header }) => header)),
    timeline,
    unfiltered: concatenate(parts.map((part) => part.unfiltered ?? part)),
  };
}

/**
 * Whether a slow request's record tells the whole of a hang. The hang's last part is then folded into
 * it, so the parts alone would make the hang look shorter than it was.
 * @param {Header} request Of the same run.
 * @param {Joined} hang
 */
function tellsAllOf(request, { record, parts }) {
  const { since, ms, turnMs = ms } = parts[parts.length - 1].header;
  const end = since + ms;
  const slack = SLACK_MS + turnMs / 20;
  const covers = request.since <= end - turnMs + slack && request.since + request.ms >= end - slack;
  if (!covers) return false;
  const holder = labelOf(record.header);
  if (holder !== undefined) return holder === request.label;
  // A hang is logged each time that it doubles, so a longer request did more than hang.
  const hasTheRest = request.also?.some(({ trigger }) => trigger === 'stall');
  return Boolean(hasTheRest) && request.ms <= 2 * turnMs + slack;
}

/**
 * @typedef {object} Joined
 * @property {RecordEntry} record A record of the log, or what a hang's parts add up to.
 * @property {RecordEntry[]} parts The log's records that it stands for.
 * @property {true} [hang] `record` is a request's, which tells the whole of a hang.
 */

/**
 * @param {RecordEntry[]} records
 * @returns {Joined[]}
 */
function joinHangs(records) {
  /** @type {Joined[]} */
  const all = groupByTurn(records).map((parts) => ({ record: joinParts(parts), parts }));
  const hangs = all.filter(({ record }) => record.header.trigger === 'hang');
  /** The slow requests of each run that had a hang. @type {Map<string, Joined[]>} */
  const requests = new Map(hangs.map(({ record }) => [runOf(record.header), []]));
  for (const joined of all) {
    const { header } = joined.record;
    if (header.trigger === 'slow') requests.get(runOf(header))?.push(joined);
  }

  const told = new Set();
  for (const hang of hangs) {
    const request = requests
      .get(runOf(hang.record.header))
      ?.find((each) => !each.hang && tellsAllOf(each.record.header, hang));
    if (!request) continue;
    request.hang = true;
    request.parts = [...hang.parts, ...request.parts];
    told.add(hang);
  }
  return all.filter((joined) => !told.has(joined));
}

module.exports = { isOfHang, joinHangs, turnOf };
