// Moves the entries of one build to trees of original frames.

const { formatFrame, frameParser, parseFrame } = require('../../../format/frames');
const { ownFrames } = require('../../../analysis/culprit');
const { causeOf } = require('../errors');
const { printable } = require('../printable');
const { findMap, placesOf } = require('./files');
const { Script } = require('./script');

/** @typedef {import('../model').Entry} Entry */
/** @typedef {import('../../../format/frames').Frame} Frame */

/** @param {Frame} a @param {Frame} b */
const byPosition = (a, b) => a.line - b.line || a.column - b.column;

/** Innermost first. @param {Entry} entry @returns {Frame[][]} */
function waitingStacks({ tree, nodes }) {
  const frameOf = frameParser(tree);
  return nodes.flatMap((leaf) => {
    const stack = [];
    for (let node = leaf; node !== 0; node = tree.parent[node])
      stack.push(frameOf(tree.frame[node]));
    return stack.at(-2)?.name === '[waiting]' ? [stack] : [];
  });
}

/**
 * The function that an `await` is in. The record's waiting stacks have it, at its definition.
 * @param {Frame} site @param {Frame[][]} stacks
 */
function functionOf(site, stacks) {
  return stacks
    .flat()
    .filter(({ name, file }) => name === site.name && file === site.file)
    .sort(byPosition)
    .findLast((frame) => byPosition(frame, site) <= 0);
}

class Mapper {
  #cwd;
  #folder;
  #onProblem;
  /** By file. Nothing for one that has no usable map. @type {Map<string, Script | undefined>} */
  #scripts = new Map();
  /** @type {Map<string, string>} */
  #definitions = new Map();
  /** For each tree, the original node of each generated one. @type {WeakMap<Entry['tree'], Map<number, number>>} */
  #moved = new WeakMap();

  /**
   * @param {string} cwd Where the process ran.
   * @param {string | undefined} folder Where to look first.
   * @param {(file: string, problem: string) => void} onProblem
   */
  constructor(cwd, folder, onProblem) {
    this.#cwd = cwd;
    this.#folder = folder;
    this.#onProblem = onProblem;
  }

  /** Whether a later build has written over any of its maps. */
  get outdated() {
    return [...this.#scripts.values()].some((script) => script?.replaced);
  }

  /** @param {Entry} entry @param {Entry['tree']} tree The same for every entry of one tree. @returns {Entry} */
  move(entry, tree) {
    const from = entry.tree;
    const moved = this.#moved.get(from) ?? new Map([[0, 0]]);
    this.#moved.set(from, moved);
    const target = (/** @type {number} */ node) => /** @type {number} */ (moved.get(node));
    const nodes = entry.nodes.map((node) => {
      const missing = [];
      for (let at = node; !moved.has(at); at = from.parent[at]) missing.push(at);
      for (const at of missing.reverse()) {
        const frame = this.#definition(from.frames[from.frame[at]]);
        moved.set(at, tree.child(target(from.parent[at]), frame));
      }
      return target(node);
    });
    return { ...entry, tree, nodes, header: this.#header(entry), lines: this.#lines(entry) };
  }

  /** A line has no column, so one that is many lines of the source, as in a minified script, is dropped. @param {Entry} entry @returns {Entry['lines']} */
  #lines({ tree, nodes, lines }) {
    return lines?.flatMap(([stack, line, ms]) => {
      const text = tree.frames[ownFrames(tree, nodes[stack])[0] ?? 0];
      const frame = parseFrame(text);
      const original = parseFrame(this.#definition(text));
      const script = this.#scripts.get(frame.file.replaceAll('\\', '/'));
      const moved = script ? script.lineOf(frame, line) : line;
      return moved && original.kind === 'own' ? [[stack, moved, ms]] : [];
    });
  }

  /** @param {Entry} entry */
  #header(entry) {
    if (!entry.header) return null;
    const header = { ...entry.header };
    const { deopts, awaits, error, stuck, holders, allocations } = header;
    if (deopts)
      header.deopts = deopts.map((one) => ({ ...one, frame: this.#definition(one.frame) }));
    /** @param {string | undefined} text */
    const original = (text) => text && this.#site(text, entry);
    /** @template {{ site?: string, from?: string }} T @param {T} one */
    const moved = (one) => ({
      ...one,
      ...(one.site && { site: original(one.site) }),
      ...(one.from && { from: original(one.from) }),
    });
    if (awaits) header.awaits = awaits.map(moved);
    if (stuck) header.stuck = stuck.map(moved);
    if (holders) header.holders = holders.map(moved);
    if (allocations) {
      const stacks = allocations.stacks.map((stack) => ({
        ...stack,
        frames: stack.frames.map((frame) => this.#definition(frame)),
      }));
      header.allocations = { ...allocations, stacks };
    }
    if (error?.frame) {
      const frame = this.#rewrite(error.frame, (script, site) => script.statement(site));
      header.error = { ...error, frame };
    }
    return header;
  }

  /**
   * In a bundle, the recorder takes a dependency's `await` for the application's. The application's
   * function is further out in that stack, and has only its definition.
   * @param {string} text @param {Entry} entry
   */
  #site(text, entry) {
    const site = parseFrame(text);
    const stacks = waitingStacks(entry);
    const inside = functionOf(site, stacks);
    const original = this.#rewrite(text, (script) => script.statement(site, inside));
    if (!inside || parseFrame(original).kind !== 'dependency') return original;
    const stack = stacks.find((frames) => frames.includes(inside)) ?? [];
    const outer = stack
      .slice(stack.indexOf(inside))
      .map((one) => this.#definition(formatFrame(one)));
    return outer.find((one) => parseFrame(one).kind === 'own') ?? original;
  }

  /** @param {string} text */
  #definition(text) {
    const original =
      this.#definitions.get(text) ??
      this.#rewrite(text, (script, frame) => script.definition(frame));
    this.#definitions.set(text, original);
    return original;
  }

  /**
   * @param {string} text
   * @param {(script: Script, frame: Frame) => Parameters<typeof formatFrame>[0]} original
   */
  #rewrite(text, original) {
    const frame = parseFrame(text);
    if (!frame.line || (frame.kind !== 'own' && frame.kind !== 'dependency')) return text;
    const file = frame.file.replaceAll('\\', '/');
    try {
      if (!this.#scripts.has(file)) {
        const found = findMap(file, placesOf(file, this.#cwd, this.#folder));
        this.#scripts.set(file, found && new Script(file, this.#cwd, found));
      }
      const script = this.#scripts.get(file);
      // Spelled as a tree spells it, so that a header's frames are found in the stacks.
      return script ? printable(formatFrame(original(script, frame))).replaceAll(';', ',') : text;
    } catch (error) {
      this.#scripts.set(file, undefined);
      // Few packages publish their maps, and nobody who reads the warning could mend that.
      if (frame.kind === 'own') this.#onProblem(file, causeOf(error));
      return text;
    }
  }
}

module.exports = { Mapper };
