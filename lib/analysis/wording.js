// A problem's figures in words.

/** @import { Problem } from './problems' */

/** `12,345`. @param {number} count */
const formatCount = (count) => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

/** `1 record`, `2,000 records`. @param {number} count @param {string} noun */
const counted = (count, noun) =>
  `${count % 1 ? Number(count.toPrecision(3)) : formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} bytes */
const megabytes = (bytes) => Math.round(bytes / 2 ** 20);

/** `812 ms`, `4.2 s`, `13.5 min` or `2.1 h`. @param {number} ms */
function formatDuration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

/** `GET /a: 120 of 4,000 (3%)`. @param {Problem['routes'][number]} route */
function describeRoute({ label, requests, waitedMs, traffic, normalMs }) {
  const change =
    normalMs === undefined
      ? ''
      : `, from ${Number(normalMs.toPrecision(2))} ms to ${formatDuration(waitedMs / requests)}`;
  if (traffic === undefined) return `${label}: ${formatCount(requests)}${change}`;
  const share = Number(((100 * requests) / traffic).toPrecision(2));
  // Rounding must not say "all" of less.
  const percent = requests < traffic ? Math.min(share, 99) : share;
  return `${label}: ${formatCount(requests)} of ${formatCount(traffic)} (${percent}%)${change}`;
}

/** `only in release=1.1 and host=a or b`, or ''. @param {Problem['only']} only */
function describeOnly(only) {
  const places = only.map(({ key, values }) => `${key}=${values.join(' or ')}`);
  return places.length > 0 ? `only in ${places.join(' and ')}` : '';
}

/** What a log lacks, or ''. @param {import('../index').Header['lost']} lost */
const describeLost = (lost) =>
  lost?.records
    ? `${counted(lost.records, 'record')} with ${counted(lost.requests, 'slow request')} could not be written, and ${lost.records === 1 ? 'is' : 'are'} missing from the log`
    : '';

const MARKS = { death: 'DIED', memory: 'MEMORY', hang: 'HUNG', slow: '', routine: '' };

/** What sets a problem above the others, or ''. @param {Problem} problem */
const markOf = ({ kind }) => MARKS[kind];

/** What else a reader must know of a problem, in short sentences. @param {Problem} problem */
function remarksOn({ kind, callers, estimated, open, labels, routes }) {
  const held = routes.filter(({ heldUp }) => heldUp);
  const total = (/** @type {'requests' | 'waitedMs'} */ field) =>
    held.reduce((sum, route) => sum + route[field], 0);
  const from = callers.map(({ caller, ms }) => `${caller} (${formatDuration(ms)})`);
  return [
    held.length > 0 &&
      `${formatCount(total('requests'))} of them, for ${formatDuration(total('waitedMs'))}, were only held up by it: ${held.slice(0, 2).map(describeRoute).join(', ')}${held.length > 2 ? `, and ${held.length - 2} more` : ''}`,
    from.length > 1 &&
      `called from ${from.slice(0, 3).join(' and ')}${from.length > 3 ? ` and ${from.length - 3} more` : ''}`,
    open > 0 && `${formatCount(open)} still open when the process was stopped`,
    estimated > 0 &&
      `for ${formatCount(estimated)} that were rate-limited, the cause is an estimate`,
    kind === 'routine' &&
      `it has waited like this all along: if it is meant to, exempt it with slowMsByLabel: { ${JSON.stringify(labels[0])}: false }`,
  ].flatMap((remark) => remark || []);
}

module.exports = {
  counted,
  megabytes,
  formatCount,
  formatDuration,
  describeRoute,
  describeLost,
  describeOnly,
  markOf,
  remarksOn,
};
