// Assembles records from the lines of a log, in either format, or sums a plain collapsed file.

const { InputError } = require('./errors');
const { isHeader, isStackList, isTimeline } = require('./header');
const { Sums } = require('./sums');

/** @typedef {import('../index').Header} Header */
/** @typedef {import('./model').Entry} Entry */
/** @typedef {import('./tree').StackTree} StackTree */
/** @typedef {{ header: Header, wanted: boolean, line: number, nodes: number[], weights: number[] }} Open */

const FORMAT_VERSION = 1;
const MAX_LINE_BYTES = 16 * 1024 * 1024;
const LINE_FEED = 10;

/** @param {string} text @returns {any} */
function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** What was skipped, and where it first happened. */
class Skipped {
  lines = 0;
  records = 0;
  first = Number.POSITIVE_INFINITY;

  /** @param {'lines' | 'records'} what @param {number} line */
  add(what, line, count = 1) {
    this[what] += count;
    this.first = Math.min(this.first, line);
  }

  /** '' if nothing was. */
  describe() {
    const parts = [];
    if (this.lines) parts.push(counted(this.lines, 'unreadable line'));
    if (this.records) parts.push(`${counted(this.records, 'record')} cut short or damaged`);
    return parts.length ? `skipped ${parts.join(' and ')}, first at line ${this.first}` : '';
  }
}

class LogParser {
  /** Whole records seen, wanted or not. */
  records = 0;

  #options;
  #skipped = new Skipped();
  #line = 0;
  #bytes = 0;
  /** The start of a line whose end has not come yet. @type {Buffer[]} */
  #partial = [];
  #partialSize = 0;
  /** Stacks outside records. They count only until a record shows that this is a log. @type {Sums | null} */
  #plain;
  /** @type {Open | null} */
  #open = null;
  /** The last header was damaged, so its closing line is no further loss. */
  #headerSkipped = false;

  /**
   * @param {object} options
   * @param {string} options.file
   * @param {StackTree} options.tree
   * @param {(header: Header) => boolean} options.wants
   * @param {(entry: Entry) => void} options.onEntry
   * @param {boolean} [options.isLog] Known to be a log, even before its first record.
   * @param {{ offset: number, line: number }} [options.from] What lies before the first chunk.
   */
  constructor(options) {
    this.#bytes = options.from?.offset ?? 0;
    this.#line = options.from?.line ?? 0;
    this.#options = options;
    this.#plain = options.isLog ? null : new Sums();
  }

  /** How far the lines that were read reach. During onEntry, to the end of that record. */
  get reached() {
    return { offset: this.#bytes, line: this.#line };
  }

  /** Whether nothing that was pushed still waits for more. */
  get settled() {
    return this.#open === null && this.#partialSize === 0;
  }

  /** @param {Buffer} chunk The next bytes. It is not kept. */
  push(chunk) {
    let start = 0;
    if (this.#partialSize > 0) {
      start = chunk.indexOf(LINE_FEED) + 1;
      this.#hold(start === 0 ? chunk : chunk.subarray(0, start));
      if (start === 0) return;
      this.#readPartial();
    }
    this.#hold(chunk.subarray(this.#readLines(chunk, start)));
  }

  /** The file has ended. Returns its stacks if it had no records. */
  end() {
    if (this.#partialSize > 0) this.push(Buffer.of(LINE_FEED));
    this.#abandon();
    return this.#plain?.stacks();
  }

  /** Describes what was skipped since the last call, or returns ''. */
  takeSkipped() {
    const description = this.#skipped.describe();
    this.#skipped = new Skipped();
    return description;
  }

  /** @param {string} message */
  #error(message, line = this.#line) {
    return new InputError(`${this.#options.file}, line ${line}: ${message}`);
  }

  /** @param {Buffer} bytes */
  #hold(bytes) {
    this.#partialSize += bytes.length;
    if (this.#partialSize <= MAX_LINE_BYTES) {
      if (bytes.length > 0) this.#partial.push(Buffer.from(bytes));
    } else if (this.#plain) {
      throw this.#error('longer than the limit of 16 MiB', this.#line + 1);
    }
  }

