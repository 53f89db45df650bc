// Assembles records from the lines of a log, in either format, or sums a plain collapsed file.
// Lines as the recorder wrote them are read here. Those that a collector changed go to collected.js.

const { Collected, labelFrameOf } = require('./collected');
const { InputError } = require('./errors');
const { isHeader, isStackList, isTimeline, leavesOf } = require('../../format/header');
const { LINE_FEED, LineCutter } = require('./lines');
const { plainStacks } = require('./plain');
const { Skipped } = require('./skipped');
const { Sums } = require('./sums');
const { StackTree } = require('./tree');
const { PIECE_BYTES, parseJson } = require('./wrapping');

/** @typedef {import('../../index').Header} Header */
/** @typedef {import('./model').Entry} Entry */
/** @typedef {{ header: Header, wanted: boolean, line: number, nodes: number[], weights: number[] }} Open */

const FORMAT_VERSION = 1;
const MAX_TREE_NODES = 20_000;
// A record that was cut short never ends. These say when to stop waiting.
const MAX_RECORDS_INSIDE = 32;
const MAX_STACKS = 1_000_000;

/** @param {Open} record @param {{ nodes: ArrayLike<number>, weights: ArrayLike<number>, count: number }} run */
function addStacks(record, { nodes, weights, count }) {
  for (let i = 0; i < count; i++) {
    record.nodes.push(nodes[i]);
    record.weights.push(weights[i]);
  }
}

/** @param {Open} record */
function addsUp({ header, weights }) {
  return Math.abs(weights.reduce((sum, weight) => sum + weight, 0) - header.ms) < 0.5;
}

/** @param {Open} record @param {(node: number, index: number) => boolean} isKept */
function keepStacks(record, isKept) {
  const kept = record.nodes.map(isKept);
  record.nodes = record.nodes.filter((_, i) => kept[i]);
  record.weights = record.weights.filter((_, i) => kept[i]);
}

/**
 * On a pipe, an application's line can land inside a record, and may end in a number. So can the
 * lines of another process's record. A record's own stacks start with its label and go on from there.
 * @param {Open} record
 * @param {InstanceType<typeof StackTree>} tree
 */
function dropForeignLines(record, tree) {
  keepStacks(record, (node) => /^\[[^;]*\];/.test(tree.path(node).join(';')));
  if (!addsUp(record))
    keepStacks(record, (node) => tree.path(node)[0] === labelFrameOf(record.header));
}

/** Takes a whole record's lines out of one that they landed in. @param {Open} outer @param {Open} inner */
function removeLinesOf(outer, inner) {
  const taken = new Set();
  let at = outer.nodes.length - 1;
  for (let i = inner.nodes.length - 1; i >= 0; i--) {
    while (
      at >= 0 &&
      (outer.nodes[at] !== inner.nodes[i] || outer.weights[at] !== inner.weights[i])
    )
      at--;
    taken.add(at--);
  }
  keepStacks(outer, (_, index) => !taken.has(index));
}

class LogParser {
  /** Whole records seen, wanted or not. */
  records = 0;

  #options;
  #tree;
  #skipped = new Skipped();
  #line = 0;
  #bytes = 0;
  /** Stacks outside records. They count only until a record shows that this is a log. @type {Sums | null} */
  #plain;
  /** Records that have not ended, oldest first. There are several only where writers are mixed. @type {(Open & { begunBefore: number })[]} */
  #open = [];
  #begun = 0;
  /** The first closing line that had no header. @type {{ id: string, line: number } | undefined} */
  #headless;
  /** The start of a stack line that was split, with no prefix added. @type {Buffer | null} */
  #firstPieces = null;

