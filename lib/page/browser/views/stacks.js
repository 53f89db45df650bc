/** @import { App, StackView, View } from '../types' */
const { h, button } = require('../dom');
const { ROOT } = require('../model/prefix-tree');
const { remembering } = require('../model/scene');
const { flameView } = require('./flame');
const { footerView } = require('./footer');
const { functionsView } = require('./functions');
const { problemsView } = require('./problems');
const { searchBar } = require('./search-bar');
const { toolbarView } = require('./toolbar');
const { treeView } = require('./tree');

/**
 * The stacks of the selection: tabs, the tools that all tabs share, and the view of the open one.
 * @param {App} app
 * @returns {View}
 */
function stacksView(app) {
  const flame = flameView(app);
  const tree = treeView(app);
  const functions = functionsView(app);
  const panes = [flame, tree, functions];
  const tabs = [
    { view: 'flame', name: 'Flame graph', pane: flame },
    { view: 'time', name: 'Time order', pane: flame },
    { view: 'tree', name: 'Call tree', pane: tree },
    { view: 'backtrace', name: 'Backtraces', pane: tree },
    { view: 'functions', name: 'Functions', pane: functions },
  ].map((tab, i) => {
    const key = String(i + 1);
    const element = button(tab.name, `${tab.name} (${key})`, () => app.set({ view: tab.view }));
    element.role = 'tab';
    return { ...tab, key, element };
  });
  const timeTab = tabs[1].element;
  timeTab.hidden = ![...app.report.records, ...app.report.plain].some(
    ({ timeline }) => timeline.length > 0,
  );

  const problems = problemsView(app);
  /** The ranking is of all that passes the filter, so going back to it undoes what was chosen in it. */
  const toProblems = { view: 'problems', record: '', problem: '', label: '' };
  const problemsTab = button('Problems', 'Problems (p)', () => app.set(toProblems));
  problemsTab.role = 'tab';
  problemsTab.hidden = app.report.records.length < 2;

  /** @returns {StackView} */
  const openPane = () => tabs.find(({ view }) => view === app.scene.view)?.pane ?? flame;
  const search = searchBar(app, (direction) => openPane().step(direction));
  const toolbar = toolbarView(app);
  const whenOpened = remembering();
  const footer = footerView(app);
  const empty = h('p', { className: 'empty' });
  const element = h(
    'section',
    { id: 'stacks' },
    h(
      'div',
      { className: 'bar tabs' },
      h('div', { role: 'tablist' }, problemsTab, ...tabs.map((tab) => tab.element)),
      search.element,
    ),
    problems.element,
    toolbar.element,
    empty,
    ...panes.map((pane) => pane.element),
    footer.element,
  );

  function whyEmpty() {
    const { profile, selection, state } = app.scene;
    if (profile.total[ROOT] + profile.baseTotal[ROOT] > 0) return '';
    if (!state.idle && selection.chosen.some(({ nodes }) => nodes.length > 0)) {
      return 'All of this time was idle, and idle time is switched off.';
    }
    if (selection.single?.header.blocked) {
      return 'No stacks: the thread was inside a native call. The log has no record from after it returned.';
    }
    if (selection.single?.header.trigger === 'counts') {
      return 'No stacks: this record only counts requests that the rate limit refused.';
    }
    return 'No stacks in this selection.';
  }

  /** @param {(typeof tabs)[number]} tab */
  function open({ view, element }) {
    if (!element.disabled && !element.hidden) app.set({ view }, { focus: 'stacks' });
  }

  /** Undoes the narrowest thing first. */
  function backOut() {
    const { unzoom, state } = app.scene;
    const { search, record, problem } = state;
    if (unzoom) app.set(unzoom);
    else if (search) app.set({ search: '' });
    else if (record) app.set({ record: '' });
    else if (problem) app.set({ problem: '' });
    else app.set({ label: '', range: [], filter: '' });
  }

  return {
    element,
    focus: (options) => (app.scene.view === 'problems' ? problems : openPane()).focus?.(options),
    render() {
      const { view, selection, state } = app.scene;
      const focused = [problems, ...panes].find((pane) => pane.element.matches(':focus-within'));
      for (const tab of tabs) tab.element.ariaSelected = String(tab.view === view);
      timeTab.disabled = !selection.timed;
      timeTab.title = selection.timed
        ? 'Time order (2)'
        : 'Choose one record to see it in time order';
      const ranking = view === 'problems';
      problemsTab.ariaSelected = String(ranking);
      problemsTab.disabled = selection.filtered.length < 2;
      problems.element.hidden = !ranking;
      empty.textContent = ranking ? '' : whyEmpty();
      empty.hidden = empty.textContent === '';
      const shown = ranking ? problems : empty.hidden && openPane();
      for (const pane of panes) pane.element.hidden = pane !== shown;
      for (const part of [search, toolbar, footer]) {
        part.element.hidden = ranking;
        part.render();
      }
      if (!shown) return;
      shown.render();
      // The keyboard would be left in a view that is no longer there.
      if (focused && focused !== shown) shown.focus?.({ preventScroll: true });
      // In a short window, a function's callers open beneath its edge.
      whenOpened([view, state.fn], () => {
        if (view === 'functions' && state.fn) element.scrollIntoView({ block: 'nearest' });
      });
    },
    keys: {
      ...Object.fromEntries(tabs.map((tab) => [tab.key, () => open(tab)])),
      ...search.keys,
      ...toolbar.keys,
      p: () => problemsTab.hidden || app.set(toProblems, { focus: 'stacks' }),
      h: () => openPane().element.hidden || openPane().keys?.h(),
      c: () => openPane().element.hidden || openPane().keys?.c(),
      Escape: backOut,
    },
  };
}

module.exports = { stacksView };
