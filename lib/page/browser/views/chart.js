/** @import { App, Incident, View } from '../types' */
const { isMoment } = require('../../../analysis/label');
const { prepareCanvas, shorten } = require('../canvas');
const { causeOf } = require('../colors');
const { h, fill, swatch } = require('../dom');
const { formatTime, formatWeight, formatWhen } = require('../format');
const { remembering } = require('../model/scene');
const { HOUR, clockTicks } = require('../model/ticks');
const { watchPointer } = require('./drag');
const { hideTooltip, showTooltip } = require('./tooltip');

const LEFT = 76;
const RIGHT = 16;
const TOP = 10;
const BOTTOM = 20;
const THINNEST_BAR = 3;
const LABEL_HEIGHT = 20;
/** How far the pointer may miss a bar. */
const SLACK = 24;
/** The least room, in pixels, for a tick with a time beneath it, and for a bare one. */
const LABELLED_TICK = 72;
const BARE_TICK = 6;

/**
 * The listed records over time. Height is duration, on a square-root scale so that one long record does
 * not flatten the others, and colour is the cause.
 * @param {App} app
 * @returns {View}
 */
function chartView(app) {
  const { records } = app.report;
  const canvas = h('canvas', { role: 'img', ariaLabel: 'Records over time' });
  const legend = h('div', { className: 'legend' });
  fill(legend, [
    h('span', { className: 'hint' }, 'Click a record, or drag across a time range'),
    ...[...new Set(records.map(({ cause }) => cause))]
      .map(causeOf)
      .map(({ name, color }) => h('span', {}, swatch(color), name)),
  ]);

  const first = records[0].at;
  const last = records.reduce((end, { at, ms }) => Math.max(end, at + ms), first + 1);
  const whenChanged = remembering();
  let [from, to] = [first, last];
  /** Tallest first, so that none is hidden behind another. */
  let bars = [{ record: records[0], x: 0, width: 0, top: 0 }];

  const plotWidth = () => canvas.clientWidth - LEFT - RIGHT;
  const xOf = (/** @type {number} */ at) => LEFT + ((at - from) / (to - from)) * plotWidth();
  const timeAt = (/** @type {number} */ x) => from + ((x - LEFT) / plotWidth()) * (to - from);

  function draw() {
    const { state, selection } = app.scene;
    [from, to] = state.range[1] > state.range[0] ? state.range : [first, last];
    const { context, width, height, ink } = prepareCanvas(canvas);
    const floor = height - BOTTOM;
    const visible = selection.listed.toSorted((a, b) => b.ms - a.ms);
    const ceiling = roundUp(visible[0]?.ms || 1);
    const yOf = (/** @type {number} */ ms) => floor - Math.sqrt(ms / ceiling) * (floor - TOP);

    context.fillStyle = ink;
    context.textAlign = 'right';
    for (const ms of [0, ceiling / 4, ceiling]) {
      context.globalAlpha = 0.65;
      context.fillText(formatWeight(ms), LEFT - 8, yOf(ms));
      context.globalAlpha = 0.12;
      context.fillRect(LEFT, Math.round(yOf(ms)), width - LEFT - RIGHT, 1);
    }
    context.globalAlpha = 0.65;
    drawClock(context, floor);

    const scale = plotWidth() / (to - from);
    bars = visible.map((record) => {
      const x = LEFT + Math.max(0, record.at - from) * scale;
      const end = LEFT + (Math.min(to, record.at + record.ms) - from) * scale;
      if (isMoment(record.header))
        return { record, x: x - THINNEST_BAR, top: TOP, width: 2 * THINNEST_BAR };
      const top = Math.min(yOf(record.ms), floor - THINNEST_BAR);
      return { record, x, top, width: Math.max(THINNEST_BAR, end - x - 1) };
    });
    const chosen = new Set(selection.chosen);
    context.textAlign = 'left';
    context.strokeStyle = ink;
    for (const isChosen of [false, true]) {
      for (const { record, x, top, width } of bars) {
        if (chosen.has(record) !== isChosen) continue;
        context.globalAlpha = isChosen ? 1 : 0.3;
        context.fillStyle = causeOf(record.cause).color;
        context.fillRect(x, top, width, floor - top);
        if (record === selection.single)
          context.strokeRect(x - 0.5, top - 0.5, width + 1, floor - top + 1);

        if (isMoment(record.header) && (record.cause === 'crash' || record.header.fatal)) {
          context.fillStyle = ink;
          context.fillText('died', x - 4 - context.measureText('died').width, top + 5);
        }
        if (width < 40 || floor - top < LABEL_HEIGHT) continue;
        /** @param {(typeof bars)[number]} bar */
        const covers = (bar) =>
          bar.record !== record &&
          bar.top >= top &&
          bar.top < top + LABEL_HEIGHT &&
          bar.x < x + width &&
          bar.x + bar.width > x;
        if (bars.some(covers)) continue;
        context.globalAlpha = isChosen ? 1 : 0.7;
        context.fillStyle = isChosen ? '#0b0e13' : ink;
        context.fillText(shorten(context, record.label, width - 8, true), x + 4, top + 11);
      }
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} floor
   */
  function drawClock(context, floor) {
    const msPerPixel = (to - from) / plotWidth();
    if (LABELLED_TICK * msPerPixel > HOUR) {
      for (const { at } of clockTicks(from, to, Math.max(HOUR, BARE_TICK * msPerPixel))) {
        context.fillRect(Math.round(xOf(at)), floor, 1, 3);
      }
    }
    context.textAlign = 'center';
    for (const { at, unit } of clockTicks(from, to, LABELLED_TICK * msPerPixel)) {
      const x = xOf(at);
      context.fillRect(Math.round(x), floor, 1, 6);
      if (x <= canvas.clientWidth - 28) context.fillText(formatTime(at, unit), x, floor + 13);
    }
  }

  /**
   * The bar in front at the pointer, or else the nearest one within reach.
   * @param {MouseEvent} event
   * @returns {Incident | undefined}
   */
  function recordAt({ offsetX, offsetY }) {
    let best;
    let bestDistance = Infinity;
    for (const { record, x, width, top } of bars) {
      const beside = Math.max(0, x - offsetX, offsetX - x - width);
      const distance = beside + Math.max(0, top - offsetY) / 4;
      if (beside <= SLACK && distance <= bestDistance) [best, bestDistance] = [record, distance];
    }
    return best;
  }

  const brush = watchPointer(canvas, {
    onHover(event) {
      const record = recordAt(event);
      if (!record) return hideTooltip();
      const facts = `${isMoment(record.header) ? '' : `${formatWeight(record.ms)} · `}${formatWhen(record.at)}`;
      showTooltip(event, [
        h('b', {}, record.label),
        h('p', { className: 'muted' }, facts),
        h('p', {}, record.verdict),
      ]);
    },
    onClick: (event) => app.set({ record: recordAt(event)?.header.id ?? '' }),
    onDrag: (...edges) => app.set({ range: edges.map((x) => Math.round(timeAt(x))), record: '' }),
    describe: (left, right) => formatWhen(timeAt(left), timeAt(right)),
  });
  canvas.onpointerleave = hideTooltip;

  return {
    element: h('section', { id: 'chart' }, legend, h('div', {}, canvas, brush)),
    render() {
      const { selection, dark } = app.scene;
      whenChanged([selection, dark, canvas.clientWidth, devicePixelRatio], draw);
    },
  };
}

/**
 * The next round number whose quarter is round too.
 * @param {number} value
 */
function roundUp(value) {
  const step = 4 * 10 ** Math.floor(Math.log10(value) - 1);
  return Math.ceil(value / step) * step;
}

module.exports = { chartView };