  #cutter = new LineCutter({
    onLines: (bytes) => this.#readLines(bytes),
    // In a log, one monstrous line of the application's must not hide the records after it.
    onTooLong: () => {
      if (this.#plain) throw this.#error('longer than the limit of 16 MiB', this.#line + 1);
    },
    onGap: (size, lostLine) => {
      this.#bytes += size;
      if (lostLine) this.#skipped.addLines(++this.#line);
    },
  });

  #collected = new Collected({
    onJson: (value, line) => this.#readJsonRecord(value, line),
    onCollapsed: (...parts) => this.#readCollected(...parts),
    onClosing: (closing) => this.#close(closing),
    onDamaged: (line, id) => this.#lose(line, id),
  });

  /**
   * @param {object} options
   * @param {string} options.file
   * @param {InstanceType<typeof StackTree>} [options.tree] Without one, the parser has its own, and
   *   replaces it when it is large.
   * @param {(header: Header) => boolean} options.wants
   * @param {(entry: Entry) => void} options.onEntry
   * @param {(header: Header) => void} [options.onUnwanted] For each of the other records.
   * @param {boolean} [options.isLog] Known to be a log, even before its first record.
   * @param {boolean} [options.needsRecords] Stacks outside records are only for a message.
   * @param {{ offset: number, line: number }} [options.from] What lies before the first chunk.
   */
  constructor(options) {
    this.#bytes = options.from?.offset ?? 0;
    this.#line = options.from?.line ?? 0;
    this.#options = options;
    this.#tree = options.tree ?? new StackTree();
    this.#plain = options.isLog ? null : new Sums();
  }

  /** How far the lines that were read reach. During onEntry, to the end of that record. */
  get reached() {
    return { offset: this.#bytes, line: this.#line };
  }

  /** @param {Buffer} chunk The next bytes. It is not kept. */
  push(chunk) {
    this.#cutter.push(chunk);
  }

  /** The file broke off, so its last line may have lost digits. */
  dropUnfinishedLine() {
    this.#cutter.dropUnfinished();
  }

  /** The file has ended. Returns its stacks if it had no records. */
  end() {
    this.#cutter.end();
    this.#collected.end();
    this.#abandon(() => true);
    if (!this.#plain) return undefined;
    return plainStacks(this.#tree, this.#plain.stacks(), this.#skipped.lines);
  }

  /** Frees the tree's native half, if it is the parser's own. */
  close() {
    if (!this.#options.tree) this.#tree.close();
  }

  /** Describes what was skipped since the last call, or returns ''. */
  takeSkipped() {
    return this.#skipped.take();
  }

  /** @param {string} message */
  #error(message, line = this.#line) {
    return new InputError(`${this.#options.file}, line ${line}: ${message}`);
  }

  /** @param {Buffer} bytes Whole lines. */
  #readLines(bytes) {
    for (let start = 0; start < bytes.length; ) {
      const before = this.#bytes;
      if (this.#firstPieces || this.#collected.busy) {
        this.#readOneLine(bytes.subarray(start, bytes.indexOf(LINE_FEED, start) + 1));
      } else {
        this.#readRun(bytes, start);
      }
      start += this.#bytes - before;
    }
  }

  /** @param {Buffer} line */
  #readOneLine(line) {
    if (this.#firstPieces) {
      this.#bytes -= this.#firstPieces.length;
      line = Buffer.concat([this.#firstPieces, line]);
      this.#firstPieces = null;
    }
    if (!this.#readRun(line, 0) && this.#collected.busy) this.#collect(line, false);
  }

  /** Reads lines as far as a marked one, and returns whether there was one. @param {Buffer} bytes @param {number} start */
  #readRun(bytes, start) {
    const open = this.#open;
    const hasEnough = this.#options.needsRecords && this.#tree.size > MAX_TREE_NODES;
    const wanted = this.#plain ? !hasEnough : open.some((record) => record.wanted);
    const run = this.#tree.scan(bytes, start, wanted);
    if (run.unreadable) this.#skipped.addLines(this.#line + run.firstUnreadable, run.unreadable);
    this.#line += run.lines;
    this.#bytes += run.consumed;
    if (run.failure) throw this.#error(run.failure);

    this.#plain?.add(run.nodes, run.weights, run.count);
    for (const record of open) addStacks(record, run);
    if (open[0]?.nodes.length > MAX_STACKS) this.#abandon((record) => record === open[0]);
    if (run.markedSize === 0) return false;

    const from = start + run.markedStart;
    const text = bytes.toString('utf8', from, from + run.markedSize);
    if (!this.#readUnwrapped(text)) {
      const line = bytes.subarray(bytes.lastIndexOf(LINE_FEED, from) + 1, start + run.consumed);
      const isPiece = open.length > 0 && text.startsWith('[') && line.length % PIECE_BYTES === 1;
      if (isPiece && line.length < 64 * PIECE_BYTES)
        this.#firstPieces = Buffer.from(line.subarray(0, -1));
      else this.#collect(line, true);
    }
    return true;
  }

  /** @param {Buffer} line With its end. @param {boolean} mayHaveMark */
  #collect(line, mayHaveMark) {
    const text = line.toString('latin1', 0, line.length - (line.at(-2) === 13 ? 2 : 1));
    this.#collected.read(text.replace(/^(?:\xef\xbb\xbf|\0+)/, ''), this.#line, mayHaveMark);
  }

  /** Returns whether it was a line of ours, as the recorder wrote it. @param {string} line */
  #readUnwrapped(line) {
    const collapsed = line.startsWith('#{');
    const value =
      collapsed || line.startsWith('{') ? parseJson(line.slice(collapsed ? 1 : 0)) : undefined;
    if (value?.windowprof_verdict !== undefined) return true;
    if (value?.windowprof !== undefined) {
      if (collapsed) this.#begin(value);
      else this.#readJsonRecord(value, this.#line);
      return true;
    }
    if (collapsed && typeof value?.end === 'string' && !this.#collected.awaits(value.end)) {
      this.#close(value);
      return true;
    }
    if (/^"windowprof": \d+,?$/.test(line)) {
      this.#skipped.advice = 'a record must be on one line, as `jq -c` writes it';
    }
    return false;
  }

  /** What came before was the application's output, and no loss. */
  #becomeLog() {
    if (this.#plain) this.#skipped.take();
    this.#plain = null;
  }

  /** @param {number} line @param {unknown} id */
  #lose(line, id) {
    this.#becomeLog();
    this.#skipped.addRecord(line, id);
    if (this.#headless && id === this.#headless.id && line > this.#headless.line) {
      this.#skipped.advice = 'the lines are newest first, and must be oldest first';
    }
  }

  /** @param {(record: Open & { begunBefore: number }) => boolean} isLost */
  #abandon(isLost) {
    for (const { line, header } of this.#open.filter(isLost)) this.#lose(line, header.id);
    this.#open = this.#open.filter((record) => !isLost(record));
  }

  /** @param {any} value @param {number} line */
  #checkVersion({ windowprof }, line) {
    if (!Number.isInteger(windowprof) || windowprof <= FORMAT_VERSION) return;
    throw this.#error(
      `log format version ${windowprof} is newer than this reader's ${FORMAT_VERSION}: upgrade windowprof`,
      line,
    );
  }

  /** A record with no stacks yet, or undefined if its header is damaged. @param {any} header @param {number} line @returns {Open | undefined} */
  #start(header, line) {
    this.#checkVersion(header, line);
    this.#becomeLog();
    const oldest = ++this.#begun - MAX_RECORDS_INSIDE;
    if (this.#open.length > 0) {
      this.#abandon((other) => other.begunBefore < oldest || other.header.id === header.id);
    }
    if (!this.#options.tree && this.#open.length === 0 && this.#tree.size > MAX_TREE_NODES) {
      this.#tree.close();
      this.#tree = new StackTree();
    }
    if (isHeader(header))
      return { header, wanted: this.#options.wants(header), line, nodes: [], weights: [] };
    this.#lose(line, header.id);
    return undefined;
  }

  /** @param {any} header */
  #begin(header) {
    const record = this.#start(header, this.#line);
    if (record) this.#open.push(Object.assign(record, { begunBefore: this.#begun }));
  }

  /** @param {{ end: string, timeline: unknown }} closing */
  #close(closing) {
    const { end } = closing;
    const at = this.#open.findIndex(({ header }) => header.id === end);
    if (at < 0) {
      // The lines before it were the rest of a record whose header is missing or damaged.
      this.#lose(this.#line, end);
      this.#headless ??= { id: end, line: this.#line };
      return;
    }
    const [record] = this.#open.splice(at, 1);
    if (record.nodes.length > 0 && !addsUp(record)) dropForeignLines(record, this.#tree);
    if (addsUp(record)) for (const outer of this.#open.slice(0, at)) removeLinesOf(outer, record);
    this.#finish(record, closing);
  }

  /** @param {any} value @param {number} line */
  #readJsonRecord(value, line) {
    this.#checkVersion(value, line);
    const { stacks, timeline, lines, tiers, ...header } = value;
    // An application may log what dump() resolved with, which is a header with no stacks.
    const record = stacks === undefined ? undefined : this.#start(header, line);
    if (!record) return;
    if (!isStackList(stacks)) return this.#lose(line, header.id);
    for (const { frames, ms } of record.wanted ? stacks : []) {
      record.nodes.push(this.#tree.intern(frames));
      record.weights.push(ms);
    }
    this.#finish(record, { timeline, lines, tiers });
  }

  /** @param {any} header @param {string[]} stacks Latin-1. @param {any} closing @param {number} line */
  #readCollected(header, stacks, closing, line) {
    const record = this.#start(header, line);
    if (!record) return;
    const bytes = Buffer.from(record.wanted ? `${stacks.join('\n')}\n` : '', 'latin1');
    for (let start = 0; start < bytes.length; ) {
      const run = this.#tree.scan(bytes, start, true);
      if (run.failure) throw this.#error(run.failure);
      addStacks(record, run);
      start += run.consumed;
    }
    this.#finish(record, closing);
  }

  /** @param {Open} record @param {any} closing */
  #finish(record, closing) {
    const { timeline = [] } = closing;
    const { header, nodes, weights, wanted } = record;
    if (wanted && !(addsUp(record) && isTimeline(timeline, nodes.length))) {
      return this.#lose(record.line, header.id);
    }
    this.records++;
    const { file, onEntry, onUnwanted } = this.#options;
    if (wanted)
      onEntry({
        header,
        tree: this.#tree,
        nodes,
        weights,
        timeline,
        unit: 'ms',
        file,
        ...leavesOf(closing, nodes.length),
      });
    else onUnwanted?.(header);
  }
}

module.exports = { LogParser };
