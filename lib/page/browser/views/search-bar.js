/** @import { App, StackView, View } from '../types' */
const { h, button } = require('../dom');
const { formatShare, formatWeight } = require('../format');
const { ROOT } = require('../model/prefix-tree');
const { searchField, toggle } = require('./controls');

/**
 * @param {App} app
 * @param {StackView['step']} step
 * @returns {View}
 */
function searchBar(app, step) {
  const field = searchField(app, 'search', 'Search frames');
  const regex = toggle(app, 'regex', '.*', 'Search by regular expression');
  const result = h('output');
  const previous = button('‹', 'Previous match (N)', () => go(-1));
  const next = button('›', 'Next match (n)', () => go(1));
  previous.ariaLabel = 'Previous match';
  next.ariaLabel = 'Next match';
  field.element.addEventListener('keydown', (event) => {
    if (event.key === 'Enter') go(event.shiftKey ? -1 : 1);
  });

  function describe() {
    const { matches, searchError, profile, against } = app.scene;
    if (!matches) return searchError ?? '';
    if (matches.weight + matches.baseWeight === 0) return 'No match';
    const share = formatShare(matches.weight, profile.total[ROOT]);
    if (!against) return `${share} matched, ${formatWeight(matches.weight, app.report.unit)}`;
    if (against.per !== 'total')
      return `${formatWeight(matches.weight)} a ${against.per} matched, against ${formatWeight(matches.baseWeight)}`;
    return `${share} matched, against ${formatShare(matches.baseWeight, profile.baseTotal[ROOT])}`;
  }

  function focus() {
    if (app.scene.view === 'problems') app.set({ view: 'flame' });
    field.element.focus();
    field.element.select();
  }

  /** @param {number} direction */
  function go(direction) {
    if (next.disabled) return;
    const { index, count } = step(direction);
    if (count > 0) result.textContent = `${index + 1} of ${count} · ${describe()}`;
  }

  return {
    element: h('div', { id: 'search' }, result, field.element, regex.element, previous, next),
    render() {
      const { matches, searchError } = app.scene;
      field.render();
      regex.render();
      field.element.ariaInvalid = String(Boolean(searchError));
      result.textContent = result.title = describe();
      previous.disabled = next.disabled = !matches || matches.weight + matches.baseWeight === 0;
    },
    keys: { '/': focus, n: () => go(1), N: () => go(-1) },
  };
}

module.exports = { searchBar };
