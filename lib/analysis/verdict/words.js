// Phrases that several kinds of verdict share.

const { describeFrame } = require('../../format/frames');

/** @import { Header } from '../../index' */

const MOSTLY = 0.6;
const LEAST_UNOPTIMIZED_MS = 100;
const COLD_MS = 60_000;
const COLD_REQUESTS = 10;

/** What time in these modules of Node's goes into, since their functions' names do not say. */
const ACTIVITIES = new Map([
  ['tls', 'TLS set-up'],
  ['readline', 'reading lines'],
  ['modules', 'loading modules'],
  ['streams', 'streams'],
  ['undici', 'fetch'],
]);

/** @param {{ ms: number }[]} items */
const sum = (items) => items.reduce((total, item) => total + item.ms, 0);

/** @param {number} ms @param {Header} header */
const percent = (ms, header) => `${Math.round((100 * ms) / header.ms)}%`;

/** @param {number} ms @param {Header} header @param {string} what */
function share(ms, header, what) {
  return ms > header.ms / 2
    ? `mostly ${what} (${percent(ms, header)})`
    : `${percent(ms, header)} ${what}`;
}

/** @param {import('../culprit').Culprit} culprit @param {Header} header */
function describeCulprit(
  { text, frame, within, callee, module = '', line, ms, unoptimizedMs },
  header,
) {
  let words = describeFrame({ ...frame, line: line ?? frame.line });
  if (within) words += `, inside ${within.name}`;
  if (callee) words += `, calling ${callee.name}${callee.package ? ` of ${callee.package}` : ''}`;
  if (ACTIVITIES.has(module)) words += ` (${ACTIVITIES.get(module)})`;
  const deopts = (header.deopts ?? []).filter((deopt) => deopt.frame === text);
  const count = deopts.reduce((total, deopt) => total + deopt.count, 0);
  const unoptimized = unoptimizedMs >= Math.max(ms * MOSTLY, LEAST_UNOPTIMIZED_MS);
  // Nearly every hot function is deoptimized once or twice as it warms up.
  if (count > 2 && unoptimized)
    return `${words}, ran unoptimized, after ${count} deoptimizations (${deopts[0].reason})`;
  if (count > 2) return `${words}, deoptimized ${count} times (${deopts[0].reason})`;
  const isCold = header.since < COLD_MS && (header.route?.requests ?? 0) <= COLD_REQUESTS;
  return unoptimized ? `${words}, ran unoptimized${isCold ? ' after a cold start' : ''}` : words;
}

module.exports = { describeCulprit, percent, share, sum };
