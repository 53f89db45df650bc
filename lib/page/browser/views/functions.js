/** @import { App, FunctionRow, StackView } from '../types' */
/** @import { Column } from './table' */
const { h, fill } = require('../dom');
const { formatWeight } = require('../format');
const { functionRows, neighbours } = require('../model/functions');
const { Profile } = require('../model/profile');
const { ALL } = require('../model/reserved');
const { remembering } = require('../model/scene');
const { cycle } = require('../model/search');
const { frameActions, frameTitle, weightColumns } = require('./frame');
const { Table } = require('./table');

/**
 * Every function with its self and total time, and the callers and callees of the chosen one.
 * @param {App} app
 * @returns {StackView}
 */
function functionsView(app) {
  const { frames } = app.report;
  const choose = (/** @type {FunctionRow} */ { frame }) => app.set({ fn: frames[frame].text });

  /**
   * @param {string} name
   * @param {{ onSort?: (sort: string) => void, onMove?: (row: FunctionRow) => void }} [options]
   * @returns {Table<FunctionRow>}
   */
  const tableOf = (name, options) =>
    new Table({ name, rowHeight: 24, onClick: choose, ...options });
  const table = tableOf('Functions', {
    onSort: (sort) => app.set({ sort }),
    onMove: choose,
  });
  const related = { callers: tableOf('Callers'), callees: tableOf('Callees') };
  /** @type {Table<{ line: number, ms: number, text: string }>} */
  const lines = new Table({ name: 'Lines', rowHeight: 24, onClick() {} });
  const inspector = h('div', { className: 'bar inspector', ariaLive: 'polite' });
  const relatives = h(
    'div',
    { className: 'relatives' },
    related.callers.element,
    related.callees.element,
    lines.element,
  );
  const tables = [table, related.callers, related.callees];
  const actions = frameActions(app, pointedRow);
  const [sums, delayColumns] = [remembering(), remembering()];

  /** The row under the pointer, or else the highlighted one of the table that has the focus. */
  function pointedRow() {
    const focused = tables.find(({ element }) => element.contains(document.activeElement));
    const hovered = tables.find(({ hoveredRow }) => hoveredRow);
    return hovered?.hoveredRow ?? focused?.currentRow ?? table.currentRow;
  }

  /**
   * @param {string} title
   * @returns {Column<FunctionRow>}
   */
  const nameColumn = (title) => ({
    key: 'name',
    title,
    cell: (row) => [frameTitle(app, row)],
    order: ({ frame }) => frames[frame].text,
  });

  /** @returns {Column<FunctionRow>[]} None if no code held another request up. */
  function delayColumn() {
    const { selection, state } = app.scene;
    const profile = new Profile(app.report, selection.running().delay, { ...state, split: false });
    const delays = new Map(
      functionRows(app.report, profile).map(({ frame, total }) => [frame, total]),
    );
    const order = (/** @type {FunctionRow} */ { frame }) => delays.get(frame) ?? 0;
    const width = `calc(${formatWeight(Math.ceil(profile.total[0])).length + 1}ch + 16px)`;
    const cell = (/** @type {FunctionRow} */ row) => [order(row) > 0 && formatWeight(order(row))];
    return delays.size > 0 ? [{ key: 'delay', title: 'Delay', width, order, cell }] : [];
  }

  function render() {
    const { profile, state, matches, against } = app.scene;
    const all = sums([profile], () =>
      functionRows(app.report, profile).sort((a, b) => b.total - a.total),
    );
    const rows = all.filter(({ frame }) => !matches || matches.frames[frame]);
    const columns = [
      ...weightColumns(app, 'self'),
      ...weightColumns(app, 'total'),
      ...(against ? [] : delayColumns([profile], delayColumn)),
      nameColumn('Function'),
    ];
    const sortable = columns.some(({ key }) => state.sort.replace(/^-/, '') === key);
    table.load(columns, rows, sortable ? state.sort : against ? '-selfChange' : '-self');

    const wanted = profile.shownAs[app.report.frameByText.get(state.fn) ?? ALL];
    const chosen = all.find(({ frame }) => frame === wanted);
    relatives.hidden = !chosen;
    if (chosen) {
      fill(inspector, actions.inspect(chosen));
      const { callers, callees } = neighbours(app.report, profile, chosen.frame);
      showRelated(related.callers, 'Called by', callers);
      showRelated(related.callees, 'Calls', callees);
      showLines(app.report.texts[chosen.frame]);
    } else {
      fill(inspector, [
        h('span', { className: 'muted' }, 'Choose a function to see its callers and callees.'),
      ]);
    }
    table.highlight(chosen ? rows.indexOf(chosen) : -1);
  }

  /** @param {string} frame */
  function showLines(frame) {
    const texts = frames
      .filter(({ text, comparedAs }) => [text, frames[comparedAs].text].includes(frame))
      .map(({ text }) => text);
    const rows = Array.from(app.scene.leaves().lines.get(frame) ?? [], ([line, ms]) => ({
      line,
      ms,
      text: texts.map((text) => app.report.sourceLines[`${line} ${text}`]).find(Boolean) ?? '',
    }));
    lines.element.hidden = rows.length === 0;
    lines.load(
      [
        {
          key: 'ms',
          title: 'Time',
          width: '84px',
          order: ({ ms }) => ms,
          cell: ({ ms }) => [formatWeight(ms)],
        },
        {
          key: 'line',
          title: 'Line',
          cell: ({ line, text }) => [h('b', {}, `${line} `), h('code', { title: text }, text)],
        },
      ],
      rows,
      '-ms',
    );
    lines.highlight(-1);
  }

  /**
   * @param {Table<FunctionRow>} side
   * @param {string} title
   * @param {FunctionRow[]} rows
   */
  function showRelated(side, title, rows) {
    // Half the width has no room for a comparison's three figures.
    side.load([...weightColumns(app, 'total').slice(-2), nameColumn(title)], rows, '-total');
    side.highlight(-1);
  }

  return {
    element: h('div', { id: 'functions', className: 'pane' }, table.element, inspector, relatives),
    render,
    keys: actions.keys,
    focus: (options) => table.element.focus(options),
    step(direction) {
      const index = cycle(table.current, direction, table.rows.length);
      if (index >= 0) choose(table.rows[index]);
      return { index, count: table.rows.length };
    },
  };
}

module.exports = { functionsView };
