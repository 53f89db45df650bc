/** @import { App, View } from '../types' */
const { counted } = require('../../../analysis/wording');
const { h, fill, button, chip } = require('../dom');
const { formatNumber, formatWeight } = require('../format');
const { ROOT } = require('../model/prefix-tree');
const { toggle } = require('./controls');

/**
 * What is compared with what, and in which unit.
 * @param {App} app
 */
function describeSides({ report, scene: { against, notCompared, profile } }) {
  if (!against) return notCompared ?? '';
  const { name, unit, per, counts, narrowed, unlike } = against;
  if (per === 'total') {
    const here = formatWeight(profile.total[ROOT], report.unit);
    return `Changes are in shares: of ${here} here, against ${formatWeight(profile.baseTotal[ROOT], unit)} in ${name}`;
  }
  const there = `${formatNumber(counts.before)}${narrowed ? ' with the same labels' : ''}`;
  return `Changes are per ${per}: ${counted(counts.after, per)} here, against ${there} in ${name}${unlike ? '. Not like for like: only this side is narrowed to some of those labels’ records' : ''}`;
}

/**
 * The switches that reshape the stacks. Each is shown only where it has an effect.
 * @param {App} app
 * @returns {View}
 */
function toolbarView(app) {
  const { baseline, records, frames } = app.report;

  /**
   * @param {string} diff
   * @param {string} text
   * @param {string} title
   */
  function comparison(diff, text, title) {
    const element = button(text, title, () =>
      app.set({ diff: app.scene.state.diff === diff ? '' : diff }),
    );
    return {
      element,
      render() {
        element.ariaPressed = String(app.scene.state.diff === diff);
      },
    };
  }

  const mine = toggle(
    app,
    'mine',
    'Only my code',
    'Give the time of other code to its caller in yours (m)',
  );
  const idle = toggle(app, 'idle', 'Idle', 'Show idle time (i)');
  const split = toggle(app, 'split', 'By label', 'Keep each label’s stacks apart (l)');
  const reverse = toggle(
    app,
    'reverse',
    'Reverse',
    'Start from the running functions and show their callers (r)',
  );
  const tiers = toggle(app, 'tiers', 'Tiers', 'Colour each function by how it mostly ran (o)');
  const hasTiers = records.some(({ leaves }) => leaves.tiers.length > 0);
  const flip = toggle(app, 'flip', 'Flip', 'Put the root at the bottom (f)');
  const rest = comparison(
    'rest',
    'Compare with the rest',
    'The selected records against all the others (d)',
  );
  const base = comparison(
    'baseline',
    'Compare with baseline',
    `Against ${baseline?.sources[0]} (b)`,
  );
  const reset = button('Reset zoom', 'Reset the zoom (0)', () =>
    app.set({ ...app.scene.unzoom }, { focus: 'stacks' }),
  );
  const switches = { m: mine, i: idle, l: split, r: reverse, f: flip, o: tiers, d: rest, b: base };
  const sides = h('p', { className: 'sides muted' });
  const hiddenFrames = h('div', { className: 'chips' });
  const elements = Object.values(switches).map(({ element }) => element);
  mine.element.hidden = !frames.some(({ kind }) => kind === 'own');
  idle.element.hidden = !frames.some(({ kind }) => kind === 'idle');

  /** @param {string} text */
  const hiddenChip = (text) =>
    chip(`Hidden: ${text}`, 'Show it again', () =>
      app.set({ hide: app.scene.state.hide.filter((each) => each !== text) }),
    );

  return {
    element: h('div', { id: 'toolbar', className: 'bar' }, ...elements, reset, hiddenFrames, sides),
    render() {
      const { view, state, selection, against, unzoom } = app.scene;
      const isGraph = view === 'flame' || view === 'time';
      for (const each of Object.values(switches)) each.render();
      split.element.hidden =
        selection.chosen.length < 2 || Boolean(against) || view === 'functions';
      reverse.element.hidden = view !== 'flame';
      flip.element.hidden = !isGraph;
      tiers.element.hidden = !isGraph || !hasTiers || Boolean(against);
      rest.element.hidden = view === 'time' || records.length < 2;
      rest.element.disabled = selection.chosen.length === records.length;
      base.element.hidden = view === 'time' || !baseline;
      reset.hidden = !unzoom;
      sides.textContent = describeSides(app);
      sides.hidden = sides.textContent === '';
      fill(hiddenFrames, state.hide.map(hiddenChip));
    },
    keys: Object.fromEntries(
      [...Object.entries(switches), /** @type {const} */ (['0', { element: reset }])].map(
        ([key, { element }]) => [key, () => element.checkVisibility() && element.click()],
      ),
    ),
  };
}

module.exports = { toolbarView };
