// The verdicts on time in which code ran: the record's own, a neighbour's, or a crowd's.

const { commonCaller, culpritAmong, heaviest } = require('../culprit');
const { describeFrame, frameParser } = require('../../format/frames');
const { labelOf } = require('../label');
const { onBehalf } = require('./waiting');
const { describeCulprit, percent, share, sum } = require('./words');

/** @import { Header } from '../../index' */
/** @import { Culprit, Stacks, Suspect } from '../culprit' */
/** @import { Verdict } from '../verdict' */

/** A turn this long delays whoever waits behind it. Shorter ones are a busy server's ordinary work. */
const LONG_TURN_MS = 100;

/** With less of the running time than this, a function is one of many. */
const STANDS_OUT = 0.25;

const HOW_TO_TELL = '`attribute: true` tells whose';

/** @param {Header} header @param {string} who @param {number} ms @param {Culprit} [culprit] */
function blockedBy(header, who, ms, culprit) {
  const where = culprit ? ` in ${describeCulprit(culprit, header)}` : '';
  return `blocked ${Math.round(ms)} ms by ${who}${where}`;
}

/**
 * The longest that the stacks of one owner ran with no wait and no other owner between them.
 * @param {Stacks} stacks @param {Suspect[]} among
 */
function longestStretch({ tree, nodes, timeline = [] }, among) {
  const owners = new Map(among.map(({ node, owner }) => [node, owner]));
  const frameOf = frameParser(tree);
  let longest = { owner: '', ms: 0 };
  let stretch = longest;
  for (let at = 0; at < timeline.length; at += 2) {
    const node = nodes[timeline[at]];
    const owner = owners.get(node);
    if (owner !== undefined) {
      stretch = { owner, ms: (owner === stretch.owner ? stretch.ms : 0) + timeline[at + 1] };
      if (stretch.ms > longest.ms) longest = stretch;
    } else if (frameOf(tree.frame[node]).kind === 'idle') {
      stretch = { owner: '', ms: 0 };
    }
  }
  return longest;
}

/** @param {Header} header @param {number} ms @param {Culprit | undefined} culprit @returns {Verdict | undefined} */
function overload(header, ms, culprit) {
  const { requests = 0, typicalMs = 0, longestMs = 0 } = header.load ?? {};
  if (requests === 0 || longestMs >= (requests * typicalMs) / 4) return undefined;
  const most = header.blame?.others[0];
  const whose = most && most.ms > ms / 2 ? most.label : undefined;
  const where =
    culprit && culprit.ms > ms / 2 ? `; most of the time in ${describeFrame(culprit.frame)}` : '';
  const text = `overload: ${requests} requests of about ${typicalMs} ms each were served in one turn${whose ? `, mostly ${whose}` : ''}${where}`;
  return {
    cause: 'overload',
    text,
    culprit: whose ?? 'many short requests',
    ms,
    node: culprit?.node,
    blocker: whose === undefined ? undefined : { label: whose },
  };
}

/** @param {Header} header @param {Culprit} culprit @param {number} ms All that ran. */
function describeWork(header, culprit, ms) {
  const text = `${percent(culprit.ms, header)} in ${describeCulprit(culprit, header)}`;
  return culprit.ms < ms * STANDS_OUT
    ? `${share(ms, header, 'busy')} in many functions, at most ${text}`
    : text;
}

/**
 * Only a slow record's stacks say whose they are. The others have just the header's totals, so a
 * label and a function are paired only if most of the function's time must have been the label's.
 * @param {Header} header @param {Culprit} culprit @param {number} ms
 */
function describeThreadsWork(header, culprit, ms) {
  const text = describeWork(header, culprit, ms);
  const holder = header.blame?.others[0];
  if (!holder || holder.ms <= ms / 2) return text;
  const paired = holder.ms + culprit.ms - ms > culprit.ms / 2;
  if (header.trigger !== 'stall' && header.trigger !== 'hang')
    return paired ? `${text}, mostly for ${holder.label}` : text;
  // A hang is logged in parts, and each tells of the whole so far.
  const isPart = holder.ms > header.ms * 0.9 && (header.turnMs ?? 0) > header.ms + 1;
  const blockedMs = isPart ? (header.turnMs ?? 0) : holder.ms;
  return paired
    ? blockedBy(header, holder.label, blockedMs, culprit)
    : `${blockedBy(header, holder.label, blockedMs)}, among others; of all their work, ${text}`;
}

/**
 * Without attribution, a slow record holds the thread's work, which need not be the request's.
 * @param {Header} header @param {Stacks} stacks @param {Suspect[]} busy @param {Verdict} found
 * @returns {Verdict}
 */
