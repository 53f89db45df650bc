// A request's record also shows the code that held it up. That code ran once, however many requests it
// delayed. This tells the time that it ran from the delay that it caused.

const { splitId } = require('../format/ids');
const { covered } = require('./once');
const { exactTimeline } = require('./timeline');

/** @import { Stretch } from './once' */
/** @typedef {{ header?: import('../index').Header | null, nodes: number[], weights: number[], timeline: number[] }} Record */

/** The record of whoever held a request up is written within so many of that request's. */
const NEARBY = 100;

/** The `[other LABEL]` or `[no request]` that a stack is under, or ''. @param {import('./culprit').Tree} tree @param {number} node */
function blockerAt({ parent, frame, frames }, node) {
  while (parent[parent[node]] !== 0) node = parent[node];
  const text = frames[frame[node]];
  return text === '[no request]' || text.startsWith('[other ') ? text : '';
}

/** @template {Record} R */
class Delays {
  /** @type {{ record: R, counted: number[], blockers: string[] }[]} */
  #waiting = [];
  /** The latest stretches that are counted as running, and whose record each is, if any. @type {{ key: string, stretch: Stretch, of?: R }[]} */
  #ran = [];
  #onRecord;

  /** @param {(record: R, ran: number[], delay: number[]) => void} onRecord Gets each record, perhaps late, with two weights for each stack. */
  constructor(onRecord) {
    this.#onRecord = onRecord;
  }

  /** @param {R} record @param {number[]} counted Its weights in a sum. @param {import('./culprit').Tree} tree */
  add(record, counted, tree) {
    const { header, nodes } = record;
    if (header?.trigger !== 'slow') return this.#onRecord(record, counted, []);
    const start = Date.parse(header.start);
    const key = `${splitId(header.id).run} [other ${header.label}]`;
    this.#ran.push({ key, stretch: [start, start + header.ms], of: record });
    this.#waiting.push({ record, counted, blockers: nodes.map((node) => blockerAt(tree, node)) });
    if (this.#waiting.length > NEARBY) this.#settle();
  }

  finish() {
    while (this.#waiting.length > 0) this.#settle();
  }

  #settle() {
    const [{ record, counted, blockers }] = this.#waiting.splice(0, 1);
    const { header, weights } = record;
    this.#ran.splice(0, this.#ran.length - 10 * NEARBY);
    if (!header || !blockers.some(Boolean)) return this.#onRecord(record, counted, []);
    const ran = [...counted];
    const timeline = exactTimeline(record);
    const start = Date.parse(header.start);
    const near = this.#ran
      .filter(
        ({ stretch, of }) => stretch[0] < start + header.ms && stretch[1] > start && of !== record,
      )
      .sort((a, b) => a.stretch[0] - b.stretch[0]);
    for (let i = 0, at = start; i < timeline.length; at += timeline[i + 1], i += 2) {
      const [stack, ms] = [timeline[i], timeline[i + 1]];
      if (!blockers[stack]) continue;
      const key = `${splitId(header.id).run} ${blockers[stack]}`;
      const its = near.filter((one) => one.key === key);
      const shown = covered(
        [at, at + ms],
        its.map(({ stretch }) => stretch),
      );
      // Slices are placed only to within a sample, and a record has all that its request ran.
      const isRecorded = its.some(
        ({ stretch, of }) => of && covered([at - 20, at + ms + 20], [stretch]) > ms / 2,
      );
      ran[stack] = Math.max(ran[stack] - (isRecorded ? ms : shown), 0);
      if (!isRecorded) this.#ran.push({ key, stretch: [at, at + ms] });
    }
    this.#onRecord(
      record,
      ran,
      weights.map((ms, stack) => (blockers[stack] ? ms : 0)),
    );
  }
}

module.exports = { Delays, blockerAt };
