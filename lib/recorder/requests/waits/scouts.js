// Reads where a request waits while it still does.
//
// That needs the pending promise. A driver may give it. Otherwise only a promise hook can, which is
// too dear for every request. So when a label has had a wait whose `await` is not known, its next
// requests are *scouts*: the hook is on while they run, and notes what they await.

const { now } = require('../../clock');
const { addon } = require('../../engine/binary');
const { sitesAwaiting } = require('../../host/stacks');
const { pathOf } = require('../labels/patterns');
const { PENDING } = require('./line');
const { openWait } = require('./unfinished');

/** @import { Family } from '../family' */
/** @import { Work } from '../work' */
/** @import { Stack } from './stacks' */
/** @import { Wait } from './wait' */
/** @import { Watch } from './watch' */
/** @typedef {{ promise: object, at: number, stack: Stack }} Chain */

const MAX_WANTED = 8;
const SCOUTS_PER_LABEL = 2;
const MAX_OPEN = 32;
const WANTED_MS = 120_000;
/** How many requests that only begin like a wanted label are named, before giving up on it. */
const MAX_TRIES = 500;

const AGREED_MS = 50;

const MAX_AWAITS = 256;
const MAX_READ = 48;
const READ_MS = 0.02;

/** Awaits that begin this close to a call cannot be told apart by time. */
const TOGETHER_MS = 5;

/** @param {{ promise: object }} one */
const isPending = ({ promise }) => addon.promiseState(promise) === PENDING;

/** The frames as far as the application's innermost. @param {Stack} stack */
const ownPart = ({ frames, waiter }) => `${frames.slice(0, frames.lastIndexOf(waiter))}${waiter};`;

/** What a label's requests begin with: `GET /users/` for `GET /users/:id`. @param {Work} work @param {string} label */
function prefixOf(work, label) {
  const raw = work.rawName();
  if (raw === '') return '';
  const at = raw.indexOf(' ') + 1;
  const start = raw.slice(0, at) + pathOf(raw.slice(at));
  if (!label.startsWith(raw.slice(0, at))) return start; // Its path does not tell its label.
  let length = 0;
  while (length < start.length && start[length] === label[length]) length++;
  return start.slice(0, length);
}

/** The chains that lead no further. @param {Chain[]} chains Oldest first. */
function leavesOf(chains) {
  const byPath = new Map(chains.toReversed().map((chain) => [ownPart(chain.stack), chain]));
  const paths = [...byPath.keys()];
  const leaves = paths.filter(
    (path) => !paths.some((other) => other !== path && other.startsWith(path)),
  );
  const shared = paths
    .filter((path) => leaves.every((leaf) => leaf.startsWith(path)))
    .sort()
    .at(-1);
  return {
    leaves: leaves.map((path) => /** @type {Chain} */ (byPath.get(path))),
    shared: shared === undefined ? undefined : byPath.get(shared),
  };
}

class Scouts {
  /** Whether any label wants one. Every request reads it. */
  wanted = false;
  /** @type {Map<string, { prefix: string, left: number, tries: number, until: number }>} */
  #labels = new Map();
  /** The latest scouts that have not ended, with their labels. @type {Map<Work, string>} */
  open = new Map();
  /** Where each label's scouts all wait, as of one moment. @type {Map<string, Wait | null>} */
  #agreed = new Map();
  #agreedAt = -Infinity;
  #host;
  #stacks;
  #budget;

  /** @param {import('../../host/registry').Registry} host @param {import('./stacks').Stacks} stacks @param {import('../budget').Budget} budget */
  constructor(host, stacks, budget) {
    this.#host = host;
    this.#stacks = stacks;
    this.#budget = budget;
  }

  /** @param {Work} example @param {string} label */
  want(example, label) {
    if (this.#labels.has(label)) return;
    // Those that went out after it began have yet to tell.
    const out = [...this.open].filter(
      ([scout, its]) => its === label && scout.start > example.start,
    );
    if (out.length >= SCOUTS_PER_LABEL) return;
    if (this.#labels.size >= MAX_WANTED)
      this.#labels.delete(this.#labels.keys().next().value ?? '');
    this.#labels.set(label, {
      prefix: prefixOf(example, label),
      left: SCOUTS_PER_LABEL,
      tries: MAX_TRIES,
      until: now() + WANTED_MS,
    });
  }

