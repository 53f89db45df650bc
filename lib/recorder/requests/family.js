// A request, or an outermost tracked call, with all that is tracked inside it. They share one list
// of who ran and one of waits, so that the cost does not grow with the depth of nesting.

/** @import { Wait } from './waits/story' */
/** @import { Work } from './work' */

const MAX_RUNNERS = 16_384;

/** How many ended works are looked through for an open one, before going straight to the root. */
const MAX_STEPS = 16;

class Family {
  /** How many of them are open. */
  open = 1;
  /** The latest of those inside the root that were seen running. @type {Work[]} */
  runners = [];

  /** How many of them are old. Waits are noted while any is. */
  watched = 0;
  watchedAt = Infinity;
  /** In the order of their ends. @type {Wait[]} */
  waits = [];
  coarse = false;
  /** The watcher's episode in which it last woke, and how many more stacks that may take. */
  episode = 0;
  capturesLeft = 0;
  /** How long its stacks have taken. */
  capturedMs = 0;

  /** @param {Work} root */
  constructor(root) {
    this.root = root;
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
    this.runners = [];
    this.waits = [];
  }

  /** @param {Work} work */
  addRunner(work) {
    if (work === this.root) return;
    if (this.runners.push(work) > MAX_RUNNERS) this.runners.splice(0, MAX_RUNNERS / 4);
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
    if (work.state !== 'ended') return work;
    if (++steps < MAX_STEPS) continue;
    const root = work.family?.root;
    return root?.state === 'ended' ? undefined : root;
  }
}

/** The work itself, and what ran inside it. @param {Work} work @param {Work[]} [runners] Its family's. */
function runnersOf(work, runners = work.family?.runners ?? []) {
  return [work, ...(work.family ? runners.filter(work.family.within(work)) : [])];
}

module.exports = { Family, nearestOpen, runnersOf };
