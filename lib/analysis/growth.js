// For headers that have `route` and no `folded`: the slow requests by which a label's running totals
// grew, beyond those that its records name.

/** Records come in any order, so each leaves a row. These are its columns, by type. */
const WHOLE = { series: 0, number: 1, target: 2, requests: 3, ms: 4, slow: 5 };
const LARGE = { at: 0, slowMs: 1 };
const WHOLE_COLUMNS = Object.keys(WHOLE).length;
const LARGE_COLUMNS = Object.keys(LARGE).length;
const PAGE_CELLS = 4096;

/** An array of numbers that grows with no copying and no slack, as it may hold millions. */
class Cells {
  /** @type {(Int32Array | Float64Array)[]} */
  #pages = [];
  #Page;

  /** @param {Int32ArrayConstructor | Float64ArrayConstructor} Page */
  constructor(Page) {
    this.#Page = Page;
  }

  /** @param {number} at */
  get(at) {
    return this.#pages[Math.floor(at / PAGE_CELLS)][at % PAGE_CELLS];
  }

  /** @param {number} at @param {number} value */
  set(at, value) {
    const page = Math.floor(at / PAGE_CELLS);
    this.#pages[page] ??= new this.#Page(PAGE_CELLS);
    this.#pages[page][at % PAGE_CELLS] = value;
  }
}

/**
 * @typedef {object} Row What one record names of one label.
 * @property {number} series Stands for the run and the label.
 * @property {number} number From the record's id.
 * @property {number} at
 * @property {number} target Stands for whatever the record's requests belong to.
 * @property {number} requests
 * @property {number} ms
 * @property {import('../index').Route} [route] The totals, which hold these requests too.
 */

class Growth {
  #rows = 0;
  #whole = new Cells(Int32Array);
  #large = new Cells(Float64Array);

  /** @param {Row} row */
  add({ series, number, at, target, requests, ms, route }) {
    const row = this.#rows++;
    for (const [column, value] of [
      series,
      number,
      target,
      requests,
      ms,
      route?.slow ?? 0,
    ].entries()) {
      this.#whole.set(row * WHOLE_COLUMNS + column, value);
    }
    this.#large.set(row * LARGE_COLUMNS + LARGE.at, at);
    this.#large.set(row * LARGE_COLUMNS + LARGE.slowMs, route?.slowMs ?? 0);
  }

  /**
   * Each growth, with the first record that shows it. The first of a series, which `opens` it, is
   * all that came before, and may be none.
   * @returns {Generator<Omit<Row, 'number' | 'route'> & { opens: boolean }>}
   */
  *unnamed() {
    const order = new Uint32Array(this.#rows).map((_, row) => row);
    order.sort(
      (a, b) =>
        this.#get(a, WHOLE.series) - this.#get(b, WHOLE.series) ||
        this.#get(a, WHOLE.number) - this.#get(b, WHOLE.number) ||
        this.#getLarge(a, LARGE.at) - this.#getLarge(b, LARGE.at) ||
        a - b,
    );
    for (let from = 0, to = 0; from < order.length; from = to) {
      const series = this.#get(order[from], WHOLE.series);
      while (to < order.length && this.#get(order[to], WHOLE.series) === series) to++;
      yield* this.#unnamedIn(series, order.subarray(from, to));
    }
  }

  /** @param {number} series @param {Uint32Array} rows Its own, in order. */
  *#unnamedIn(series, rows) {
    const slow = this.#surplus(rows, WHOLE.requests, (row) => this.#get(row, WHOLE.slow));
    const slowMs = this.#surplus(rows, WHOLE.ms, (row) => this.#getLarge(row, LARGE.slowMs));
    let before = -1;
    for (const [i, row] of rows.entries()) {
      const opens = before < 0;
      const requests = slow[i] - (slow[before] ?? 0);
      if (this.#get(row, WHOLE.slow) === 0 || (requests === 0 && !opens)) continue;
      const ms = slowMs[i] - (slowMs[before] ?? 0);
      const at = this.#getLarge(row, LARGE.at);
      yield { series, opens, requests, ms, at, target: this.#get(row, WHOLE.target) };
      before = i;
    }
  }

  /**
   * At each row, how much of a running total no record names. Totals can run ahead, and hold a
   * request that a later record names, so this is the least of the differences from there on.
   * @param {Uint32Array} rows @param {number} column What is named. @param {(row: number) => number} totalAt
   */
  #surplus(rows, column, totalAt) {
    const surplus = new Float64Array(rows.length);
    let named = rows.reduce((sum, row) => sum + this.#get(row, column), 0);
    let least = Infinity;
    for (let i = rows.length - 1; i >= 0; i--) {
      if (this.#get(rows[i], WHOLE.slow) !== 0) least = Math.min(least, totalAt(rows[i]) - named);
      surplus[i] = Math.max(0, least);
      named -= this.#get(rows[i], column);
    }
    return surplus;
  }

  /** @param {number} row @param {number} column */
  #get(row, column) {
    return this.#whole.get(row * WHOLE_COLUMNS + column);
  }

  /** @param {number} row @param {number} column */
  #getLarge(row, column) {
    return this.#large.get(row * LARGE_COLUMNS + column);
  }
}

module.exports = { Growth };
