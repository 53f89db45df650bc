// Counts what a file's reader had to skip.

const { counted } = require('../../analysis/wording');

/** A damaged record's header and closing line are never further apart than this many others. */
const MAX_IDS = 256;

class Skipped {
  lines = 0;
  /** The likely cause, and what to do about it. */
  advice = '';
  #records = 0;
  #first = Number.POSITIVE_INFINITY;
  /** The latest damaged records. @type {Set<string>} */
  #ids = new Set();

  /** @param {number} line The first of them. */
  addLines(line, count = 1) {
    this.lines += count;
    this.#first = Math.min(this.#first, line);
  }

  /** Counts it once, however many of its parts are met. @param {number} line @param {unknown} [id] */
  addRecord(line, id) {
    if (typeof id === 'string') {
      if (this.#ids.has(id)) return;
      this.#ids.add(id);
      if (this.#ids.size > MAX_IDS) this.#ids.delete(this.#ids.values().next().value ?? '');
    }
    this.#records++;
    this.#first = Math.min(this.#first, line);
  }

  /** Describes what was skipped since the last call, or returns ''. */
  take() {
    const parts = [];
    if (this.lines) parts.push(counted(this.lines, 'unreadable line'));
    if (this.#records) parts.push(`${counted(this.#records, 'record')} cut short or damaged`);
    const where = `first at line ${this.#first}${this.advice && `: ${this.advice}`}`;
    this.lines = 0;
    this.#records = 0;
    this.#first = Number.POSITIVE_INFINITY;
    this.advice = '';
    return parts.length ? `skipped ${parts.join(' and ')}, ${where}` : '';
  }
}

module.exports = { Skipped };
