// The verdicts on how a process ended, on a heap that is nearly full, and on a loop that was blocked
// when somebody looked.

const { culpritAmong, heaviest, suspects } = require('../culprit');
const { asOwned, describeFrame, frameParser, parseFrame } = require('../../format/frames');
const { megabytes } = require('../wording');
const { describePools, describeStuck } = require('./places');
const { causeOf } = require('./waiting');
const { describeCulprit, sum } = require('./words');

/** @import { Header } from '../../index' */
/** @import { Stacks } from '../culprit' */
/** @import { Verdict } from '../verdict' */

/** Where a header does not say that the heap was nearly full, this share of its limit does. */
const NEARLY_FULL = 0.8;

const FILLS_AT_ONCE_MS = 10_000;

/** A function that ran for less of a window than this may have nothing to do with it. */
const WORTH_NAMING = 0.01;

/** A function is named for a leak with this much of what was seen to be kept, and of the whole heap. */
const LEAKING = 0.25;
const REAL_PART_OF_HEAP = 0.1;

/** `180 of 200 MB`, of the limit that the heap runs out at where that is known. @param {NonNullable<Header['memory']>} memory */
function describeHeap({ heapUsed, heapLimit, oldUsed, oldLimit = heapLimit }) {
  // A new large object is counted before it is moved to the old generation.
  return `${megabytes(Math.min(oldUsed || heapUsed, oldLimit))} of ${megabytes(oldLimit)} MB`;
}

/** @param {Header} header */
const heapSize = ({ memory }) => (memory ? ` (${describeHeap(memory)})` : '');

/** `10:32:05`. @param {Header} header @param {number} [before] Its window's end, in milliseconds. */
const clockAt = ({ start, ms }, before = 0) =>
  new Date(Date.parse(start) + ms - before).toJSON()?.slice(-13, -5);

/** What to add to a verdict of garbage collection. @param {Header} header */
function withFullHeap(header) {
  const { memory } = header;
  const full = memory && (memory.oldLimit || memory.heapUsed >= memory.heapLimit * NEARLY_FULL);
  return full ? `, with the heap nearly full${heapSize(header)}` : '';
}

