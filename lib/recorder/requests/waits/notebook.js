// Keeps the waits of all families inside one limit on memory.

const { Wait } = require('./story');

/** @import { Family } from '../family' */

/** With the numbers that V8 keeps apart from it, and a share of its text. */
const BYTES_PER_WAIT = 256;

/** However many requests are old, each keeps this many. */
const LEAST_PER_FAMILY = 2;
const MOST_PER_FAMILY = 4096;

/** A wait that follows one at the same place within this time is one more round of a loop. */
const LOOP_GAP_MS = 10;

/** Joins the rounds of loops. @param {Wait[]} waits */
function joinLoops(waits) {
  /** @type {Wait[]} */
  const joined = [];
  for (const wait of waits) {
    const last = joined.at(-1);
    const gap = last ? wait.from - last.until : Infinity;
    const alike =
      last?.what === wait.what && last?.stack === wait.stack && last?.work === wait.work;
    if (last && alike && gap > -2 && gap < LOOP_GAP_MS) {
      // A held trigger may still have the two.
      const both = new Wait(last.work, last.what, last.from, wait.ready, wait.until);
      joined[joined.length - 1] = Object.assign(both, {
        stack: last.stack,
        awaitedAt: last.awaitedAt,
        count: last.count + wait.count,
      });
    } else {
      joined.push(wait);
    }
  }
  return joined;
}

/** @param {Wait[]} waits @param {number} count */
function longestOf(waits, count) {
  const longest = new Set(
    waits.toSorted((a, b) => b.until - b.from - (a.until - a.from)).slice(0, count),
  );
  return waits.filter((wait) => longest.has(wait));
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
    family.waits.push(wait);
    this.#count++;
  }

  /** @param {Family} family */
  takeBack(family) {
    this.#count--;
    return family.waits.pop();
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
