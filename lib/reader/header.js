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

const labelled = list(shape({ label: text, ms: amount }));

const isHeader = shape({
  windowprof: Number.isInteger,
  id: text,
  start: (value) => text(value) && !Number.isNaN(Date.parse(value)),
  ms: amount,
  trigger: text,
  spent: optional(object),
  label: optional(text),
  host: optional(text),
  cwd: optional(text),
  tags: optional(values((value) => value === null || typeof value !== 'object')),
  http: optional(object),
  inFlight: optional(labelled),
  also: optional(list(shape({ trigger: text, label: optional(text), ms: amount }))),
  blame: optional(shape({ others: labelled })),
  waits: optional(list(shape({ target: text, at: Number.isFinite, ms: amount }))),
  deopts: optional(list(shape({ frame: text, reason: text, count: amount }))),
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

module.exports = { isHeader, isStackList, isTimeline };
