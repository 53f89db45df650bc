// The stack tree that every reader fills. C interns, and this class mirrors the result.

const os = require('node:os');
const { loadReader } = require('../../addon');
const { InputError } = require('./errors');
const { printable } = require('./printable');

/** Loaded with the first tree, so that commands which read nothing do without it. @type {any} */
let native;

// These two are as in src/reader/stacks.h.
const MAX_DEPTH = 32768;
const WP_ETOODEEP = -2;

// In a container, the machine's memory is not ours. The copies on this side take as much again.
const MAX_BYTES = Math.min(os.totalmem() / 2, (process.constrainedMemory() || Infinity) / 4);

const TOO_DEEP = `a stack is deeper than the limit of ${MAX_DEPTH} frames`;
const NO_NODES = new Uint32Array(0);
const NO_WEIGHTS = new Float64Array(0);

// scan() lends these to its caller until its next call.
const scanned = { nodes: new Uint32Array(16384), weights: new Float64Array(16384) };
const report = new Float64Array(8);

/** @param {number} status */
function describeFailure(status) {
  return status === WP_ETOODEEP
    ? TOO_DEEP
    : 'too many distinct stacks to hold in memory: narrow the input with a filter';
}

/** @param {Uint32Array} array @param {number} length */
function resized(array, length) {
  const grown = new Uint32Array(length);
  grown.set(array);
  return grown;
}

/**
 * A stack is a node: a frame on top of a shorter stack. Node 0 is the empty stack, and a parent's
 * id is lower than its children's. The tree only grows, and may hold nodes that no entry uses.
 */
class StackTree {
  /** Each frame's text, by frame id from 1. None holds a control character or a `;`. */
  frames = [''];
  /** Each node's caller. Replaced as the tree grows, and longer than `size`. */
  parent = new Uint32Array(256);
  /** Each node's frame id. Replaced as the tree grows, and longer than `size`. */
  frame = new Uint32Array(256);
  /** The number of nodes, with node 0. */
  size = 1;
  /** The packages that count as the application's in any of its entries. @type {string[] | undefined} */
  own;

  #handle;

  constructor() {
    native ??= loadReader();
    this.#handle = native.create(MAX_BYTES);
  }

  /** A node's frames, root first. @param {number} node */
  path(node) {
    const path = [];
    for (let at = node; at !== 0; at = this.parent[at]) path.push(this.frames[this.frame[at]]);
    return path.reverse();
  }

  /** The node of a whole stack. @param {string[]} frames Root first. @returns {number} */
  intern(frames) {
    const text = frames.map((frame) => frame.replaceAll(';', ',')).join(';');
    return this.#adopt(native.intern(this.#handle, Buffer.from(text)));
  }

  /** The node of `frame` called from `parent`. @param {number} parent @param {string} frame */
  child(parent, frame) {
    return this.#adopt(native.child(this.#handle, parent, Buffer.from(frame.replaceAll(';', ','))));
  }

  /**
   * Reads whole lines from `start`, up to and including the next marked line. The fields are
   * those of src/reader/scan.h, with offsets from `start`.
   * @param {Buffer} bytes
   * @param {number} start
   * @param {boolean} wanted If false, stacks are passed over.
   */
  scan(bytes, start, wanted) {
    const nodes = wanted ? scanned.nodes : NO_NODES;
    const weights = wanted ? scanned.weights : NO_WEIGHTS;
    const status = native.scan(this.#handle, bytes, start, nodes, weights, report);
    this.#mirror(report[7]);
    return {
      failure: status === 0 ? '' : describeFailure(status),
      nodes,
      weights,
      count: report[0],
      consumed: report[1],
      lines: report[2],
      unreadable: report[3],
      firstUnreadable: report[4],
      markedStart: report[5],
      markedSize: report[6],
    };
  }

  /** Frees the native half now. The tree can still be read, but not added to. */
  close() {
    native.clear(this.#handle);
    this.#handle = null;
  }

  /** @param {number} node Or a negative status. */
  #adopt(node) {
    if (node < 0) throw new InputError(describeFailure(node));
    this.#mirror(node);
    return node;
  }

  /** @param {number} lastNode */
  #mirror(lastNode) {
    if (lastNode < this.size) return;
    if (lastNode >= this.parent.length) {
      this.parent = resized(this.parent, lastNode * 2);
      this.frame = resized(this.frame, lastNode * 2);
    }
    const lastFrame = native.copyNodes(this.#handle, this.size, this.parent, this.frame);
    this.size = lastNode + 1;
    while (this.frames.length <= lastFrame) {
      this.frames.push(printable(native.frameText(this.#handle, this.frames.length)));
    }
  }
}

module.exports = { StackTree, MAX_DEPTH, TOO_DEEP };
