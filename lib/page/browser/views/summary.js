/** @import { Match } from '../../../analysis/requests' */
/** @import { Problem } from '../../../analysis/problems' */
/** @import { App, Incident, View } from '../types' */
const { isMoment } = require('../../../analysis/label');
const { median } = require('../../../analysis/label-summary');
const { describeMatch } = require('../../../analysis/requests');
const { counted, remarksOn } = require('../../../analysis/wording');
const { SPENT, causeOf } = require('../colors');
const { h, fill, button, chip, swatch } = require('../dom');
const { formatShare, formatWeight, formatWhen } = require('../format');
const { zoneAt } = require('../model/query');
const { remembering } = require('../model/scene');
const { describeCost, describeReach } = require('./problems');
const { badges, evidence, headerDetails, heldUpBy } = require('./record');

/**
 * What is selected: one record with its verdict and evidence, or the sum of several.
 * @param {App} app
 * @returns {View}
 */
function summaryView(app) {
  const element = h('section', { id: 'summary' });

  function chosenProblem() {
    const { state, ranking } = app.scene;
    return state.problem ? ranking().problems.find(({ key }) => key === state.problem) : undefined;
  }

  /** One for each thing that narrows the selection, to take it away. */
  function chips() {
    const { record, problem, label, range, filter, zone } = app.scene.state;
    return h(
      'div',
      { className: 'chips' },
      range.length > 0 &&
        chip(formatWhen(range[0], range[1]), 'Show all times', () => app.set({ range: [] })),
      filter !== '' &&
        chip(
          `“${filter}”${zone === '' || Number(zone) === zoneAt(app.report.records) ? '' : ` at UTC${Number(zone) > 0 ? '−' : '+'}${Math.abs(Number(zone)) / 60}`}`,
          'Clear the filter',
          () => app.set({ filter: '' }),
        ),
      label !== '' && chip(label, 'Show all labels', () => app.set({ label: '' })),
      problem !== '' &&
        chip(chosenProblem()?.culprit ?? problem, 'Show all problems', () =>
          app.set({ problem: '' }),
        ),
      record !== '' &&
        chip(`Record ${record}`, 'Back to the merged view', () => app.set({ record: '' })),
    );
  }

  /** @param {Incident} record */
  function verdictLine({ cause, verdict }) {
    return h('p', { className: 'verdict', style: { borderColor: causeOf(cause).color } }, verdict);
  }

  /**
   * The request that an id names, where the record below is another's.
   * @param {Match} match
   */
  function otherRequest(match) {
    const { like, label = 'A request', ms } = match;
    const hasLike = app.report.records.some(({ header }) => header.id === like);
    return h(
      'div',
      { className: 'match', role: 'status' },
      h('h2', {}, label, ' ', h('span', { className: 'duration' }, formatWeight(ms))),
      h('p', {}, `It has no record of its own. ${describeMatch(match)}.`),
      hasLike &&
        button('Open that record', 'It has the same label and cause', () =>
          app.set({ filter: '', record: like }),
        ),
    );
  }

  /**
   * @param {Incident} record
   * @param {Match} [match]
   */
  function oneRecord(record, match) {
    const { header, label, ms } = record;
    return [
      match && match.relation !== 'own' && otherRequest(match),
      h(
        'div',
        { className: 'bar' },
        h('h2', {}, label),
        !isMoment(header) && h('b', { className: 'duration' }, formatWeight(ms)),
        ...badges(record),
        h('span', { className: 'muted' }, formatWhen(record.at)),
        chips(),
      ),
      verdictLine(record),
      ...spentBreakdown(app),
      evidence(app.report, record),
      headerDetails(header),
    ];
  }

  function allProblems() {
    const { problems } = app.scene.ranking();
    const cost = { requests: 0, waitedMs: 0 };
    for (const { requests, waitedMs } of problems.filter(({ kind }) => kind !== 'routine')) {
      cost.requests += requests;
      cost.waitedMs += waitedMs;
    }
    const heading = h('h2', {}, counted(problems.length, 'problem'));
    return [h('div', { className: 'bar' }, heading, h('span', {}, describeCost(cost)), chips())];
  }

  /** @param {Problem} problem */
  function oneProblem(problem) {
    const { exampleId } = problem;
    const { chosen } = app.scene.selection;
    const example = chosen.find(({ parts }) => parts.some(({ header }) => header.id === exampleId));
    return [
      h('p', {}, `${describeCost(problem)} · `, ...describeReach(problem)),
      ...remarksOn(problem).map((remark) => h('p', { className: 'remark muted' }, remark)),
      example &&
        h(
          'div',
          { className: 'bar' },
          verdictLine(example),
          button('Open this example', 'Its longest record', () => app.set({ record: exampleId })),
        ),
    ];
  }

  /** @param {string} label */
  function oneLabel(label) {
    const summary = app.scene.labels().find((each) => each.label === label);
    return [summary && summary.requests > 0 && h('p', {}, `${label}: ${describeCost(summary)}`)];
  }

  /** @param {Incident[]} records */
  function manyRecords(records) {
    const { state } = app.scene;
    const lengths = records
      .filter(({ header }) => header.trigger !== 'counts' && !isMoment(header))
      .map(({ ms }) => ms);
    const worst = lengths.reduce((a, b) => Math.max(a, b), 0);
    const figures = `median ${formatWeight(median(lengths))} · worst ${formatWeight(worst)}`;
    const count = records.reduce((total, { parts }) => total + parts.length, 0);
    const heading = h(
      'div',
      { className: 'bar' },
      h('h2', {}, counted(count, 'record')),
      h('span', {}, figures),
      chips(),
    );
    const problem = chosenProblem();
    const caution =
      'The stacks of these records, with no millisecond twice. Requests that have no record of their own are counted under Problems.';
    if (problem) return [heading, ...oneProblem(problem), ...spentBreakdown(app)];
    return [
      heading,
      ...(state.label ? oneLabel(state.label) : []),
      h('p', { className: 'muted' }, caution),
      ...spentBreakdown(app),
    ];
  }

  function draw() {
    const { single, match, chosen } = app.scene.selection;
    if (app.scene.view === 'problems') fill(element, allProblems());
    else if (single) fill(element, oneRecord(single, match));
    else if (chosen.length > 0) fill(element, manyRecords(chosen));
    else fill(element, [h('div', { className: 'bar' }, h('h2', {}, 'No records'), chips())]);
    // In a short window it may have been scrolled away, to make room for the stacks.
    element.parentElement?.scrollTo(0, 0);
  }

  const whenChanged = remembering();
  return {
    element,
    render: () => whenChanged([app.scene.selection, app.scene.view === 'problems'], draw),
  };
}

