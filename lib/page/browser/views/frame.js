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
 * @param {{ frame: number, waiting?: boolean }} row
 */
function frameTitle({ report, scene }, { frame: index, waiting }) {
  const frame = report.frames[index];
  return h(
    'span',
    { className: 'frame', title: frame.text },
    swatch(frameColor(frame, scene.dark, waiting)),
    h(scene.matches?.frames[index] ? 'mark' : 'span', {}, frame.name),
    frame.place !== '' && h('span', { className: 'place muted' }, h('bdi', {}, ` ${frame.place}`)),
  );
}

/**
 * A weight and its share of the whole, or in a comparison the two sides and the change.
 * @param {App} app
 * @param {number} weight
 * @param {number} baseWeight
 */
function describeWeight({ report, scene: { profile, against } }, weight, baseWeight) {
  const whole = profile.total[ROOT];
  // In time order the root is as long as the window, with the gaps of what is left out.
  const shown = Math.min(weight, whole);
  const here = `${formatWeight(shown, report.unit)} (${formatShare(shown, whole)})`;
  if (!against) return here;
  const change = formatChange(profile.change(weight, baseWeight), against.per !== 'total');
  if (against.per !== 'total') {
    return `${formatWeight(weight)} a ${against.per} against ${formatWeight(baseWeight)}, ${change}`;
  }
  const share = formatShare(baseWeight, profile.baseTotal[ROOT]);
  return `${here} against ${formatWeight(baseWeight, against.unit)} (${share}), ${change}`;
}

/** `62% optimized, 38% interpreted`, or ''. @param {App} app @param {{ frame: number, waiting?: boolean }} row */
function describeTiers({ report, scene }, { frame, waiting }) {
  const tiers = [...((!waiting && scene.leaves().tiers.get(report.texts[frame])) || [])].sort(
    (a, b) => b[1] - a[1],
  );
  const known = tiers.reduce((sum, [, ms]) => sum + ms, 0);
  return tiers.map(([tier, ms]) => `${Math.round((100 * ms) / known)}% ${tier}`).join(', ');
}

/**
 * The table column for self or total time, or in a comparison its three.
 * @param {App} app
 * @param {'self' | 'total'} key
 * @returns {Column<Weights>[]}
 */
function weightColumns(app, key) {
  const { profile, against } = app.scene;
  const title = key === 'self' ? 'Self' : 'Total';
  if (against) return comparisonColumns(app, key, title, against.per !== 'total');
  const whole = profile.total[ROOT];
  /** @type {Column<Weights>} */
  const column = {
    key,
    title,
    width: `calc(${formatWeight(Math.ceil(whole), app.report.unit).length + 3}ch + var(--share))`,
    order: (row) => row[key],
    cell: (row) => [
      h('i', { className: 'meter', style: { width: `${(100 * row[key]) / (whole || 1)}%` } }),
      `${formatWeight(row[key], app.report.unit)} `,
      h('span', { className: 'share muted' }, formatShare(row[key], whole)),
    ],
  };
  return [column];
}

/**
 * Before, after and change, all as rates or all as shares.
 * @param {App} app
 * @param {'self' | 'total'} key
 * @param {string} title
 * @param {boolean} inMs
 * @returns {Column<Weights>[]}
 */
function comparisonColumns({ scene: { profile } }, key, title, inMs) {
  const baseKey = key === 'self' ? 'baseSelf' : 'baseTotal';
  const change = (/** @type {Weights} */ row) => profile.change(row[key], row[baseKey]);
  /** @type {(weight: number, whole: number) => string[]} */
  const amount = (weight, whole) => [inMs ? formatWeight(weight) : formatShare(weight, whole)];
  // Room for the whole with a sign and a decimal, or for a small rate such as +0.0012 ms.
  const most = formatWeight(Math.ceil(Math.max(profile.total[ROOT], profile.baseTotal[ROOT])));
  const width = `calc(${Math.max(most.length + 2, 9)}ch + var(--gutter))`;
  return [
    {
      key: baseKey,
      title: `${title} before`,
      width,
      order: (row) => row[baseKey],
      cell: (row) => amount(row[baseKey], profile.baseTotal[ROOT]),
    },
    {
      key,
      title: `${title} after`,
      width,
      order: (row) => row[key],
      cell: (row) => amount(row[key], profile.total[ROOT]),
    },
    {
      key: `${key}Change`,
      title: 'Change',
      width,
      order: change,
      cell(row) {
        const text = formatChange(change(row), inMs);
        return [h('b', { className: { '+': 'grew', '−': 'shrank' }[text[0]] ?? 'muted' }, text)];
      },
    },
  ];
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
    app.set(
      { hide: [...app.scene.state.hide, app.report.frames[frame].text] },
      { focus: 'stacks' },
    );
  }

  /** The brackets that a stack begins with are not functions. @param {number} frame */
  function hasCallers(frame) {
    const { kind, role } = app.report.frames[frame];
    return kind !== 'label' || role === 'awaited';
  }

  /** @param {number | undefined} frame */
  function showCallers(frame) {
    if (frame !== undefined && hasCallers(frame)) {
      app.set({ view: 'functions', fn: app.report.frames[frame].text }, { focus: 'stacks' });
    }
  }

  return {
    hide,
    keys: { h: () => hide(target()?.frame), c: () => showCallers(target()?.frame) },
    /**
     * A line about one frame, with the buttons.
     * @param {FunctionRow & { waiting?: boolean }} row
     */
    inspect: ({ frame, waiting, total, self, baseTotal, baseSelf }) => [
      frameTitle(app, { frame, waiting }),
      h(
        'span',
        { className: 'figures' },
        [
          `Total ${describeWeight(app, total, baseTotal)}`,
          `Self ${describeWeight(app, self, baseSelf)}`,
          describeTiers(app, { frame, waiting }),
        ]
          .filter(Boolean)
          .join(' · '),
      ),
      hasCallers(frame) &&
        app.scene.view !== 'functions' &&
        button('Callers', 'Its callers and callees (c)', () => showCallers(frame)),
      frame !== ALL &&
        frame !== HIDDEN &&
        button('Hide', 'Give its time to its callers (h)', () => hide(frame)),
    ],
  };
}

module.exports = { frameTitle, describeTiers, describeWeight, weightColumns, frameActions };
