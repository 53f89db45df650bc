/** @import { LabelSummary } from '../../../analysis/label-summary' */
/** @import { App, Incident, View } from '../types' */
/** @import { Column } from './table' */
const { isMoment } = require('../../../analysis/label');
const { foldedCount } = require('../../../analysis/requests');
const { counted } = require('../../../analysis/wording');
const { causeOf } = require('../colors');
const { h, swatch } = require('../dom');
const { formatNumber, formatTime, formatWeight, formatWhen } = require('../format');
const { distinctFrom } = require('../model/labels');
const { remembering } = require('../model/scene');
const { withLabel } = require('../model/selection');
const { searchField, toggle } = require('./controls');
const { Table } = require('./table');

const ROW_HEIGHT = 44;

/**
 * A label on a line of its own. If it is too long, it loses what it shares with other labels.
 * @param {string} label
 * @param {Map<string, number>} distinct Where each label begins to differ.
 * @param {string} cause
 * @param {string} [mark]
 */
function labelLine(label, distinct, cause, mark) {
  const cut = distinct.get(label) ?? 0;
  return h(
    'span',
    { className: 'label' },
    swatch(causeOf(cause).color),
    cut > 0 && h('b', { className: 'shared', title: label }, label.slice(0, cut)),
    h('b', { title: label }, label.slice(cut)),
    Boolean(mark) && h('span', { className: 'muted' }, ` ${mark}`),
  );
}

/** A second line, under all the columns. @param {string} text */
const detailLine = (text) => h('span', { className: 'detail muted', title: text }, text);

/**
 * What a label alone would hide: that no request is the subject, or that several are.
 * @param {Incident} incident
 */
function marksOf({ header, label, hang }) {
  const folded = foldedCount(header);
  const trigger = header.trigger !== 'slow' && header.trigger !== label && header.trigger;
  return [trigger, hang && 'hang', folded > 0 && `+${formatNumber(folded)}`]
    .filter(Boolean)
    .join(' ');
}

/**
 * @param {Incident[]} records
 * @param {boolean} dated
 * @returns {Column<Incident>[]}
 */
function recordColumns(records, dated) {
  const distinct = distinctFrom(records.map(({ label }) => label));
  return [
    {
      key: 'label',
      title: 'Label',
      cell: (record) => [
        labelLine(record.label, distinct, record.cause, marksOf(record)),
        detailLine(dated ? `${formatTime(record.at, 'day')} · ${record.verdict}` : record.verdict),
      ],
      order: ({ label }) => label,
    },
    {
      key: 'at',
      title: 'Time',
      width: '68px',
      cell: ({ at }) => [h('span', { title: formatWhen(at) }, formatTime(at, 'second'))],
      order: ({ at }) => at,
    },
    {
      key: 'ms',
      title: 'Duration',
      width: '82px',
      cell: ({ ms, header }) => [isMoment(header) ? '' : formatWeight(ms)],
      order: ({ ms }) => ms,
    },
  ];
}

/** @param {LabelSummary} summary */
function describeLabel({ count, medianMs, worstMs, culprit }) {
  if (count === 0) return 'counted in other labels’ records';
  const lengths = `median ${formatWeight(medianMs)} · worst ${formatWeight(worstMs)}`;
  return `${counted(count, 'record')} · ${lengths} · ${culprit}`;
}

/**
 * @param {LabelSummary[]} summaries
 * @returns {Column<LabelSummary>[]}
 */
function groupColumns(summaries) {
  const distinct = distinctFrom(summaries.map(({ label }) => label));
  return [
    {
      key: 'label',
      title: 'Label',
      cell: (summary) => [
        labelLine(summary.label, distinct, summary.causes[0] ?? 'empty'),
        detailLine(describeLabel(summary)),
      ],
      order: ({ label }) => label,
    },
    {
      key: 'requests',
      title: 'Requests',
      width: '78px',
      cell: ({ requests }) => [formatNumber(requests)],
      order: ({ requests }) => requests,
    },
    {
      key: 'ms',
      title: 'Waited',
      width: '92px',
      cell: ({ waitedMs }) => [formatWeight(waitedMs)],
      order: ({ waitedMs }) => waitedMs,
    },
  ];
}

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
    onMove: ({ header }) => app.set({ record: header.id }),
  });
  /** @type {Table<LabelSummary>} */
  const groups = new Table({
    name: 'Labels',
    rowHeight: ROW_HEIGHT,
    onSort,
    onClick: (summary) =>
      summary.label === app.scene.state.label
        ? app.set({ label: '', record: '' })
        : chooseLabel(summary),
    onMove: chooseLabel,
  });

  /** A label whose requests were all rate-limited has only the record that counts them. */
  function chooseLabel(/** @type {LabelSummary} */ { label, worstId }) {
    const explained = withLabel(app.scene.selection.filtered, label).length > 0;
    app.set({ label, record: explained ? '' : worstId });
  }

  const filter = searchField(app, 'filter', 'Filter: words, 14:32, cause, id', { record: '' });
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

  const columns = recordColumns(app.report.records, app.report.dated);

  /** The state's order, unless that is by a column that only the other table has. */
  function sortOf(/** @type {string[]} */ keys) {
    const { listSort } = app.scene.state;
    return [...keys, 'ms'].includes(listSort.replace(/^-/, '')) ? listSort : '-ms';
  }

  function load() {
    const { state, selection } = app.scene;
    nothing.hidden = (state.grouped ? selection.filtered : selection.listed).length > 0;
    records.element.hidden = state.grouped || !nothing.hidden;
    groups.element.hidden = !state.grouped || !nothing.hidden;
    // Choosing a row leaves the list as it is.
    whenListed(
      [selection.filtered, state.problem, state.grouped || state.label, state.listSort],
      () => shownTable().element.scrollTo(0, 0),
    );
    if (state.grouped) {
      const labels = app.scene.labels();
      groups.load(groupColumns(labels), [...labels], sortOf(['label', 'requests']));
      groups.highlight(groups.rows.findIndex(({ label }) => label === state.label));
    } else {
      records.load(columns, [...selection.listed], sortOf(['label', 'at']));
      records.highlight(state.record ? records.rows.indexOf(selection.chosen[0]) : -1);
    }
  }

  const shownTable = () => (app.scene.state.grouped ? groups : records);
  const [whenChanged, whenListed] = [remembering(), remembering()];
  return {
    element,
    render() {
      const { state, selection } = app.scene;
      filter.render();
      grouping.render();
      whenChanged([selection, state.grouped, state.listSort], load);
    },
    focus: () => shownTable().element.focus(),
    keys: { j: () => shownTable().move(1), k: () => shownTable().move(-1) },
  };
}

module.exports = { listView };
