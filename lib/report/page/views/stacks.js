/** @import { App, StackView, View } from '../types' */
const { h, button } = require('../dom');
const { ROOT } = require('../model/prefix-tree');
const { flameView } = require('./flame');
const { footerView } = require('./footer');
const { functionsView } = require('./functions');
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

  /** @returns {StackView} */
  const openPane = () => tabs.find(({ view }) => view === app.scene.view)?.pane ?? flame;
  const search = searchBar(app, (direction) => openPane().step(direction));
  const toolbar = toolbarView(app);
  const footer = footerView(app);
  const empty = h('p', { className: 'empty' });
  const element = h(
    'section',
    { id: 'stacks' },
    h(
      'div',
      { className: 'bar tabs' },
      h('div', { role: 'tablist' }, ...tabs.map((tab) => tab.element)),
      search.element,
    ),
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
      return 'No stacks: the thread was inside a native call. They follow in a later record, once it returns.';
    }
    return 'No stacks in this selection.';
  }

  /** Undoes the narrowest thing first. */
  function backOut() {
    const { zoom, span, search, record } = app.scene.state;
    if (zoom.length + span.length > 0) app.set({ zoom: [] });
    else if (search) app.set({ search: '' });
    else if (record) app.set({ record: '' });
    else app.set({ label: '', range: [], filter: '' });
  }

  return {
    element,
    render() {
      const { view, selection } = app.scene;
      for (const tab of tabs) tab.element.ariaSelected = String(tab.view === view);
      timeTab.disabled = !selection.timed;
      timeTab.title = selection.timed
        ? 'Time order (2)'
        : 'Choose one record to see it in time order';
      empty.textContent = whyEmpty();
      empty.hidden = empty.textContent === '';
      for (const pane of panes) pane.element.hidden = pane !== openPane() || !empty.hidden;
      for (const part of [search, toolbar, footer]) part.render();
      if (empty.hidden) openPane().render();
    },
    keys: {
      ...Object.fromEntries(tabs.map((tab) => [tab.key, () => tab.element.click()])),
      ...search.keys,
      ...toolbar.keys,
      h: () => openPane().keys?.h(),
      c: () => openPane().keys?.c(),
      Escape: backOut,
    },
  };
}

module.exports = { stacksView };
