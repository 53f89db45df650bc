// Checks a record's JSON, so that the code after it can trust the types in index.d.ts.

/** @typedef {(value: any) => boolean} Check */

/** @type {Check} */
const text = (value) => typeof value === 'string';
/** @type {Check} */
const amount = (value) => Number.isFinite(value) && value >= 0;
/** @type {Check} */
const object = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
/** @type {(check: Check) => Check} */
const optional = (check) => (value) => value === undefined || check(value);
/** @type {(check: Check) => Check} */
const list = (check) => (value) => Array.isArray(value) && value.every(check);
/** @type {(check: Check) => Check} */
const values = (check) => (value) => object(value) && Object.values(value).every(check);
/** @type {(checks: Record<string, Check>) => Check} */
const shape = (checks) => {
  const fields = Object.entries(checks);
  return (value) => object(value) && fields.every(([key, check]) => check(value[key]));
};

/** Whatever its type, it can be printed and compared. @type {Check} */
const scalar = (value) => value === null || typeof value !== 'object';
/** @type {(...keys: string[]) => Record<string, Check>} */
const scalars = (...keys) => Object.fromEntries(keys.map((key) => [key, scalar]));

const labelled = { label: text, ms: amount };

/** An entry of `folded[].ids`. @type {Check} */
const lengthAndIds = (entry) =>
  Array.isArray(entry) && amount(entry[0]) && entry.every((id, at) => at === 0 || text(id));

const folded = shape({
  ...labelled,
  requests: amount,
  relation: text,
  like: optional(text),
  ids: optional(list(lengthAndIds)),
});

const group = shape({
  label: text,
  what: optional(text),
  site: optional(text),
  from: optional(text),
  waiting: optional(text),
  count: amount,
  oldestMs: amount,
});

const isHeader = shape({
  windowprof: Number.isInteger,
  id: text,
  start: (value) => text(value) && !Number.isNaN(Date.parse(value)),
  ms: amount,
  trigger: text,
  ...scalars('since', 'pid', 'thread', 'intervalMs', 'turn'),
  turnMs: optional(amount),
  suppressed: optional(amount),
  spent: optional(values(scalar)),
  label: optional(text),
  host: optional(text),
  cwd: optional(text),
  own: optional(list(text)),
  tags: optional(values(scalar)),
  http: optional(
    shape(scalars('method', 'status', 'traceId', 'requestId', 'lagMs', 'grpcStatus', 'bytes')),
  ),
  inFlight: optional(list(shape({ ...labelled, waiting: optional(text) }))),
  also: optional(
    list(
      shape({
        trigger: text,
        label: optional(text),
        ms: amount,
        ...scalars('traceId', 'requestId'),
      }),
    ),
  ),
  blame: optional(shape({ own: scalar, others: list(shape(labelled)) })),
  waits: optional(list(shape({ target: text, at: Number.isFinite, ms: amount }))),
  deopts: optional(list(shape({ frame: text, reason: text, count: amount }))),
  awaits: optional(
    list(shape({ what: optional(text), site: optional(text), count: amount, ms: amount })),
  ),
  stuck: optional(list(group)),
  holders: optional(list(group)),
  afterMs: optional(amount),
  lost: optional(shape({ records: amount, requests: amount })),
  allocations: optional(
    shape({
      sinceMs: amount,
      bytes: amount,
      stacks: list(shape({ frames: list(text), bytes: amount })),
    }),
  ),
  folded: optional(list(folded)),
  continued: optional(list(folded)),
  route: optional(
    shape({
      requests: amount,
      slow: amount,
      slowMs: amount,
      typicalMs: optional(amount),
      normalMs: optional(amount),
    }),
  ),
  load: optional(shape({ requests: amount, typicalMs: amount, longestMs: optional(amount) })),
  memory: optional(
    shape({
      heapUsed: amount,
      heapLimit: amount,
      rss: amount,
      oldUsed: optional(amount),
      oldLimit: optional(amount),
      ...Object.fromEntries(
        ['external', 'growingMs', 'containerLimit', 'containerUsed'].map((key) => [
          key,
          optional(amount),
        ]),
      ),
      grew: optional(text),
    }),
  ),
  error: optional(shape({ name: text, code: scalar, frame: optional(text) })),
});

const isStackList = list(
  shape({ frames: (frames) => list(text)(frames) && frames.some(Boolean), ms: amount }),
);

/** @param {any} timeline @param {number} stacks How many the record has. */
function isTimeline(timeline, stacks) {
  if (!Array.isArray(timeline) || timeline.length % 2 !== 0) return false;
  for (let at = 0; at < timeline.length; at += 2) {
    const index = timeline[at];
    if (!Number.isInteger(index) || index < 0 || index >= stacks) return false;
    if (!amount(timeline[at + 1])) return false;
  }
  return true;
}

const TIERS = /** @type {const} */ (['interpreted', 'baseline', 'optimized']);

/**
 * The `lines` and `tiers` of a closing line or a JSON record, without what makes no sense.
 * @param {any} closing @param {number} stacks How many the record has.
 * @returns {Pick<import('../index').ProfileRecord, 'lines' | 'tiers'>}
 */
function leavesOf({ lines, tiers }, stacks) {
  /** @param {unknown} entries @param {Check} check */
  const kept = (entries, check) =>
    Array.isArray(entries)
      ? entries.filter(
          (one) =>
            Array.isArray(one) &&
            Number.isInteger(one[0]) &&
            one[0] >= 0 &&
            one[0] < stacks &&
            check(one[1]) &&
            amount(one[2]),
        )
      : undefined;
  return {
    lines: kept(lines, (line) => Number.isInteger(line) && line > 0),
    tiers: kept(tiers, (tier) => TIERS.includes(tier)),
  };
}

module.exports = { TIERS, leavesOf, isHeader, isStackList, isTimeline };
