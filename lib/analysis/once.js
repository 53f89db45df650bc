// Keeps a sum from counting a millisecond twice. One stretch of a thread's time can be in a request's
// record, in the parts of a hang or a stall, and in the window before a death.

const { splitId } = require('../format/ids');
const { HIDDEN, exactTimeline } = require('./timeline');

/** @typedef {[from: number, until: number]} Stretch */

/** Records that share time are written close together. */
const MOST_STRETCHES = 64;
const MOST_RUNS = 1000;

/** A request's shorter stretches of work are placed only roughly. */
const LEAST_STRETCH_MS = 50;

/** A window that somebody asked for is theirs whole. */
const OF_THE_THREAD = ['stall', 'hang', 'crash', 'memory', 'signal'];

/** How much of a stretch lies in any of the others. @param {Stretch} stretch @param {Stretch[]} others By their starts. */
function covered([from, until], others) {
  let ms = 0;
  for (const other of others) {
    const [start, end] = [Math.max(other[0], from), Math.min(other[1], until)];
    if (end <= start) continue;
    ms += end - start;
    from = end;
  }
  return ms;
}

class Once {
  /** By run: what the thread's records have counted, and what requests' have. @type {Map<string, { thread: Stretch[], requests: Stretch[] }>} */
  #runs = new Map();

  /**
   * A record's weights, less what earlier records have shown. Several requests may wait at once, and each counts.
   * @param {{ header?: import('../index').Header | null, weights: number[], timeline: number[] }} record
   * @param {(stack: number) => boolean} isIdle
   * @returns {number[]} The same array if nothing is left out.
   */
  weightsOf(record, isIdle) {
    const { header, weights } = record;
    const isRequest = header?.trigger === 'slow';
    if (
      !header ||
      record.timeline.length === 0 ||
      !(isRequest || OF_THE_THREAD.includes(header.trigger))
    )
      return weights;
    const { run } = splitId(header.id);
    if (this.#runs.size > MOST_RUNS) this.#runs.clear();
    const seen = this.#runs.get(run) ?? { thread: [], requests: [] };
    this.#runs.set(run, seen);

    const start = Date.parse(header.start);
    const others = (isRequest ? seen.thread : seen.thread.concat(seen.requests))
      .filter(([from, until]) => from < start + header.ms && until > start)
      .sort((a, b) => a[0] - b[0]);
    const left = others.length > 0 ? [...weights] : weights;
    const timeline = others.length > 0 ? exactTimeline(record) : record.timeline;
    let [at, busyFrom] = [start, start];
    const endWork = () =>
      isRequest && at - busyFrom >= LEAST_STRETCH_MS && seen.requests.push([busyFrom, at]);
    for (let i = 0; i < timeline.length; at += timeline[i + 1], i += 2) {
      const [stack, until] = [timeline[i], at + timeline[i + 1]];
      if (isRequest && stack !== HIDDEN && isIdle(stack)) {
        endWork();
        busyFrom = until;
      } else if (stack !== HIDDEN && others.length > 0) {
        left[stack] = Math.max(left[stack] - covered([at, until], others), 0);
      }
    }
    endWork();
    if (left !== weights) for (const [i, ms] of left.entries()) left[i] = Math.round(ms);
    if (!isRequest) seen.thread.push([start, start + header.ms]);
    for (const list of [seen.thread, seen.requests]) list.splice(0, list.length - MOST_STRETCHES);
    return left;
  }
}

module.exports = { Once, covered };
