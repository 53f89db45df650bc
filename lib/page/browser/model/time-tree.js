/** @import { Branch, Report, Stacks } from '../types' */
/** @import { Profile } from './profile' */
const { HIDDEN, exactTimeline } = require('../../../analysis/timeline');
const { DROPPED } = require('./profile');
const { ROOT } = require('./prefix-tree');
const { ALL } = require('./reserved');

/** The times of a .cpuprofile are fractions, whose sums are not exact. */
const ROUNDING = 1e-6;

/**
 * One record in time order: a branch is an unbroken stretch during which a call was on the stack.
 * Time that is left out stays as a gap, so that the clock is still right.
 * @param {Report} report
 * @param {Profile} profile
 * @param {Stacks} record
 * @returns {Branch}
 */
function timeTree(report, profile, record) {
  /**
   * @param {number} frame
   * @param {number} at
   * @param {Branch} [parent]
   */
  function begin(frame, at, parent) {
    /** @type {Branch[]} */
    const children = [];
    /** @type {Branch} */
    const branch = {
      parent,
      depth: parent ? parent.depth + 1 : 0,
      frame,
      waiting: parent?.waiting || frame === profile.waitingFrame,
      at,
      self: 0,
      total: 0,
      baseSelf: 0,
      baseTotal: 0,
      children: () => children,
      // A stretch is no node of the profile, so only a search beneath it can tell.
      reaches: () => true,
    };
    parent?.children().push(branch);
    return branch;
  }

  const root = begin(ALL, 0);
  for (const { frames, ms } of slicesOf(report, profile, record)) {
    const at = root.total;
    root.total += ms;
    if (!frames) continue;
    let branch = root;
    for (const frame of frames) {
      const last = branch.children().at(-1);
      const continues = last?.frame === frame && at - (last.at ?? 0) - last.total < ROUNDING;
      branch = continues ? last : begin(frame, at, branch);
      branch.total += ms;
    }
    branch.self += ms;
  }
  return root;
}

/**
 * The record's stacks in time order, root first. Time that is left out has no frames.
 *
 * V8 gives a collection no stack, so each would cut every call in two. It goes beneath the calls that
 * were on the stack both before and after it.
 * @param {Report} report
 * @param {Profile} profile
 * @param {Stacks} record
 * @returns {{ frames?: number[], ms: number }[]}
 */
function slicesOf({ frames: known, nodeFrames }, { tree, destination }, record) {
  const stacks = record.nodes.map((node) => {
    if (destination[node] === DROPPED) return undefined;
    const frames = [];
    for (let at = destination[node]; at !== ROOT; at = tree.parents[at])
      frames.push(tree.frames[at]);
    return frames.reverse();
  });
  const timeline = exactTimeline(record);
  const slices = [];
  for (let i = 0; i < timeline.length; i += 2) {
    const stack = timeline[i];
    const collecting = stack !== HIDDEN && known[nodeFrames[record.nodes[stack]]].kind === 'gc';
    slices.push({ frames: stacks[stack], ms: timeline[i + 1], collecting });
  }

  for (const [i, slice] of slices.entries()) {
    if (!slice.collecting || !slice.frames) continue;
    const before = slices[i - 1]?.frames ?? [];
    const after = slices[i + 1]?.frames ?? [];
    let shared = 0;
    while (shared < before.length && before[shared] === after[shared]) shared++;
    const calls = before.slice(0, shared);
    const running = calls.every((frame) => known[frame].kind !== 'idle');
    if (running && shared >= slice.frames.length)
      slice.frames = [...calls, ...slice.frames.slice(-1)];
  }
  return slices;
}

/**
 * Whether the timeline was made coarser, so that it no longer adds up to each stack's weight.
 * @param {Stacks} record
 */
function isCoarse({ timeline, weights }) {
  const sums = weights.map(() => 0);
  for (let i = 0; i < timeline.length; i += 2) {
    if (timeline[i] !== HIDDEN) sums[timeline[i]] += timeline[i + 1];
  }
  return sums.some((sum, stack) => Math.abs(sum - weights[stack]) > ROUNDING);
}

module.exports = { timeTree, isCoarse };
