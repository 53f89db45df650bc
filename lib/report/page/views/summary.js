/** @import { App, Incident, View } from '../types' */
const { CAUSES, SPENT } = require('../colors');
const { h, fill, chip, swatch } = require('../dom');
const { formatCount, formatShare, formatWeight, formatWhen } = require('../format');
const { remembering } = require('../model/scene');
const { summarize } = require('../model/selection');
const { badges, evidence, headerDetails } = require('./record');

/**
 * What is selected: one record with its verdict and evidence, or the sum of several.
 * @param {App} app
 * @returns {View}
 */
function summaryView(app) {
  const element = h('section', { id: 'summary' });

  /** One for each thing that narrows the selection, to take it away. */
  function chips() {
    const { record, label, range, filter } = app.scene.state;
    return h(
      'div',
      { className: 'chips' },
      range.length > 0 &&
        chip(formatWhen(range[0], range[1]), 'Show all times', () => app.set({ range: [] })),
      filter !== '' && chip(`“${filter}”`, 'Clear the filter', () => app.set({ filter: '' })),
      label !== '' && chip(label, 'Show all labels', () => app.set({ label: '' })),
      record !== '' &&
        chip(`Record ${record}`, 'Back to the merged view', () => app.set({ record: '' })),
    );
  }

  /** @param {Incident} record */
  function oneRecord(record) {
    const { header, label, verdict, cause } = record;
    return [
      h(
        'div',
        { className: 'bar' },
        h('h2', {}, label),
        h('b', { className: 'duration' }, formatWeight(header.ms)),
        ...badges(header),
        h('span', { className: 'muted' }, formatWhen(record.at)),
        chips(),
      ),
      h('p', { className: 'verdict', style: { borderColor: CAUSES[cause].color } }, verdict),
      ...spentBreakdown([record]),
      evidence(header),
      headerDetails(header),
    ];
  }

  /** @param {Incident[]} records */
  function manyRecords(records) {
    const { count, sum, median, worst } = summarize(records);
    const figures = `${formatWeight(sum)} in all · median ${formatWeight(median)} · worst ${formatWeight(worst)}`;
    return [
      h(
        'div',
        { className: 'bar' },
        h('h2', {}, formatCount(count, 'record')),
        h('span', {}, figures),
        chips(),
      ),
      h(
        'p',
        { className: 'muted' },
        'A sum over records: the time that somebody waited. Windows can overlap, so it may be more than the time that passed.',
      ),
      ...spentBreakdown(records),
    ];
  }

  function draw() {
    const { single, chosen } = app.scene.selection;
    if (single) fill(element, oneRecord(single));
    else if (chosen.length > 0) fill(element, manyRecords(chosen));
    else fill(element, [h('div', { className: 'bar' }, h('h2', {}, 'No records'), chips())]);
  }

  const whenChanged = remembering();
  return { element, render: () => whenChanged([app.scene.selection], draw) };
}

/**
 * A bar of where the time went, and its legend.
 * @param {Incident[]} records
 */
function spentBreakdown(records) {
  const parts = /** @type {(keyof typeof SPENT)[]} */ (Object.keys(SPENT))
    .map((part) => ({
      ...SPENT[part],
      ms: records.reduce((sum, { header }) => sum + (header.spent?.[part] ?? 0), 0),
    }))
    .filter(({ ms }) => ms > 0)
    .sort((a, b) => b.ms - a.ms);
  const whole = parts.reduce((sum, { ms }) => sum + ms, 0);
  if (parts.length === 0) return [];
  const segments = parts.map(({ color, ms }) =>
    h('i', { style: { background: color, flexGrow: String(ms) } }),
  );
  const entries = parts.map(({ name, color, ms }) =>
    h(
      'span',
      {},
      swatch(color),
      `${name} ${formatWeight(ms)} `,
      h('span', { className: 'muted' }, formatShare(ms, whole)),
    ),
  );
  return [
    h('div', { className: 'spent' }, ...segments),
    h('div', { className: 'legend' }, ...entries),
  ];
}

module.exports = { summaryView };
