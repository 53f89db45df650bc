// The verdicts on how a process ended, on a heap that is nearly full, and on a loop that was blocked
// when somebody looked. No Node imports: the page uses this too.

const { culpritAmong, suspects } = require('../culprit');
const { describeFrame, frameParser, parseFrame } = require('../../format/frames');
const { describeCulprit, sum } = require('./words');

/** @import { Header } from '../../index' */
/** @import { Stacks } from '../culprit' */
/** @import { Verdict } from '../verdict' */

/** Where a header does not say that the heap was nearly full, this share of its limit does. */
const NEARLY_FULL = 0.8;

/** A function that ran for less of a window than this may have nothing to do with it. */
const WORTH_NAMING = 0.01;

/** `180 of 200 MB`, of the limit that the heap runs out at where that is known. @param {Header} header */
function heapSize({ memory }) {
  if (!memory) return '';
  const { heapUsed, heapLimit, oldUsed = heapUsed, oldLimit = heapLimit } = memory;
  return ` (${Math.round(oldUsed / 2 ** 20)} of ${Math.round(oldLimit / 2 ** 20)} MB)`;
}

/** What to add to a verdict of garbage collection. @param {Header} header */
function withFullHeap(header) {
  const { memory } = header;
  const full = memory && (memory.oldLimit || memory.heapUsed >= memory.heapLimit * NEARLY_FULL);
  return full ? `, with the heap nearly full${heapSize(header)}` : '';
}

/** `the process died at 10:32:05 UTC`. @param {Header} header @param {string} verb */
function ended({ thread, start, ms }, verb) {
  const time = new Date(Date.parse(start) + ms).toJSON()?.slice(-13, -5);
  return `${thread ? `worker ${thread}` : 'the process'} ${verb}${time ? ` at ${time} UTC` : ''}`;
}

/** Says only that they were open: that is no proof of a part in the ending. @param {Header} header */
function openRequests({ inFlight = [] }) {
  if (inFlight.length === 0) return '';
  const [{ label }, ...rest] = inFlight;
  if (rest.length === 0) return `, with ${label} open`;
  return `, with ${label} and ${rest.length < 19 ? rest.length : 'many'} more open`;
}

/** @param {Header} header @returns {Verdict} */
function crash(header) {
  const { error, label } = header;
  const type = error ? [error.name, error.code].filter(Boolean).join(' ') : 'exception';
  const frame = error?.frame ? parseFrame(error.frame) : undefined;
  const where = frame ? `, thrown in ${describeFrame(frame)}` : '';
  const whose = label === undefined ? openRequests(header) : `, during ${label}`;
  return {
    cause: 'crash',
    text: `${ended(header, 'died')} of an uncaught ${type}${where}${whose}`,
    // The line is left out, so that an edit above it makes no new problem.
    culprit: frame ? `${type} in ${describeFrame({ ...frame, line: 0 })}` : `an uncaught ${type}`,
    ms: header.ms,
  };
}

/** Samples show what ran, and not what holds the memory. @param {Header} header @param {Stacks} stacks @returns {Verdict} */
function memory(header, stacks) {
  const busy = suspects(stacks);
  const frameOf = frameParser(stacks.tree);
  const inCode = busy.filter(({ blamed }) => frameOf(stacks.tree.frame[blamed]).file);
  const busiest = culpritAmong(stacks.tree, inCode);
  const culprit = busiest && busiest.ms >= header.ms * WORTH_NAMING ? busiest : undefined;
  const most = header.blame?.others[0];
  const paired = culprit && most && most.ms + culprit.ms - sum(busy) > culprit.ms / 2;
  const state = header.fatal ? ended(header, 'ran out of memory') : 'the heap is nearly full';
  const running = culprit ? `; the busiest code was ${describeCulprit(culprit, header)}` : '';
  const whose = paired && most.label !== '(unknown)' ? `, for ${most.label}` : openRequests(header);
  return {
    cause: 'memory',
    text: `${state}${heapSize(header)}${running}${whose}`,
    culprit: header.fatal ? 'out of memory' : 'a nearly full heap',
    ms: header.ms,
    node: culprit?.node,
  };
}

/** The verdict on a record whose trigger says more than its stacks. @param {Header} header @param {Stacks} stacks */
function ending(header, stacks) {
  if (header.trigger === 'crash') return crash(header);
  return header.trigger === 'memory' ? memory(header, stacks) : undefined;
}

/** The text of a verdict on a record's stacks, after what was going on. @param {Header} header @param {Verdict} found */
function inCircumstances(header, { cause, text }) {
  if (header.fatal) {
    const death = `${ended({ ...header, thread: 0 }, 'was ended by a signal')}${openRequests(header)}`;
    // The signal itself is why the last samples are missing.
    return cause === 'unsampled' ? death : `${death}; before that, ${text}`;
  }
  const blocked = header.trigger === 'manual' && header.turnMs !== undefined;
  return blocked ? `the loop has been blocked for ${header.turnMs} ms so far: ${text}` : text;
}

module.exports = { ending, inCircumstances, withFullHeap };
