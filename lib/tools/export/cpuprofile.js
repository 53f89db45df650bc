// V8's .cpuprofile, for Chrome DevTools and VS Code. Entries are laid end to end.

const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { frameParser } = require('../../format/frames');
const { exactTimeline, HIDDEN } = require('../../analysis/timeline');
const { inTimeOrder, startOf } = require('./order');
const { isWaiting } = require('./waiting');

/** @typedef {import('../reader/model').Entry} Entry */
/** @typedef {{ id: number, callFrame: object, hitCount: number, children: number[] }} ProfileNode */

/** Long stretches are cut into samples for tools that count them, but not into more than this. */
const MAX_CUTS = 1_000_000;

/** DevTools knows these only directly under the root. Anywhere else it takes them for functions. */
const ROOT_STATES = ['(idle)', '(garbage collector)', '(program)'];

/** An editor can open a source only by its whole path. @param {string} file @param {string} [cwd] */
function urlOf(file, cwd) {
  if (!file || /^[a-z][a-z-]+:/i.test(file)) return file;
  return cwd || path.isAbsolute(file) ? pathToFileURL(path.resolve(cwd ?? '', file)).href : file;
}

/** The profile's nodes, made as samples need them. */
class Nodes {
  /** By node of the stack tree, or by name for the root's states. @type {Map<number | string, ProfileNode>} */
  #made = new Map();
  /** @type {Map<string, string>} */
  #scriptIds = new Map([['', '0']]);
  #root;

  constructor() {
    this.#root = this.#add(0, { name: '(root)', line: 0, column: 0 }, '');
  }

  /** Where a stack's samples go. @param {Entry} entry @param {number} leaf */
  get(entry, leaf) {
    const { tree } = entry;
    const name = tree.frames[tree.frame[leaf]];
    if (!ROOT_STATES.includes(name)) return this.#made.get(leaf) ?? this.#addStack(entry, leaf);
    const caller = tree.parent[leaf];
    if (name !== '(idle)' || !isWaiting(tree, leaf))
      return this.#made.get(name) ?? this.#addNamed(name, name, this.#root);
    // Viewers hide idle time, and a request's wait is what the user came to see.
    const above = this.#addStack(entry, caller);
    if (frameParser(tree)(tree.frame[caller]).kind === 'label') return above;
    return this.#made.get(leaf) ?? this.#addNamed(leaf, '(waiting)', above);
  }

  all() {
    return this.#made.values();
  }

  /** @param {Entry} entry @param {number} node */
  #addStack({ tree, header }, node) {
    const missing = [];
    for (let at = node; !this.#made.has(at); at = tree.parent[at]) missing.push(at);
    for (const at of missing.reverse()) {
      const frame = frameParser(tree)(tree.frame[at]);
      this.#add(at, frame, urlOf(frame.file, header?.cwd), this.#made.get(tree.parent[at]));
    }
    return /** @type {ProfileNode} */ (this.#made.get(node));
  }

  /** @param {number | string} key @param {string} name @param {ProfileNode} parent */
  #addNamed(key, name, parent) {
    return this.#add(key, { name, line: 0, column: 0 }, '', parent);
  }

  /**
   * @param {number | string} key
   * @param {{ name: string, line: number, column: number }} frame
   * @param {string} url
   * @param {ProfileNode} [parent]
   */
  #add(key, { name, line, column }, url, parent) {
    if (!this.#scriptIds.has(url)) this.#scriptIds.set(url, String(this.#scriptIds.size));
    const callFrame = {
      functionName: name === '(anonymous)' ? '' : name,
      scriptId: this.#scriptIds.get(url),
      url,
      lineNumber: line - 1,
      columnNumber: column - 1,
    };
    /** @type {ProfileNode} */
    const made = { id: this.#made.size + 1, callFrame, hitCount: 0, children: [] };
    this.#made.set(key, made);
    parent?.children.push(made.id);
    return made;
  }
}

/** @param {Entry[]} unordered @returns {Generator<string>} */
function* toCpuprofile(unordered) {
  const entries = inTimeOrder(unordered.filter(({ nodes }) => nodes.length > 0));
  const totalMs = entries.reduce((total, { weights }) => weights.reduce((a, b) => a + b, total), 0);
  const nodes = new Nodes();
  /** @type {number[]} */
  const samples = [];
  const timeDeltas = [0];
  let elapsedMs = 0;
  for (const entry of entries) {
    const stepMs = Math.max(Number(entry.header?.intervalMs) || 1, totalMs / MAX_CUTS);
    const timeline = exactTimeline(entry);
    for (let at = 0; at < timeline.length; at += 2) {
      if (timeline[at] === HIDDEN) continue;
      const node = nodes.get(entry, entry.nodes[timeline[at]]);
      const cuts = Math.max(1, Math.round(timeline[at + 1] / stepMs));
      node.hitCount += cuts;
      for (let cut = 0; cut < cuts; cut++) {
        const before = Math.round(elapsedMs * 1000);
        elapsedMs += timeline[at + 1] / cuts;
        samples.push(node.id);
        timeDeltas.push(Math.round(elapsedMs * 1000) - before);
      }
    }
  }
  // A sample lasts until the next, so the last needs one after it.
  samples.push(samples[samples.length - 1]);

  const startTime = startOf(entries[0]) * 1000;
  const endTime = startTime + Math.round(elapsedMs * 1000);
  let separator = '{"nodes":[';
  for (const node of nodes.all()) {
    yield separator + JSON.stringify(node);
    separator = ',';
  }
  yield `],${JSON.stringify({ startTime, endTime, samples, timeDeltas }).slice(1)}\n`;
}

module.exports = { toCpuprofile };