  #readPartial() {
    if (this.#partialSize <= MAX_LINE_BYTES) {
      this.#readLines(Buffer.concat(this.#partial), 0);
    } else {
      // In a log, one monstrous line of the application's must not hide the records after it.
      this.#skipped.add('lines', ++this.#line);
      this.#bytes += this.#partialSize;
    }
    this.#partial = [];
    this.#partialSize = 0;
  }

  /** Returns where the whole lines ended. @param {Buffer} bytes @param {number} start */
  #readLines(bytes, start) {
    while (start < bytes.length) {
      const open = this.#open;
      const run = this.#options.tree.scan(bytes, start, open ? open.wanted : this.#plain !== null);
      if (run.lines === 0) break;
      if (run.unreadable) {
        this.#skipped.add('lines', this.#line + run.firstUnreadable, run.unreadable);
      }
      this.#line += run.lines;
      this.#bytes += run.consumed;
      if (run.failure) throw this.#error(run.failure);

      if (open) {
        for (let i = 0; i < run.count; i++) {
          open.nodes.push(run.nodes[i]);
          open.weights.push(run.weights[i]);
        }
      } else {
        this.#plain?.add(run.nodes, run.weights, run.count);
      }
      if (run.jsonSize) {
        const from = start + run.jsonStart;
        this.#readJson(bytes.toString('utf8', from, from + run.jsonSize));
      }
      start += run.consumed;
    }
    return start;
  }

  /** @param {string} line */
  #readJson(line) {
    const value = parseJson(line.startsWith('#') ? line.slice(1) : line);
    if (value === undefined) this.#salvage(line);
    else if (value?.windowprof !== undefined) this.#begin(value, line.startsWith('#'));
    else if (line.startsWith('#') && typeof value.end === 'string') this.#close(value);
  }

  /** A record may start in the middle of a line that another writer left unfinished. @param {string} line */
  #salvage(line) {
    const opening = /^#?\{"windowprof":\d|#?\{"windowprof":\d+,"id"/g;
    const starts = Array.from(line.matchAll(opening), (match) => match.index);
    const last = starts.at(-1) ?? 0;
    const torn = last > 0 ? starts.length - 1 : starts.length;
    if (torn > 0) {
      this.#startRecord();
      this.#skipped.add('records', this.#line, torn);
      this.#headerSkipped = true;
    }
    if (last > 0) this.#readJson(line.slice(last));
  }

  #startRecord() {
    this.#abandon();
    if (this.#plain) this.#skipped = new Skipped();
    this.#plain = null;
  }

  #abandon() {
    if (this.#open) this.#skipped.add('records', this.#open.line);
    this.#open = null;
  }

  /** @param {any} value @param {boolean} collapsed */
  #begin(value, collapsed) {
    if (Number.isInteger(value.windowprof) && value.windowprof > FORMAT_VERSION) {
      throw this.#error(
        `log format version ${value.windowprof} is newer than this reader's ${FORMAT_VERSION}: upgrade windowprof`,
      );
    }
    // An application may log what dump() resolved with, which is a header with no stacks.
    if (!collapsed && value.stacks === undefined) return;
    this.#startRecord();
    if (!isHeader(value) || !(collapsed || isStackList(value.stacks))) {
      this.#skipped.add('records', this.#line);
      this.#headerSkipped = collapsed;
    } else if (collapsed) {
      this.#open = this.#opened(value);
    } else {
      const { stacks, timeline, ...header } = value;
      const record = this.#opened(header);
      for (const { frames, ms } of record.wanted ? stacks : []) {
        record.nodes.push(this.#options.tree.intern(frames));
        record.weights.push(ms);
      }
      this.#finish(record, timeline);
    }
  }

  /** @param {Header} header @returns {Open} */
  #opened(header) {
    const wanted = this.#options.wants(header);
    return { header, wanted, line: this.#line, nodes: [], weights: [] };
  }

  /** @param {{ end: string, timeline: unknown }} closing */
  #close({ end, timeline }) {
    const record = this.#open;
    const known = this.#headerSkipped;
    this.#headerSkipped = false;
    if (record?.header.id === end) {
      this.#open = null;
      this.#finish(record, timeline);
    } else if (record) {
      this.#abandon();
    } else {
      // The lines before it were the rest of a record whose header is missing or was counted.
      this.#startRecord();
      if (!known) this.#skipped.add('records', this.#line);
    }
  }

  /** @param {Open} record @param {any} timeline */
  #finish(record, timeline = []) {
    const { file, tree, onEntry } = this.#options;
    if (record.wanted && !addsUp(record)) dropForeignLines(record, tree);
    if (record.wanted && !(addsUp(record) && isTimeline(timeline, record.nodes.length))) {
      this.#skipped.add('records', record.line);
      return;
    }
    this.records++;
    const { header, nodes, weights } = record;
    if (record.wanted) onEntry({ header, tree, nodes, weights, timeline, unit: 'ms', file });
  }
}

/** @param {Open} record */
function addsUp({ header, weights }) {
  return Math.abs(weights.reduce((sum, weight) => sum + weight, 0) - header.ms) < 0.5;
}

/**
 * On a pipe, an application's line can land inside a record, and may end in a number. A record's
 * own stacks start with a bracketed frame and go on from there.
 * @param {Open} record
 * @param {StackTree} tree
 */
function dropForeignLines(record, tree) {
  const own = record.nodes.map((node) => /^\[[^;]*\];/.test(tree.path(node).join(';')));
  record.nodes = record.nodes.filter((_, i) => own[i]);
  record.weights = record.weights.filter((_, i) => own[i]);
}

module.exports = { LogParser, counted };
