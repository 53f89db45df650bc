/** @import { App, Cause, Incident, View } from '../types' */
/** @import { Column } from './table' */
const { CAUSES } = require('../colors');
const { h, swatch } = require('../dom');
const { formatClock, formatNumber, formatWeight, formatWhen } = require('../format');
const { remembering } = require('../model/scene');
const { groupByLabel } = require('../model/selection');
const { searchField, toggle } = require('./controls');
const { Table } = require('./table');

/** @typedef {ReturnType<typeof groupByLabel>[number]} Group */

const ROW_HEIGHT = 44;

/**
 * @param {string} label
 * @param {Cause} cause
 * @param {string} detail Goes on a second line, under all the columns.
 */
function labelCell(label, cause, detail) {
  return [
    swatch(CAUSES[cause].color),
    h('b', { title: label }, label),
    h('span', { className: 'detail muted', title: detail }, detail),
  ];
}

/**
 * A mark for the other slow requests that this record stands for.
 * @param {Incident['header']} header
 */
function foldedRequests({ also = [] }) {
  const labels = also.flatMap(({ label }) => label ?? []);
  const title = `Also ${labels.join(', ')}`;
  return labels.length > 0 && h('span', { className: 'muted', title }, ` +${labels.length}`);
}

/** @type {Column<Incident>[]} */
const RECORD_COLUMNS = [
  {
    key: 'label',
    title: 'Label',
    cell: ({ label, cause, verdict, header }) => [
      ...labelCell(label, cause, verdict),
      foldedRequests(header),
    ],
    order: ({ label }) => label,
  },
  {
    key: 'at',
    title: 'Time',
    width: '68px',
    cell: ({ at }) => [h('span', { title: formatWhen(at) }, formatClock(at))],
    order: ({ at }) => at,
  },
  {
    key: 'ms',
    title: 'Duration',
    width: '82px',
    cell: ({ header }) => [formatWeight(header.ms)],
    order: ({ header }) => header.ms,
  },
];

/** @type {Column<Group>[]} */
const GROUP_COLUMNS = [
  {
    key: 'label',
    title: 'Label',
    cell: ({ label, causes, median }) =>
      labelCell(label, causes[0], `${CAUSES[causes[0]].name} · median ${formatWeight(median)}`),
    order: ({ label }) => label,
  },
  {
    key: 'count',
    title: 'Count',
    width: '68px',
    cell: ({ count }) => [formatNumber(count)],
    order: ({ count }) => count,
  },
  {
    key: 'ms',
    title: 'Worst',
    width: '82px',
    cell: ({ worst }) => [formatWeight(worst)],
    order: ({ worst }) => worst,
  },
];

/**
 * The records, or their labels, to sort, filter and choose from.
 * @param {App} app
 * @returns {View}
 */
function listView(app) {
  const onSort = (/** @type {string} */ listSort) => app.set({ listSort });
  /** @type {Table<Incident>} */
  const records = new Table({
    name: 'Records',
    rowHeight: ROW_HEIGHT,
    onSort,
    onClick: ({ header }) =>
      app.set({ record: header.id === app.scene.state.record ? '' : header.id }),
    onMove: ({ header }) => app.set({ record: header.id }, { replace: true }),
  });
  /** @type {Table<Group>} */
  const groups = new Table({
    name: 'Labels',
    rowHeight: ROW_HEIGHT,
    onSort,
    onClick: ({ label }) =>
      app.set({ label: label === app.scene.state.label ? '' : label, record: '' }),
    onMove: ({ label }) => app.set({ label, record: '' }, { replace: true }),
  });
  const filter = searchField(app, 'filter', 'Filter: label, verdict, tag, id', { record: '' });
  const grouping = toggle(app, 'grouped', 'Group', 'A row for each label');
  const nothing = h('p', { className: 'empty' }, 'No record matches.');
  const element = h(
    'aside',
    { id: 'list' },
    h('div', { className: 'bar' }, filter.element, grouping.element),
    nothing,
    records.element,
    groups.element,
  );

  function load() {
    const { state, selection } = app.scene;
    nothing.hidden = (state.grouped ? selection.filtered : selection.listed).length > 0;
    records.element.hidden = state.grouped;
    groups.element.hidden = !state.grouped;
    if (state.grouped) {
      groups.load(GROUP_COLUMNS, groupByLabel(selection.filtered), state.listSort);
      groups.highlight(groups.rows.findIndex(({ label }) => label === state.label));
    } else {
      records.load(RECORD_COLUMNS, [...selection.listed], state.listSort);
      records.highlight(records.rows.findIndex(({ header }) => header.id === state.record));
    }
  }

  const shownTable = () => (app.scene.state.grouped ? groups : records);
  const whenChanged = remembering();
  return {
    element,
    render() {
      const { state, selection } = app.scene;
      filter.render();
      grouping.render();
      whenChanged([selection, state.grouped, state.listSort], load);
    },
    keys: { j: () => shownTable().move(1), k: () => shownTable().move(-1) },
  };
}

module.exports = { listView };
