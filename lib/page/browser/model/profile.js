/** @import { Comparison, Report, Weighed, Weights } from '../types' */
const { HIDDEN } = require('./reserved');
const { ROOT, PrefixTree, inclusive } = require('./prefix-tree');

/**
 * Which frames to leave out.
 * @typedef {object} Folding
 * @property {string[]} hide Frames whose time goes to their callers.
 * @property {boolean} mine The same for all code but the application's.
 * @property {boolean} idle False drops idle time.
 * @property {boolean} split False joins the stacks of different labels.
 */

const DROPPED = -1;
const NOT_MINE = ['dependency', 'node', 'native'];

/** The selected stacks, and those that they are compared with, summed and folded into one tree. */
class Profile {
  tree = new PrefixTree();
  /** The frame `[waiting]`, or -1. */
  waitingFrame;
  /** By node of the report's pooled tree: where its own time went in this one, or -1. */
  destination;

  /**
   * @param {Report} report
   * @param {Weighed[]} selected
   * @param {Folding} folding
   * @param {Comparison} [against]
   */
  constructor(report, selected, folding, against) {
    /** By frame: the one that stands for it here. */
    this.shownAs = report.frames.map(({ comparedAs }, frame) => (against ? comparedAs : frame));
    // A place that was chosen in a comparison is kept after it.
    const inLog = new Set(against ? [] : report.nodeFrames);
    for (const frame of inLog) {
      const { comparedAs } = report.frames[frame];
      if (!inLog.has(comparedAs)) this.shownAs[comparedAs] = frame;
    }
    const [here, there] = against ? [[against.after], [against.before]] : [selected, []];
    this.waitingFrame = report.frames.findIndex(({ role }) => role === 'waiting');
    const used = new Float64Array(report.parents.length);
    for (const { nodes } of [...here, ...there]) for (const node of nodes) used[node] = 1;
    this.destination = fold(report, used, folding, this);
    /** The stacks of each side, in the report's tree. */
    this.sources = { here, there };
    this.self = this.#sum(here);
    this.baseSelf = this.#sum(there);
    this.total = inclusive(this.tree.parents, this.self);
    this.baseTotal = inclusive(this.tree.parents, this.baseSelf);
    /** What each side is divided by to compare them. Rates need nothing, and totals become shares. */
    this.divisors =
      against?.per === 'total' ? [this.total[ROOT] || 1, this.baseTotal[ROOT] || 1] : [1, 1];
  }

  /** @param {Weighed[]} sources */
  #sum(sources) {
    const self = new Float64Array(this.tree.parents.length);
    for (const { nodes, weights } of sources) {
      for (let i = 0; i < nodes.length; i++) {
        const node = this.destination[nodes[i]];
        if (node !== DROPPED) self[node] += weights[i];
      }
    }
    return self;
  }

  /**
   * How wide to draw something. In a comparison that is the two sides together, so that what
   * only one of them has stays visible.
   * @param {Weights} weights
   */
  width({ total, baseTotal }) {
    return total / this.divisors[0] + baseTotal / this.divisors[1];
  }

  /**
   * By how much something grew: in ms per request or record, or else as a share of the whole.
   * @param {number} weight
   * @param {number} baseWeight
   */
  change(weight, baseWeight) {
    return weight / this.divisors[0] - baseWeight / this.divisors[1];
  }
}

/**
 * Copies the stacks that end at `used` nodes into a profile's tree, and returns where each one ends there.
 * @param {Report} report
 * @param {Float64Array} used
 * @param {Folding} folding
 * @param {{ tree: PrefixTree, shownAs: number[] }} profile
 */
function fold(
  { parents, nodeFrames, frames },
  used,
  { hide, mine, idle, split },
  { tree, shownAs },
) {
  const hidden = new Uint8Array(frames.length);
  for (const [frame, { text, kind, comparedAs }] of frames.entries()) {
    const named = hide.includes(text) || hide.includes(frames[comparedAs].text);
    if (named || (mine && NOT_MINE.includes(kind))) hidden[shownAs[frame]] = 1;
  }
  const onPath = inclusive(parents, used);
  const copies = new Int32Array(parents.length);
  const destination = new Int32Array(parents.length);

  for (let node = 1; node < parents.length; node++) {
    if (onPath[node] === 0) continue;
    const frame = shownAs[nodeFrames[node]];
    const { kind, role } = frames[frame];
    const caller = copies[parents[node]];
    if (caller === DROPPED || (kind === 'idle' && !idle)) {
      copies[node] = destination[node] = DROPPED;
      continue;
    }
    const skipped = hidden[frame] || (!split && role === 'label' && parents[node] === ROOT);
    copies[node] = destination[node] = skipped ? caller : tree.child(caller, frame);
    // With no function left to take its time, a stack would be a gap that nothing explains.
    if (
      skipped &&
      used[node] &&
      (kind !== 'idle' || caller === ROOT) &&
      frames[tree.frames[caller]].kind === 'label'
    ) {
      destination[node] = tree.child(caller, HIDDEN);
    }
  }
  return destination;
}

module.exports = { Profile, DROPPED };
