/** @import { App, Kind, View } from '../types' */
const { KINDS, changeColor, kindColor } = require('../colors');
const { h, fill, swatch } = require('../dom');
const { formatCount, formatNumber, formatWeight } = require('../format');
const { ROOT } = require('../model/prefix-tree');
const { isCoarse } = require('../model/time-tree');

/**
 * The legend of the colours on screen, and what the widths stand for.
 * @param {App} app
 * @returns {View}
 */
function footerView(app) {
  const element = h('footer', { className: 'legend' });
  const present = new Set(app.report.frames.map(({ kind }) => kind));
  const kinds = /** @type {Kind[]} */ (Object.keys(KINDS)).filter(
    (kind) => kind !== 'label' && present.has(kind),
  );

  function entries() {
    const { against, dark, view } = app.scene;
    if (!against || view !== 'flame')
      return kinds.map((kind) => [kindColor(kind, dark), KINDS[kind].name]);
    return [
      [changeColor(1, dark), 'Only here'],
      [changeColor(0.4, dark), 'Grew'],
      [changeColor(0, dark), 'Same'],
      [changeColor(-0.4, dark), 'Shrank'],
      [changeColor(-1, dark), `Only in ${against.name}`],
    ];
  }

  function caption() {
    const { against, profile, view, selection } = app.scene;
    const total = formatWeight(profile.total[ROOT], app.report.unit);
    if (against?.records) {
      const [here, there] = against.records;
      return `Changes are per record: ${formatCount(here, 'record')} here, against ${formatNumber(there)} in ${against.name}`;
    }
    if (against) {
      return `Changes are in shares: of ${total} here, against ${formatWeight(profile.baseTotal[ROOT], against.unit)} in ${against.name}`;
    }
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
      fill(element, [...legend, h('span', { className: 'caption muted' }, caption())]);
    },
  };
}

module.exports = { footerView };
