/** @import { App, View } from '../types' */
const { h, fill } = require('../dom');
const { formatWeight } = require('../format');
const { intoLanes } = require('../model/lanes');

const PIXELS_PER_TICK = 90;

/**
 * The clock above a record in time order, and its outbound calls on the same scale.
 * @param {App} app
 * @returns {View}
 */
function rulerView(app) {
  const element = h('div', { id: 'ruler' });

  function render() {
    const { view, span, selection } = app.scene;
    element.hidden = view !== 'time';
    if (element.hidden) return;
    const [from, to] = span;
    const percent = (/** @type {number} */ ms) => `${(ms / (to - from)) * 100}%`;

    const least = Math.max(1, ((to - from) / Math.max(1, element.clientWidth)) * PIXELS_PER_TICK);
    const magnitude = 10 ** Math.floor(Math.log10(least));
    const step = magnitude * ([1, 2, 5].find((each) => each * magnitude >= least) ?? 10);
    const ticks = [];
    for (let at = Math.ceil(from / step) * step; at < to - least / 2; at += step) {
      ticks.push(h('span', { style: { left: percent(at - from) } }, formatWeight(at)));
    }

    const calls = (selection.single?.header.waits ?? []).filter(
      ({ at, ms, own }) => own !== false && at < to && at + ms > from,
    );
    /** @param {(typeof calls)[number]} call */
    const bar = ({ target, at, ms }) => {
      const start = Math.max(at, from);
      const style = { left: percent(start - from), width: percent(Math.min(at + ms, to) - start) };
      const text = `${target} ${formatWeight(ms)}`;
      return h('div', { className: 'wait', title: text, style }, text);
    };
    const lanes = intoLanes(calls).map((lane) => h('div', { className: 'lane' }, ...lane.map(bar)));
    fill(element, [h('div', { className: 'ticks' }, ...ticks), ...lanes]);
  }

  return { element, render };
}

module.exports = { rulerView };
