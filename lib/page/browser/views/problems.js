/** @import { Problem, Ranking } from '../../../analysis/problems' */
/** @import { App, View } from '../types' */
const { problemKey } = require('../../../analysis/problems');
const {
  counted,
  describeOnly,
  describeRoute,
  formatDuration,
  markOf,
  remarksOn,
} = require('../../../analysis/wording');
const { causeOf } = require('../colors');
const { h, fill, button, onKeys, swatch } = require('../dom');
const { formatMoment } = require('../format');
const { remembering } = require('../model/scene');

/** So many are shown at first, and added by each press of the button. */
const BATCH = 50;
const MOST_ROUTES = 3;

/** @param {{ requests: number, waitedMs: number }} sums */
function describeCost({ requests, waitedMs }) {
  const waited = formatDuration(waitedMs);
  return requests > 0 ? `${counted(requests, 'slow request')}, ${waited} waited` : waited;
}

/**
 * Whom a problem delayed, and where it is to be found.
 * @param {Problem} problem
 */
function describeReach({ routes, labels, only }) {
  const all =
    routes.length > 0 ? routes.filter(({ heldUp }) => !heldUp).map(describeRoute) : labels;
  const more = all.length > MOST_ROUTES && `${all.length - MOST_ROUTES} more`;
  const delayed = [...all.slice(0, MOST_ROUTES), more].filter(Boolean).join(' · ');
  return [delayed, only.length > 0 && h('b', { className: 'only' }, ` ${describeOnly(only)}`)];
}

/** @param {Problem} problem */
function sparkline({ chart, cause }) {
  const most = Math.max(...chart);
  const bars = chart.map((ms) => {
    const height = ms > 0 ? `max(3px, ${(100 * ms) / most}%)` : '0';
    return h('i', { style: { height, background: causeOf(cause).color } });
  });
  return h('span', { className: 'sparkline', title: 'Waited time, over the whole log' }, ...bars);
}

/** @param {Ranking} ranking */
function remarks({ problems, startups, requested, estimated }) {
  return [
    problems.length === 0
      ? 'No problems.'
      : 'Deaths and hangs come first, and the rest by the time that people waited.',
    startups > 0 && `Not ranked: ${counted(startups, 'stall')} during start-up.`,
    requested > 0 && `Not ranked: ${counted(requested, 'record')} that somebody asked for.`,
    estimated && 'Some counts are estimates, as their records have no exact ones.',
  ]
    .filter(Boolean)
    .join(' ');
}

/**
 * The ranking that `windowprof summary` prints. Each problem leads to its records.
 * @param {App} app
 * @returns {View}
 */
function problemsView(app) {
  const list = h('ol', { ariaLabel: 'Problems' });
  const more = button('Show more', 'Show more problems', () => extend(app.scene.ranking()));
  const remark = h('p', { className: 'muted' });
  const element = h('div', { id: 'problems', hidden: true }, list, more, remark);
  const whenChanged = remembering();

  /** Rate-limited requests of no known cause have only a record that counts them. */
  function open(/** @type {Problem} */ { key, keys, exampleId }) {
    const hasRecords = app.scene.selection.filtered.some(({ parts }) =>
      parts.some((part) => keys.includes(problemKey(part) ?? '')),
    );
    app.set(hasRecords ? { problem: key, grouped: false } : { record: exampleId }, {
      focus: 'list',
    });
  }

  /** @param {Problem} problem */
  function item(problem) {
    const { cause, culprit, requests, records, waitedMs, first, last } = problem;
    const { name, color } = causeOf(cause);
    const named = ['', name.toLowerCase()].includes(culprit);
    const seen = new Set([first, last].map((at) => formatMoment(at, app.report.dated)));
    const count = requests > 0 ? counted(requests, 'request') : counted(records, 'record');
    return h(
      'li',
      {},
      h(
        'button',
        { type: 'button', className: 'problem', onclick: () => open(problem) },
        h(
          'span',
          { className: 'cost' },
          h(
            'b',
            { className: markOf(problem) && 'grave' },
            markOf(problem) || formatDuration(waitedMs),
          ),
          h('span', { className: 'muted' }, count),
        ),
        h(
          'span',
          { className: 'what' },
          h('span', {}, swatch(color), !named && `${name}: `, h('b', {}, named ? name : culprit)),
          h('span', { className: 'reach' }, ...describeReach(problem)),
          ...[problem.verdict, ...remarksOn(problem)].map(
            (text) => Boolean(text) && h('span', { className: 'remark muted' }, text),
          ),
        ),
        h(
          'span',
          { className: 'when' },
          sparkline(problem),
          h('span', { className: 'muted' }, [...seen].join(' to ')),
        ),
      ),
    );
  }

  /** @param {Ranking} ranking */
  function extend({ problems }) {
    const shown = list.children.length;
    list.append(...problems.slice(shown, shown + BATCH).map(item));
    more.hidden = list.children.length === problems.length;
  }

  /** @param {number} rows From the problem that has the focus. */
  function moveFocus(rows, options = {}) {
    const buttons = [...list.querySelectorAll('button')];
    const from = buttons.findIndex((each) => each.matches(':focus'));
    buttons[Math.max(0, Math.min(buttons.length - 1, from + rows))]?.focus(options);
  }
  list.addEventListener(
    'keydown',
    onKeys({ ArrowDown: () => moveFocus(1), ArrowUp: () => moveFocus(-1) }),
  );

  return {
    element,
    focus: (options) => moveFocus(0, options),
    render() {
      const ranking = app.scene.ranking();
      whenChanged([ranking], () => {
        fill(list, []);
        extend(ranking);
        remark.textContent = remarks(ranking);
      });
    },
  };
}

module.exports = { problemsView, describeCost, describeReach };