  /** At each sweep. @param {boolean} affordable @param {number} time */
  allow(affordable, time) {
    for (const [label, { until }] of this.#labels) if (until < time) this.#labels.delete(label);
    this.wanted = affordable && this.#labels.size > 0;
  }

  /** Whether a work that is beginning is to be a scout. @param {Work} work */
  picks(work) {
    const raw = work.rawName();
    for (const [label, want] of this.#labels) {
      if (want.prefix === '' ? work.label !== label : !raw.startsWith(want.prefix)) continue;
      const fits = !label.startsWith(want.prefix) || work.name() === label;
      if (fits ? --want.left === 0 : --want.tries === 0) this.#labels.delete(label);
      if (!fits) continue;
      if (this.open.set(work, label).size > MAX_OPEN) this.open.delete([...this.open.keys()][0]);
      return true;
    }
    return false;
  }

  /** Where all the scouts of its label are stuck at one place, that is taken for a work's own. @param {Work} work @param {string} label @param {number} time */
  likelyWait(work, label, time) {
    if (time - this.#agreedAt > AGREED_MS) {
      this.#agreedAt = time;
      this.#agreed.clear();
      for (const [scout, its] of this.open) {
        const wait = scout.family?.watch?.asleep && scout.name() === its && openWait(scout, time);
        const known = this.#agreed.get(its);
        if (!wait) continue;
        const isSame =
          known === undefined ||
          (known !== null &&
            known.what === wait.what &&
            known.found.stack?.site === wait.found.stack?.site);
        this.#agreed.set(its, isSame ? wait : null);
      }
    }
    return this.#agreed.get(label)?.over(work.family?.waits.at(-1)?.until ?? work.start, time);
  }

  /** @param {Watch} watch @param {object} promise */
  note(watch, promise) {
    if (!watch.awaits || watch.awaits.push({ promise, at: now() }) < MAX_AWAITS) return;
    watch.awaits = watch.awaits.filter(isPending).slice(-MAX_AWAITS / 2);
    watch.readCount = -1;
  }

  /** Finds who awaits a call, by the promise that its driver gave. @param {Wait} call */
  readCall(call) {
    call.found.read = true;
    this.#read(/** @type {object} */ (call.promise), (stack) => {
      call.found.stack ??= stack;
    });
  }

  /** Finds what a scout is waiting for, in a moment. @param {Family} family @param {Watch} watch */
  readScout(family, watch) {
    const pending = (watch.awaits ?? []).filter(isPending);
    const seen = new Set();
    const distinct = pending.filter(({ promise }) => !seen.has(promise) && seen.add(promise));
    if (distinct.length > MAX_READ) distinct.splice(MAX_READ / 2, distinct.length - MAX_READ);
    watch.awaits = distinct;
    watch.readCount = distinct.length;
    /** @type {Chain[]} */
    const chains = [];
    let left = distinct.length;
    if (left === 0) this.#place(family, watch, chains);
    for (const awaited of distinct) {
      this.#read(awaited.promise, (stack) => {
        if (stack) chains.push({ ...awaited, stack });
        if (--left === 0 && family.watch === watch) this.#place(family, watch, chains);
      });
    }
  }

  /** @param {Family} family @param {Watch} watch @param {Chain[]} chains */
  #place(family, watch, chains) {
    const { leaves, shared } = leavesOf(chains);
    const calls = family.openCalls().filter(({ kind }) => kind !== 'connecting');
    for (const call of calls) {
      const close = leaves.filter(({ at }) => Math.abs(at - call.from) <= TOGETHER_MS);
      const isAmong = close.length > 1 || (close.length === 0 && calls.length === 1);
      if (close.length === 1) call.found.stack ??= close[0].stack;
      if (isAmong) call.found.around = shared?.stack;
      call.found.awaited = (isAmong || close.length === 1) && shared !== undefined;
    }
    const chain = shared ?? leaves.at(-1);
    if (calls.some(({ found }) => found.awaited) || (!chain && calls.length > 0)) return;
    watch.asleep = {
      promise: chain?.promise,
      stack: chain?.stack,
      from: chain?.at ?? family.waits.at(-1)?.until ?? family.root.start,
    };
  }

  /** @param {object} promise @param {(stack: Stack | undefined) => void} onStack */
  #read(promise, onStack) {
    this.#budget.spend(READ_MS);
    sitesAwaiting(
      promise,
      this.#host.guard((sites) => onStack(this.#stacks.ofWait(sites))),
    );
  }
}

module.exports = { Scouts };
