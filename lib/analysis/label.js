// Whose a record is, and when.

/** @import { Header } from '../index' */

/**
 * A record's label. A stall or a hang has none of its own. It goes by whoever held the loop for
 * most of it, if that is known, and never by a request that only had to wait.
 * @param {Header} header
 * @returns {string | undefined}
 */
function labelOf({ label, trigger, blame, ms }) {
  if (label !== undefined || (trigger !== 'stall' && trigger !== 'hang')) return label;
  const holder = blame?.others[0];
  return holder && holder.ms > ms / 2 ? holder.label : undefined;
}

/** What to file a record under: its label, or else its trigger. @param {Header} header */
const labelOrTrigger = (header) => labelOf(header) ?? header.trigger;

/** Whether a record is about a moment, which is its window's end. The window only shows what came before. @param {Header} header */
const isMoment = ({ trigger, fatal }) =>
  trigger === 'crash' || trigger === 'memory' || fatal === true;

/** When a record's subject began, in milliseconds since 1970. @param {Header} header */
const timeOf = (header) => Date.parse(header.start) + (isMoment(header) ? header.ms : 0);

module.exports = { isMoment, timeOf, labelOf, labelOrTrigger };