function unattributed(header, stacks, busy, found) {
  const { ms, turnMs } = header;
  const stretch = longestStretch(stacks, busy).ms;
  // Logs that have no `turnMs` show a turn only as work with no wait in it.
  const oneTurn =
    turnMs === undefined ? stretch >= found.ms * 0.9 : ms - turnMs <= Math.max(30, ms / 20);
  if (oneTurn) return found;
  if ((turnMs ?? stretch) >= Math.max(found.ms / 2, Math.min(LONG_TURN_MS, ms / 2))) {
    return {
      ...found,
      text: `the thread's work, perhaps not this request's, was ${found.text} (${HOW_TO_TELL})`,
    };
  }
  const waited = (header.spent?.idle ?? 0) >= ms / 10;
  const text = `the thread was ${percent(found.ms, header)} busy in short turns, with work that may be any request's (${HOW_TO_TELL})`;
  return { cause: waited ? 'idle' : 'code', text, culprit: "the thread's work", ms: found.ms };
}

/** @param {Header} header @param {Stacks} stacks @param {Suspect[]} own @returns {Verdict[]} */
function ownCode(header, stacks, own) {
  const culprit = culpritAmong(stacks, own);
  if (!culprit) return [];
  const ms = sum(own);
  const isThreads = own[0].owner === '';
  const crowd = isThreads && (header.turnMs ?? 0) >= ms / 2 && overload(header, ms, culprit);
  if (crowd) return [crowd];

  const handling = header.trigger === 'slow' && !isThreads && onBehalf(header, stacks, own);
  if (handling) return [handling];

  const { node, frame } = culprit;
  const isFlat = culprit.ms < ms * STANDS_OUT;
  const common = isFlat ? commonCaller(stacks.tree, own) : undefined;
  const under = common
    ? `; ${percent(common.ms, header)} under ${describeFrame(common.frame)}`
    : '';
  const spread = common
    ? describeFrame(common.frame)
    : `many functions of ${labelOf(header) ?? 'the thread'}`;
  const compile = header.spent?.compile ?? 0;
  const slow = header.trigger === 'slow';
  /** @type {Verdict} */
  const found =
    compile > ms / 2 && compile <= ms
      ? {
          cause: 'compile',
          text: `${share(compile, header, 'compiling')}, led by ${describeFrame(frame)}`,
          culprit: 'compiling',
          ms,
          node,
        }
      : {
          cause: 'code',
          text: (slow ? describeWork : describeThreadsWork)(header, culprit, ms) + under,
          culprit: isFlat ? spread : describeFrame(frame),
          ms,
          node,
        };
  return [slow && isThreads && !header.blame ? unattributed(header, stacks, own, found) : found];
}

/**
 * A record with `awaits` shows a neighbour only while it held the request. Any other shows all that
 * the thread did, and there only a long turn can be said to have held anybody.
 * @param {Header} header @param {Stacks} stacks @param {Suspect[]} others
 * @returns {{ ms: number, owner: string, ownersMs: number } | undefined}
 */
function delayBy(header, stacks, others) {
  const top = heaviest(others, (suspect) => suspect.owner);
  if (!top) return undefined;
  if (header.awaits) return { ms: sum(others), owner: top.key, ownersMs: top.ms };
  const stretch = longestStretch(stacks, others);
  const ms = Math.min(stretch.ms, header.turnMs ?? Infinity);
  return ms >= Math.min(LONG_TURN_MS, header.ms / 2)
    ? { ms, owner: stretch.owner, ownersMs: ms }
    : undefined;
}

/** @param {Header} header @param {Stacks} stacks @param {Suspect[]} others @returns {Verdict[]} */
function neighbours(header, stacks, others) {
  const delay = delayBy(header, stacks, others);
  if (!delay) return [];
  const { ms, owner, ownersMs } = delay;
  const culprit = culpritAmong(
    stacks,
    others.filter((suspect) => suspect.owner === owner),
  );
  const crowd = overload(header, ms, culprit);
  if (crowd) return [crowd];
  const who =
    owner === '[no request]' ? 'work outside any request' : owner.slice('[other '.length, -1);
  let text = blockedBy(header, who, ownersMs, culprit);
  if (ownersMs < ms * 0.75) text += `, and ${Math.round(ms - ownersMs)} ms by others`;
  const blocker = { label: who, code: culprit && describeFrame({ ...culprit.frame, line: 0 }) };
  return [{ cause: 'neighbour', text, culprit: who, ms, node: culprit?.node, blocker }];
}

module.exports = { neighbours, ownCode };
