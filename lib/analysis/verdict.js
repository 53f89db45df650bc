// Why a record was slow, in one sentence.

const { suspects } = require('./culprit');
const { ending, inCircumstances, withFullHeap } = require('./verdict/endings');
const { neighbours, ownCode } = require('./verdict/running');
const { counted, describeLost, formatDuration, megabytes } = require('./wording');
const { callingWork, waiting } = require('./verdict/waiting');
const { share, sum } = require('./verdict/words');

/** @import { Cause, Header } from '../index' */
/** @import { Stacks, Suspect } from './culprit' */

/**
 * @typedef {object} Verdict
 * @property {Cause} cause docs/verdicts.md says what each means.
 * @property {string} text
 * @property {string} culprit In a few words that are the same for records with the same cause.
 * @property {number} ms How much of the record the cause accounts for.
 * @property {number} [node] The heaviest stack of the function that `text` names first.
 * @property {Pick<import('../index').Await, 'what' | 'site'>} [place] Where it waited, if that is the cause.
 * @property {{ label: string, code?: string, what?: string }} [blocker] Who held it up, and in which function or wait.
 */

/** @type {readonly string[]} */
const CAUSES = /** @satisfies {Cause[]} */ ([
  'code',
  'neighbour',
  'upstream',
  'wait',
  'client',
  'idle',
  'overload',
  'gc',
  'memory',
  'compile',
  'unsampled',
  'blocked',
  'crash',
  'limit',
  'empty',
]);

/** A second cause is mentioned when it has this much of the record. */
const WORTH_MENTIONING = 0.25;

/** A route's median means little before it has had this many requests. */
const ENOUGH_REQUESTS = 20;

/** @param {Header} header @returns {Verdict} */
function withoutStacks(header) {
  if (header.trigger === 'counts') {
    const requests = (header.folded ?? []).reduce((total, entry) => total + entry.requests, 0);
    const counts = `counts ${counted(requests, 'slow request')} with no record of their own`;
    const text = (requests === 0 && describeLost(header.lost)) || counts;
    return { cause: 'limit', text, culprit: 'the rate limit', ms: 0 };
  }
  if (!header.blocked) return { cause: 'empty', text: 'an empty window', culprit: '', ms: 0 };
  const length = header.turnMs === undefined ? '' : ` for ${header.turnMs} ms so far`;
  const text = `blocked in a native call${length}: its stacks follow when it returns`;
  return { cause: 'blocked', text, culprit: 'a native call', ms: 0 };
}

/** @param {Suspect} suspect */
const isForeign = ({ owner }) => owner === '[no request]' || owner.startsWith('[other ');

/** All that took time, most first. @param {Header} header @param {Stacks} stacks @returns {Verdict[]} */
function causesOf(header, stacks) {
  const busy = suspects(stacks);
  const others = busy.filter(isForeign);
  const own = busy.filter((suspect) => !isForeign(suspect));
  const calling = new Set(callingWork(header, stacks, own));
  const delays = neighbours(header, stacks, others);
  const { gc = 0, idle = 0, unsampled = 0 } = header.spent ?? {};
  /** @type {Verdict[]} */
  const causes = [
    ...ownCode(
      header,
      stacks,
      own.filter((suspect) => !calling.has(suspect)),
    ),
    ...delays,
    // While others ran without delaying it, it was waiting.
    waiting(header, stacks, idle + sum(others) - sum(delays), sum([...calling])),
    {
      cause: 'gc',
      text: `${share(gc, header, 'garbage collection')}${withFullHeap(header)}`,
      culprit: 'garbage collection',
      ms: gc,
    },
    {
      cause: 'unsampled',
      text: `${share(unsampled, header, 'unsampled')}: paused, suspended or short of CPU`,
      culprit: 'unsampled',
      ms: unsampled,
    },
  ];
  return causes.sort((a, b) => b.ms - a.ms);
}

/** @param {Header} header */
function usually({ ms, route }) {
  const usual =
    route?.normalMs ?? (route && route.requests >= ENOUGH_REQUESTS ? route.typicalMs : ms);
  return usual < ms / 2 ? ` (${ms} ms, usually ${Number(usual.toPrecision(2))})` : '';
}

/** @param {Header} header */
const responseSize = ({ http }) =>
  http?.bytes && http.bytes >= 2 ** 20 ? `; the response was ${megabytes(http.bytes)} MB` : '';

/** For the rest of a request whose start has been logged. @param {Header} header */
const wholeLength = ({ ms, afterMs = 0 }) =>
  ` (the last ${formatDuration(ms)} of ${formatDuration(ms + afterMs)})`;

/**
 * A reader's entry fits as it is. Filters on stacks do not change its verdict.
 * @param {Stacks & { header: Header, unfiltered?: Stacks }} record
 * @returns {Verdict}
 */
function verdict(record) {
  const { header } = record;
  const stacks = record.unfiltered ?? record;
  const last = ending(header, stacks);
  if (last) return last;
  if (header.ms === 0) return withoutStacks(header);
  const [first, second] = causesOf(header, stacks);
  const both = second.ms >= header.ms * WORTH_MENTIONING;
  return {
    ...first,
    text: `${inCircumstances(header, first)}${both ? `; ${second.text}` : ''}${responseSize(header)}${header.afterMs ? wholeLength(header) : usually(header)}`,
    node: first.node ?? (both ? second.node : undefined),
  };
}

module.exports = { CAUSES, verdict };
