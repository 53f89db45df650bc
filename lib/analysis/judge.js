// All that the ranking of problems needs to know of one record, so that it can do without the stacks.

const { describeFrame, frameParser, parseFrame } = require('../format/frames');
const { ownFrames, suspects } = require('./culprit');
const { verdict } = require('./verdict');

/** @import { Header } from '../index' */
/** @import { Stacks } from './culprit' */

/**
 * @typedef {object} Judged
 * @property {Header} header
 * @property {string} cause
 * @property {string} culprit
 * @property {string} [verdict] Its text.
 * @property {Pick<import('../index').Await, 'what' | 'site'>} [place] Where it waited, if that is the cause.
 * @property {import('./verdict').Verdict['blocker']} [blocker]
 * @property {string} [caller] The application's function above the culprit.
 * @property {string} [subject] The function or the wait that the culprit is, as in `times`.
 * @property {[subject: string, ms: number][]} [times] Those that took any real part of the record.
 */

const REAL_PART = 0.05;

/** @param {string} text */
const withoutPorts = (text) =>
  text.replace(/^((?:pool )?(?:\w+ |https?:\/\/)(?:[\w.-]+|\[[^\]]*\])):\d+/, '$1');

/** @param {import('../format/frames').Frame} frame */
const withoutLine = (frame) => describeFrame({ ...frame, line: 0 });

/** @param {Stacks & { header: Header, unfiltered?: Stacks }} record @returns {Judged & { node?: number }} */
function judge(record) {
  const { header } = record;
  const { cause, culprit, text, node, place, blocker } = verdict(record);
  const stacks = record.unfiltered ?? record;
  const { tree } = stacks;
  const frameOf = frameParser(tree);

  /** @type {Map<number, number>} */
  const byFrame = new Map();
  for (const { blamed, ms } of suspects(stacks))
    byFrame.set(tree.frame[blamed], (byFrame.get(tree.frame[blamed]) ?? 0) + ms);
  /** @type {[string, number][]} */
  const times = [];
  for (const [frame, ms] of byFrame)
    if (ms >= header.ms * REAL_PART) times.push([withoutLine(frameOf(frame)), ms]);
  for (const { what, ms } of header.awaits ?? [])
    if (what && ms >= header.ms * REAL_PART) times.push([withoutPorts(what), ms]);

  const isItsOwn = cause === 'code' || cause === 'wait';
  const [inner, outer] = node && isItsOwn ? ownFrames(tree, node).map(frameOf) : [];
  const subject = place ? place.what && withoutPorts(place.what) : inner && withoutLine(inner);
  const caller =
    outer && (outer.name === '(anonymous)' ? describeFrame(outer) : withoutLine(outer));
  return {
    header,
    cause,
    culprit,
    verdict: text,
    node,
    place: place && { what: place.what, site: place.site },
    blocker,
    caller,
    subject,
    times,
  };
}

/** The function that a wait was in, wherever its lines have moved. @param {Judged} record */
const waiterOf = ({ place }) => (place?.site ? withoutLine(parseFrame(place.site)) : '');

module.exports = { judge, waiterOf, withoutPorts };
