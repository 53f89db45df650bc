// The last resort, for a wait whose function nothing else tells, such as a lock's: V8's promise hook.
// It is on only while some request needs it, since every promise of every request then costs more.

const { now } = require('../../clock');
const { Call, Wait } = require('./call');

/** @import { Family } from '../family' */
/** @import { Kind } from './call' */

/** @type {Kind} */
const AWAIT = { role: 'await', describe: (_, what) => what };

const EVENT_MS = 0.0003;
const EVENTS_PER_CHECK = 500;

/** The first jobs after a wait are often a library's, with no path to the application. */
const TRIES_PER_WAIT = 100;

class Awaits {
  /** Those that want the hook, and whether they need it or only might. @type {Map<Family, boolean>} */
  #wanting = new Map();
  /** For each `await` of a thenable, V8 tells of the function's own promise again. @type {WeakMap<object, object>} */
  #heard = new WeakMap();
  #hook;
  #owners;
  #calls;
  #stacks;

  /**
   * @param {import('./index').Senses} senses
   * @param {import('./calls').Calls} calls
   * @param {import('./stacks').Stacks} stacks
   */
  constructor({ owners, promiseHook }, calls, stacks) {
    this.#owners = owners;
    this.#calls = calls;
    this.#stacks = stacks;
    this.#hook = promiseHook((awaited) => this.#onEvent(awaited));
  }

  /** @param {Family} family @param {boolean} isNeeded */
  want(family, isNeeded) {
    this.#wanting.set(family, isNeeded);
  }

  /** @param {Family} family */
  drop(family) {
    this.#wanting.delete(family);
  }

  /** Turns the hook on or off. @param {number} time */
  tune(time) {
    const { budget } = this.#stacks;
    budget.spend(this.#hook.weight * EVENT_MS);
    this.#hook.weight = 0;
    const isNeeded = this.#wanting.size > 0 && [...this.#wanting.values()].includes(true);
    const isOn = this.#wanting.size > 0 && budget.allows(time, isNeeded);
    if (this.#hook.isOn && !isOn) {
      for (const family of this.#wanting.keys())
        Object.assign(family, { coarse: true, awaitsHeard: false });
    }
    this.#hook.turn(isOn);
    return isOn;
  }

  /** A promise was made or settled. @param {object | undefined} awaited The one that it continues, if any. */
  #onEvent(awaited) {
    if (++this.#hook.weight >= EVENTS_PER_CHECK) this.tune(now());
    const work = this.#owners.current();
    const family = work?.family;
    if (!work || !family || !this.#wanting.has(family)) return;
    // A subclass may settle by means of its own, and look pending for ever.
    if (
      family.awaitsHeard &&
      awaited?.constructor === Promise &&
      this.#heard.get(awaited) !== work
    ) {
      this.#heard.set(awaited, work);
      this.#calls.stamp(AWAIT, undefined).promise = awaited;
    }
    const { unnamed } = family;
    if (!unnamed || unnamed.call?.isOpen) return;
    const isInJob = this.#hook.isInJob();
    // If a callback goes on to await something, what resumes next was not what waited in the gap.
    if (!isInJob && (unnamed.call || !awaited)) return;
    const stack = isInJob ? this.#stacks.ofResumed(family) : null;
    if (isInJob && !stack && ++unnamed.tries < TRIES_PER_WAIT) return;
    family.unnamed = undefined;
    if (unnamed.call) {
      Wait.of(unnamed.call).chain = stack;
      return;
    }
    family.unnamedMs = 0;
    const wait = new Wait(new Call(AWAIT, work, undefined, this.#hook.wokenBy()));
    family.addWait(Object.assign(wait.settle(), { from: unnamed.since, chain: stack }));
  }
}

module.exports = { Awaits };