/**
 * A bar of where the time went, and its legend.
 * @param {App} app
 */
function spentBreakdown({ report, scene }) {
  const { shares, chosen } = scene.selection;
  const keys = /** @type {(keyof typeof SPENT)[]} */ (Object.keys(SPENT));
  const sums = keys.map(() => 0);
  let blockedMs = 0;
  for (const [record, share] of shares) {
    // `spent` is the thread's, and does not say whose work it was.
    const { js = 0, native = 0, compile = 0 } = record.header.spent ?? {};
    const others = Math.min(
      heldUpBy(report, record).reduce((sum, { ms }) => sum + ms, 0),
      js + native + compile,
    );
    blockedMs += others * share;
    for (const [i, key] of keys.entries()) {
      const own =
        ['js', 'native', 'compile'].includes(key) && others > 0
          ? 1 - others / (js + native + compile)
          : 1;
      sums[i] += (record.header.spent?.[key] ?? 0) * own * share;
    }
  }
  const parts = keys
    .map((part, i) => ({
      ...SPENT[part],
      // Such a record's idle time is its request's, and the thread may have been busy.
      ...(part === 'idle' && chosen.some(({ header }) => header.awaits) && { name: 'Waiting' }),
      ms: sums[i],
    }))
    .concat({ ...causeOf('neighbour'), ms: blockedMs })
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
