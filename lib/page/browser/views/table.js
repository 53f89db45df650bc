/** @import { Child } from '../dom' */
const { h, fill, button, onKeys } = require('../dom');

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} [width] A fixed width makes it a column of numbers. Without, it stretches.
 * @property {(row: Row) => Child[]} cell
 * @property {(row: Row) => number | string} [order] What to sort by.
 */

const SPARE_ROWS = 4;

/**
 * A scrolling table that has elements only for the rows in sight.
 * @template Row
 */
class Table {
  /** @type {Row[]} */
  rows = [];
  /** The index of the highlighted row, or -1. */
  current = -1;
  /** The index of the row that the pointer moved over since the keyboard was last used, or -1. */
  #hovered = -1;
  /** @type {Column<Row>[]} */
  #columns = [];
  #options;
  #head = h('div', { className: 'row head', role: 'row' });
  #body = h('div', { className: 'body', role: 'rowgroup' });

  /**
   * @param {object} options
   * @param {string} options.name
   * @param {number} options.rowHeight
   * @param {(row: Row) => void} options.onClick
   * @param {(row: Row) => void} [options.onMove] The keyboard moved the highlight.
   * @param {(sort: string) => void} [options.onSort]
   * @param {(row: Row) => Partial<Pick<HTMLElement, 'className' | 'ariaLevel' | 'ariaExpanded'>>} [options.decorate]
   */
  constructor(options) {
    this.#options = options;
    this.element = h(
      'div',
      { className: 'table', role: 'grid', ariaLabel: options.name, tabIndex: 0 },
      this.#head,
      this.#body,
    );
    this.element.onscroll = () => this.draw();
    this.element.onpointerleave = () => {
      this.#hovered = -1;
    };
    this.#head.addEventListener('keydown', (event) => {
      // Enter on a heading sorts, and must not also open the highlighted row.
      if (event.key === 'Enter') event.stopPropagation();
    });
    this.element.onkeydown = onKeys({
      ArrowDown: () => this.move(1),
      ArrowUp: () => this.move(-1),
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      Enter: () => this.currentRow && options.onClick(this.currentRow),
    });
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @returns {Row | undefined} */
  get currentRow() {
    return this.rows[this.current];
  }

  /** @returns {Row | undefined} */
  get hoveredRow() {
    return this.rows[this.#hovered];
  }

  /**
   * Takes new content, and sorts `rows` in place.
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {string} [sort] A column's key, after a `-` for descending order.
   */
  load(columns, rows, sort = '') {
    const sign = sort.startsWith('-') ? -1 : 1;
    const sorted = columns.find(({ key }) => key === sort.replace(/^-/, ''));
    const order = sorted?.order;
    if (order) rows.sort((a, b) => sign * compare(order(a), order(b)));
    this.rows = rows;
    this.#hovered = -1;
    this.#columns = columns;

    const widths = columns.map(({ width }) => width ?? 'minmax(var(--least), 1fr)');
    this.element.style.setProperty('--columns', widths.join(' '));
    this.element.style.setProperty('--figures', columns.map(({ width }) => width ?? '').join(' '));
    this.element.ariaRowCount = String(rows.length + 1);
    this.#body.style.height = `${rows.length * this.#options.rowHeight}px`;
    fill(
      this.#head,
      columns.map((column) => this.#heading(column, column === sorted ? sign : 0)),
    );
  }

  /**
   * @param {Column<Row>} column
   * @param {number} sign The order that it is sorted in, or 0.
   */
  #heading({ key, title, width, order }, sign) {
    const { onSort } = this.#options;
    const descendNext = sign === 0 ? Boolean(width) : sign > 0;
    const sortBy = () => {
      onSort?.(descendNext ? `-${key}` : key);
      this.element.focus();
    };
    return h(
      'div',
      {
        role: 'columnheader',
        className: width ? 'number' : '',
        ariaSort: ['descending', null, 'ascending'][sign + 1],
      },
      order && onSort ? button(title, `Sort by ${title.toLowerCase()}`, sortBy) : title,
    );
  }

  /** @param {number} rows How far to move the highlight. */
  move(rows) {
    this.highlight(Math.max(0, Math.min(this.rows.length - 1, this.current + rows)));
    if (this.currentRow) this.#options.onMove?.(this.currentRow);
  }

  /**
   * Highlights a row and scrolls it into sight.
   * @param {number} index
   */
  highlight(index) {
    this.current = index;
    this.#hovered = -1;
    if (index >= 0) {
      const { element } = this;
      const top = index * this.#options.rowHeight;
      const room = element.clientHeight - this.#head.offsetHeight - this.#options.rowHeight;
      element.scrollTop = Math.min(top, Math.max(element.scrollTop, top - room));
    }
    this.draw();
  }

  draw() {
    const { rowHeight } = this.#options;
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / rowHeight) - SPARE_ROWS);
    const visible = this.rows.slice(first, (scrollTop + clientHeight) / rowHeight + SPARE_ROWS);
    fill(
      this.#body,
      visible.map((row, i) => this.#rowElement(row, first + i)),
    );
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  #rowElement(row, index) {
    const { rowHeight, onClick, decorate } = this.#options;
    const cells = this.#columns.map(({ cell, width }) =>
      h('div', { role: 'gridcell', className: width ? 'number' : '' }, ...cell(row)),
    );
    const element = h(
      'div',
      {
        role: 'row',
        ariaRowIndex: String(index + 2),
        ariaSelected: String(index === this.current),
        style: { top: `${index * rowHeight}px`, height: `${rowHeight}px` },
        onpointermove: () => {
          this.#hovered = index;
        },
        onclick: () => {
          this.highlight(index);
          onClick(row);
        },
        ...decorate?.(row),
      },
      ...cells,
    );
    element.classList.add('row');
    return element;
  }
}

/**
 * @param {number | string} a
 * @param {number | string} b
 */
function compare(a, b) {
  return typeof a === 'string' ? a.localeCompare(String(b)) : a - Number(b);
}

module.exports = { Table };
