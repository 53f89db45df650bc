/** @import { App, FunctionRow, Weights } from '../types' */
/** @import { Column } from './table' */
const { frameColor } = require('../colors');
const { h, button, swatch } = require('../dom');
const { formatChange, formatShare, formatWeight } = require('../format');
const { ALL, HIDDEN } = require('../model/reserved');
const { ROOT } = require('../model/prefix-tree');

/**
 * A frame's colour, name and place, on one line.
 * @param {App} app
 * @param {number} index
 */
function frameTitle({ report, scene }, index) {
  const frame = report.frames[index];
  return h(
    'span',
    { className: 'frame', title: frame.text },
    swatch(frameColor(frame, scene.dark)),
    h(scene.matches?.frames[index] ? 'mark' : 'span', {}, frame.name),
    frame.place !== '' && h('span', { className: 'muted' }, ` ${frame.place}`),
  );
}

/**
 * A weight and its share of the whole, or in a comparison the two sides and the change.
 * @param {App} app
 * @param {number} weight
 * @param {number} baseWeight
 */
function describeWeight({ report, scene: { profile, against, view, root } }, weight, baseWeight) {
  const whole = view === 'time' ? root.total : profile.total[ROOT];
  const here = `${formatWeight(weight, report.unit)} (${formatShare(weight, whole)})`;
  if (!against) return here;
  const change = formatChange(profile.change(weight, baseWeight), Boolean(against.records));
  if (against.records) {
    const [now, before] = [weight / against.records[0], baseWeight / against.records[1]];
    return `${formatWeight(now)} a record against ${formatWeight(before)}, ${change}`;
  }
  const share = formatShare(baseWeight, profile.baseTotal[ROOT]);
  return `${here} against ${formatWeight(baseWeight, against.unit)} (${share}), ${change}`;
}

/**
 * The table column for self or total time, and in a comparison one more for its change.
 * @param {App} app
 * @param {'self' | 'total'} key
 * @returns {Column<Weights>[]}
 */
function weightColumns(app, key) {
  const { profile, against } = app.scene;
  const baseKey = key === 'self' ? 'baseSelf' : 'baseTotal';
  const title = key === 'self' ? 'Self' : 'Total';
  const change = (/** @type {Weights} */ row) => profile.change(row[key], row[baseKey]);

  /** @type {Column<Weights>} */
  const weight = {
    key,
    title,
    width: `${formatWeight(Math.ceil(profile.total[ROOT]), app.report.unit).length + 11}ch`,
    order: (row) => row[key],
    cell(row) {
      const percent = (row[key] / (profile.total[ROOT] || 1)) * 100;
      return [
        h('i', { className: 'meter', style: { width: `${percent}%` } }),
        `${formatWeight(row[key], app.report.unit)} `,
        h('span', { className: 'share muted' }, formatShare(row[key], profile.total[ROOT])),
      ];
    },
  };
  /** @type {Column<Weights>} */
  const difference = {
    key: `${key}Change`,
    title: `${title} change`,
    width: '104px',
    order: change,
    cell(row) {
      const text = formatChange(change(row), Boolean(against?.records));
      const className = { '+': 'grew', '−': 'shrank' }[text[0]] ?? 'muted';
      return [h('span', { className, title: describeWeight(app, row[key], row[baseKey]) }, text)];
    },
  };
  return against ? [weight, difference] : [weight];
}

/**
 * What can be done to the frame that a view points at, as keys and as buttons.
 * @param {App} app
 * @param {() => FunctionRow | undefined} target
 */
function frameActions(app, target) {
  /** @param {number | undefined} frame */
  function hide(frame) {
    if (frame === undefined || frame === ALL || frame === HIDDEN) return;
    app.set({ hide: [...app.scene.state.hide, app.report.frames[frame].text] });
  }

  /** @param {number | undefined} frame */
  function showCallers(frame) {
    if (frame !== undefined && frame !== ALL) {
      app.set({ view: 'functions', fn: app.report.frames[frame].text });
    }
  }

  return {
    hide,
    keys: { h: () => hide(target()?.frame), c: () => showCallers(target()?.frame) },
    /**
     * A line about one frame, with the buttons.
     * @param {FunctionRow} row
     */
    inspect: ({ frame, total, self, baseTotal, baseSelf }) => [
      frameTitle(app, frame),
      h(
        'span',
        { className: 'figures' },
        `Total ${describeWeight(app, total, baseTotal)} · Self ${describeWeight(app, self, baseSelf)}`,
      ),
      frame !== ALL &&
        app.scene.view !== 'functions' &&
        button('Callers', 'Its callers and callees (c)', () => showCallers(frame)),
      frame !== ALL &&
        frame !== HIDDEN &&
        button('Hide', 'Give its time to its callers (h)', () => hide(frame)),
    ],
  };
}

module.exports = { frameTitle, describeWeight, weightColumns, frameActions };
