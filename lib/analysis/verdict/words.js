// Phrases that several kinds of verdict share. No Node imports: the page uses this too.

const { describeFrame } = require('../../format/frames');

/** @import { Header } from '../../index' */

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
function describeCulprit({ text, frame, callee }, header) {
  let words = describeFrame(frame);
  if (callee) words += `, calling ${callee.name}${callee.package ? ` of ${callee.package}` : ''}`;
  const deopts = (header.deopts ?? []).filter((deopt) => deopt.frame === text);
  const count = deopts.reduce((total, deopt) => total + deopt.count, 0);
  // Nearly every hot function is deoptimized once or twice as it warms up.
  if (count > 2) words += `, deoptimized ${count} times (${deopts[0].reason})`;
  return words;
}

module.exports = { describeCulprit, percent, share, sum };
