// A request, or an outermost tracked call, with all that is tracked inside it. They share one list
// of who ran and one of waits, so that the cost does not grow with the depth of nesting.

/** @import { Call, Wait } from './waits/call' */
/** @import { Work } from './work' */

const MAX_RUNNERS = 16_384;

/** How many ended works are looked through for an open one, before going straight to the root. */
const MAX_STEPS = 16;

/** @type {any[]} */
const NONE = [];

class Family {
  /** Most requests that make a call get one, so it makes nothing else until it must. @param {Work} root */
  constructor(root) {
    this.root = root;
    /** How many of them are open. */
    this.open = 1;
    /** The latest of those inside the root that were seen running. @type {Work[]} */
    this.runners = NONE;
    /** Those that have not been found to have ended, oldest first. @type {Call[]} */
    this.calls = [];
    /** Those that have. @type {Wait[]} */
    this.waits = NONE;
    /** When its calls were last sampled, when their functions and holders were, and when it made its last. */
    this.sampledAt = this.studiedAt = this.movedAt = 0;
    /** So many of its next calls are to have their stack taken. */
    this.stacksAsked = 0;
    /** It is traced. All of its `await`s have been heard. It has had its label's next requests traced. */
    this.isTraced = this.awaitsHeard = this.hasAsked = false;
    /** For how long it has waited with no function that anything but the promise hook could tell. */
    this.unnamedMs = 0;
    /** The wait whose function is to be taken when it resumes. @type {{ call?: Call, since: number, tries: number } | undefined} */
    this.unnamed = undefined;
    /** The budget, or a limit, has cost it something. */
    this.coarse = false;
  }

  /** @param {Work} work */
  static of(work) {
    work.family ??= new Family(work);
    return work.family;
  }

  /** @param {Work} work @param {Work} parent Open. */
  static nest(work, parent) {
    work.parent = parent;
    work.family = Family.of(parent);
    work.family.open++;
  }

  /** All have ended. A pooled socket's context can keep them for ever, and a held trigger has what it needs. */
  letGo() {
    this.runners = this.waits = this.calls = NONE;
    this.unnamed = undefined;
  }

  /** @param {Work} work */
  addRunner(work) {
    if (work === this.root) return;
    if (this.runners === NONE) this.runners = [];
    if (this.runners.push(work) > MAX_RUNNERS) this.runners.splice(0, MAX_RUNNERS / 4);
  }

  /** @param {Wait} wait */
  addWait(wait) {
    if (this.waits === NONE) this.waits = [wait];
    else this.waits.push(wait);
  }

  /** Returns a test of whether a member is `outer`, or was tracked inside it. @param {Work} outer */
  within(outer) {
    if (outer === this.root) return () => true;
    const known = new Map([[outer, true]]);
    return (/** @type {Work} */ member) => {
      const path = [];
      /** @type {Work | null} */
      let work = member;
      for (; work && work.start >= outer.start && !known.has(work); work = work.parent) {
        path.push(work);
      }
      const inside = work !== null && known.get(work) === true;
      for (const passed of path) known.set(passed, inside);
      return inside;
    };
  }
}

/** `work` if it is open, or else the nearest open work that it was inside. @param {Work | null | undefined} work */
function nearestOpen(work) {
  for (let steps = 0; work; work = work.parent) {
    if (work.index >= 0) return work;
    if (++steps < MAX_STEPS) continue;
    const root = work.family?.root;
    return root && root.index >= 0 ? root : undefined;
  }
}

/** The work itself, and what ran inside it. @param {Work} work @param {Work[]} [runners] Its family's. */
function runnersOf(work, runners = work.family?.runners ?? []) {
  return [work, ...(work.family ? runners.filter(work.family.within(work)) : [])];
}

module.exports = { Family, nearestOpen, runnersOf };