/** `the process died at 10:32:05 UTC`. @param {Header} header @param {string} verb */
function ended(header, verb) {
  const { thread } = header;
  const time = clockAt(header);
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

/** The function that allocated most of what is alive, if one stands out. @param {Header} header */
function leakIn(header) {
  const { sinceMs = 0, bytes = 0, stacks = [] } = header.allocations ?? {};
  const owned = stacks.map((stack) => {
    const frames = stack.frames.map((text) => asOwned(parseFrame(text), header.own));
    const own = frames.filter(({ kind }) => kind === 'own');
    // A callback, such as one of Array.from(), is known by the function that it is written in.
    const frame =
      own.findLast(({ name, file }) => name !== '(anonymous)' && file === own.at(-1)?.file) ??
      own.at(-1) ??
      frames.findLast(({ file }) => file);
    return { ms: stack.bytes, where: frame && describeFrame(frame) };
  });
  const top = heaviest(owned, ({ where }) => where);
  const heap = header.memory?.oldUsed || header.memory?.heapUsed || 0;
  if (!top?.key || top.ms < Math.max(bytes * LEAKING, heap * REAL_PART_OF_HEAP)) return undefined;
  return `${Math.round((100 * top.ms) / bytes)}% of what it kept since ${clockAt(header, sinceMs)} was allocated in ${top.key}`;
}

/** Only what ran in a window's last `ms`. @param {Stacks} stacks @param {number} ms @returns {Stacks} */
function lastOf(stacks, ms) {
  const { timeline = [], nodes } = stacks;
  const weights = Array.from(nodes, () => 0);
  for (let at = timeline.length - 2; at >= 0 && ms > 0; ms -= timeline[at + 1], at -= 2)
    weights[timeline[at]] += Math.min(ms, timeline[at + 1]);
  return { ...stacks, weights, lines: [], tiers: [] };
}

/**
 * Samples show what ran, and not what holds the memory. So they tell only of a heap that filled up at once.
 * @param {Header} header @param {Stacks} all
 */
function busiestIn(header, all) {
  const growingMs = header.memory?.growingMs ?? Infinity;
  const advice = header.allocations ? '' : "; `allocations: 'auto'` tells what keeps the memory";
  if (!header.fatal || growingMs > FILLS_AT_ONCE_MS) return { text: openRequests(header) + advice };
  const ms = Math.min(growingMs, header.ms);
  const stacks = ms < header.ms ? lastOf(all, ms) : all;
  const busy = suspects(stacks);
  const frameOf = frameParser(stacks.tree);
  const culprit = culpritAmong(
    stacks,
    busy.filter(({ blamed }) => frameOf(stacks.tree.frame[blamed]).file),
  );
  if (!culprit || culprit.ms === 0 || culprit.ms < ms * WORTH_NAMING)
    return { text: openRequests(header) };
  const most = header.blame?.others[0];
  const paired =
    most &&
    most.label !== '(unknown)' &&
    most.ms + culprit.ms - sum(suspects(all)) > culprit.ms / 2;
  const whose = paired ? `, for ${most.label}` : openRequests(header);
  return {
    text: `; the busiest code was ${describeCulprit(culprit, header)}${whose}`,
    node: culprit.node,
  };
}

/** @param {Header} header */
function containerState({ memory }) {
  if (!memory?.grew) return undefined;
  const { grew, containerUsed = 0, containerLimit = 0, external = 0, heapUsed } = memory;
  const part =
    grew === 'heap'
      ? `the heap grew, to ${megabytes(heapUsed)} MB`
      : grew === 'external'
        ? `Buffers grew, to ${megabytes(external)} MB`
        : 'neither the heap nor Buffers grew, but native memory or another process';
  return `the container is near its limit (${megabytes(containerUsed)} of ${megabytes(containerLimit)} MB): ${part}`;
}

/** @param {Header} header @param {Stacks} stacks @returns {Verdict} */
function memory(header, stacks) {
  const container = containerState(header);
  const state =
    container ??
    `${header.fatal ? ended(header, 'ran out of memory') : 'the heap is nearly full'}${heapSize(header)}`;
  const leak = container && header.memory?.grew !== 'heap' ? undefined : leakIn(header);
  const { text, node } = leak
    ? { text: `; ${leak}${header.fatal ? openRequests(header) : ''}`, node: undefined }
    : container
      ? { text: '', node: undefined }
      : busiestIn(header, stacks);
  const culprit = container
    ? 'a nearly full container'
    : header.fatal
      ? 'out of memory'
      : 'a nearly full heap';
  return { cause: 'memory', text: state + text, culprit, ms: header.ms, node };
}

/** A process that was stopped while its requests waited, unless its loop was blocked. @param {Header} header @returns {Verdict | undefined} */
function stopped(header) {
  const group = header.stuck?.find(({ what, site }) => what || site);
  if (!header.fatal || !group || (header.spent?.js ?? 0) > header.ms / 2) return undefined;
  const open = `${group.count} × ${group.label} ${describeStuck(group)}`;
  const text = [
    `${ended({ ...header, thread: 0 }, 'was ended by a signal')}, with ${open}`,
    ...describePools(header.holders),
  ].join('; ');
  return { ...causeOf(group), text, ms: header.ms };
}

/** The verdict on a record whose trigger says more than its stacks. @param {Header} header @param {Stacks} stacks */
function ending(header, stacks) {
  if (header.trigger === 'crash') return crash(header);
  return header.trigger === 'memory' ? memory(header, stacks) : stopped(header);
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

module.exports = { describeHeap, ending, inCircumstances, withFullHeap };
