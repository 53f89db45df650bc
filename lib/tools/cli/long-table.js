// A sorted table of a million rows or so. Its text waits outside the JavaScript heap, where it takes
// a quarter of the room, and is printed no faster than it is read.

const { once } = require('node:events');
const { InputError } = require('../reader/errors');
const { printable } = require('../reader/printable');
const { paint, print } = require('./terminal');

const MAX_MB = 512;
const PAGE_BYTES = 4 * 2 ** 20;
/** What the three numbers that are kept of a row cost, with room to grow and to sort. */
const INDEX_BYTES = 48;
const WIDEST_COLUMN = 48;
const ROWS_AT_ONCE = 500;

/** Resolves when standard output has room for more. */
async function drained() {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}

class LongTable {
  /** Rows as UTF-8, with tabs between cells. None lies across two pages. @type {Buffer[]} */
  #pages = [];
  /** How much of the last page is taken. */
  #used = 0;
  #bytes = 0;
  /** By row: what it is sorted by, its page, and where in that it starts. @type {Record<string, number[]>} */
  #rows = { order: [], page: [], start: [] };
  #titles;
  #widths;

  /** @param {string[]} titles One that starts with `>` aligns its column to the right. */
  constructor(titles) {
    this.#titles = titles;
    this.#widths = titles.map((title) => title.replace(/^>/, '').length);
  }

  /** @param {number} order @param {string[]} cells @param {string[]} notes Lines to go under the row. */
  add(order, cells, notes) {
    for (const [column, cell] of cells.entries()) {
      this.#widths[column] = Math.max(this.#widths[column], Math.min(cell.length, WIDEST_COLUMN));
    }
    const text = `${[...cells, ...notes].map((cell) => printable(cell)).join('\t')}\n`;
    const size = Buffer.byteLength(text);
    this.#bytes += size + INDEX_BYTES;
    if (this.#bytes > MAX_MB * 2 ** 20) {
      throw new InputError(
        `the table is past the limit of ${MAX_MB} MiB after ${this.#rows.order.length} rows: narrow it with a filter, or use --json or --by label`,
      );
    }
    if (this.#used + size > (this.#pages.at(-1)?.length ?? 0)) {
      this.#pages.push(Buffer.allocUnsafe(Math.max(PAGE_BYTES, size)));
      this.#used = 0;
    }
    const page = this.#pages.length - 1;
    this.#rows.order.push(order);
    this.#rows.page.push(page);
    this.#rows.start.push(this.#used);
    this.#used += this.#pages[page].write(text, this.#used);
  }

  async print() {
    const { order } = this.#rows;
    const sorted = Array.from(order.keys()).sort((a, b) => order[a] - order[b]);
    print(paint('bold', this.#aligned(this.#titles.map((title) => title.replace(/^>/, '')))));
    for (let at = 0; at < sorted.length; at += ROWS_AT_ONCE) {
      print(
        sorted
          .slice(at, at + ROWS_AT_ONCE)
          .map((row) => this.#lines(row))
          .join('\n'),
      );
      await drained();
    }
  }

  /** @param {number} row */
  #lines(row) {
    const page = this.#pages[this.#rows.page[row]];
    const start = this.#rows.start[row];
    const cells = page.toString('utf8', start, page.indexOf('\n', start)).split('\t');
    const notes = cells.splice(this.#titles.length).map((note) => `\n  ${paint('yellow', note)}`);
    return this.#aligned(cells) + notes.join('');
  }

  /** @param {string[]} cells */
  #aligned(cells) {
    const padded = cells.map((cell, column) =>
      this.#titles[column].startsWith('>')
        ? cell.padStart(this.#widths[column])
        : cell.padEnd(this.#widths[column]),
    );
    return padded.join('  ').trimEnd();
  }
}

module.exports = { LongTable, drained };
