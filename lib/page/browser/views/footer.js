/** @import { App, Kind, View } from '../types' */
const { AWAITING, KINDS, ROLES, TIERS, changeColor, colorOf } = require('../colors');
const { h, fill, swatch } = require('../dom');
const { formatWeight } = require('../format');
const { ROOT } = require('../model/prefix-tree');
const { isCoarse } = require('../model/time-tree');

/**
 * The legend of the colours on screen, and what the widths stand for.
 * @param {App} app
 * @returns {View}
 */
function footerView(app) {
  const element = h('footer', { className: 'legend' });
  const present = new Set(app.report.frames.map(({ kind, role }) => role ?? kind));
  const paints = [
    .../** @type {Kind[]} */ (Object.keys(KINDS))
      .filter((kind) => kind !== 'label' && present.has(kind))
      .map((kind) => KINDS[kind]),
    ...(present.has('waiting') ? [AWAITING] : []),
    ...(present.has('awaited') ? [ROLES.awaited] : []),
  ];

  function entries() {
    const { against, dark, view } = app.scene;
    if (app.scene.state.tiers && !against && (view === 'flame' || view === 'time'))
      return [...Object.values(TIERS), { ...KINDS.label, name: 'Not known' }].map((each) => [
        colorOf(each, dark),
        each.name,
      ]);
    if (!against || view !== 'flame') return paints.map((each) => [colorOf(each, dark), each.name]);
    return [
      [changeColor(1, dark), 'Only here'],
      [changeColor(0.4, dark), 'Grew'],
      [changeColor(0, dark), 'Same'],
      [changeColor(-0.4, dark), 'Shrank'],
      [changeColor(-1, dark), `Only in ${against.name}`],
    ];
  }

  function caption() {
    const { profile, view, selection } = app.scene;
    const total = formatWeight(profile.total[ROOT], app.report.unit);
    if (view === 'time' && selection.timed && isCoarse(selection.timed)) {
      return 'This timeline was made coarser: widths are exact, but brief stacks may be out of order';
    }
    return view === 'time'
      ? `${total} in all · drag across the graph to zoom in`
      : `${total} in all`;
  }

  return {
    element,
    render() {
      const legend = entries().map(([color, name]) => h('span', {}, swatch(color), name));
      fill(element, [
        ...legend,
        !app.scene.against && h('span', { className: 'caption muted' }, caption()),
      ]);
    },
  };
}

module.exports = { footerView };
