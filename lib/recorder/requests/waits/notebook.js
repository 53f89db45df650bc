// Keeps the waits of all families inside one limit on memory.

/** @import { Family } from '../family' */
/** @import { Wait } from './wait' */

/** With its findings, the numbers that V8 keeps apart from them, and a share of its text. */
const BYTES_PER_WAIT = 400;

/** However many requests are open, each keeps this many. */
const LEAST_PER_FAMILY = 4;
const MOST_PER_FAMILY = 4096;

/** A wait that follows one for the same thing within this time is one more round of a loop. */
const LOOP_GAP_MS = 10;

/** Joins the rounds of loops. A held trigger may still have them, so they are copied. @param {Wait[]} waits */
function joinLoops(waits) {
  /** @type {Wait[]} */
  const joined = [];
  for (const wait of waits) {
    const last = joined.at(-1);
    const [a, b] = [last?.found.stack, wait.found.stack];
    const alike =
      last &&
      last.what === wait.what &&
      last.work === wait.work &&
      (!a || !b || a.frames === b.frames);
    if (alike && wait.from - last.until < LOOP_GAP_MS) {
      const { ready, count } = wait.found;
      joined[joined.length - 1] = last.over(Math.min(last.from, wait.from), wait.until, {
        ready,
        stack: a ?? b,
        count: last.found.count + count,
      });
    } else {
      joined.push(wait);
    }
  }
  return joined;
}

/** Those that go are still counted, with the longest of their kind. @param {Wait[]} waits @param {number} count */
function longestOf(waits, count) {
  const sorted = waits.toSorted((a, b) => b.until - b.from - (a.until - a.from));
  const kept = new Set(sorted.slice(0, count));
  const heirs = new Map([...kept].reverse().map((wait) => [wait.what, wait]));
  for (const wait of sorted.slice(count)) {
    const heir = heirs.get(wait.what);
    if (heir) heir.found.count += wait.found.count;
  }
  return waits.filter((wait) => kept.has(wait));
}

class Notebook {
  #count = 0;
  #capacity;

  /** @param {number} maxBytes */
  constructor(maxBytes) {
    this.#capacity = Math.floor(maxBytes / BYTES_PER_WAIT);
  }

  /** @param {Family} family @param {Wait} wait */
  add(family, wait) {
    const { length } = family.waits;
    const full = this.#count >= this.#capacity && length >= LEAST_PER_FAMILY;
    if (full || length >= MOST_PER_FAMILY) this.#halve(family);
    family.addWait(wait);
    this.#count++;
  }

  /** Its waits are no longer counted. @param {Family} family */
  close(family) {
    this.#count -= family.waits.length;
  }

  /** @param {Family} family */
  #halve(family) {
    const before = family.waits.length;
    const half = Math.ceil(before / 2);
    family.waits = joinLoops(family.waits);
    if (family.waits.length > half) {
      family.waits = longestOf(family.waits, half);
      family.coarse = true;
    }
    this.#count -= before - family.waits.length;
  }
}

module.exports = { Notebook };
