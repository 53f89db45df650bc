/** @import { App, Packed, State, View } from './types' */
const { h, fill, onKeys } = require('./dom');
const { hasTime, timesIn, zoneAt } = require('./model/query');
const { unpack } = require('./model/report');
const { sceneMaker } = require('./model/scene');
const { changeState, defaultState, fromHash, toHash } = require('./model/state');
const { chartView } = require('./views/chart');
const { listView } = require('./views/list');
const { mastheadView } = require('./views/masthead');
const { stacksView } = require('./views/stacks');
const { summaryView } = require('./views/summary');

/** @returns {Promise<Packed>} */
function readData() {
  const binary = atob(document.getElementById('data')?.textContent ?? '');
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Response(json).json();
}

/**
 * Builds the page's views and puts them in the document.
 * @param {App} app
 * @returns {View[]}
 */
function mount(app) {
  const masthead = mastheadView(app);
  const stacks = stacksView(app);
  const { length } = app.report.records;
  const summary = length > 0 ? [summaryView(app)] : [];
  const incidents = length > 1 ? [chartView(app), listView(app)] : [];
  const main = h('main', {}, summary[0]?.element, stacks.element);
  document.body.className = length > 1 ? 'with-incidents' : '';
  fill(document.body, [masthead.element, ...incidents.map((view) => view.element), main]);
  return [masthead, ...incidents, ...summary, stacks];
}

async function start() {
  const report = unpack(await readData());
  const defaults = defaultState(report);
  const makeScene = sceneMaker(report);
  const darkSystem = matchMedia('(prefers-color-scheme: dark)');

  /** A key that is held down makes one step of the history, however often it repeats. */
  let keyRepeats = false;
  /** @param {Event} event */
  function noteRepeats(event) {
    keyRepeats = event instanceof KeyboardEvent && event.repeat;
  }
  addEventListener('keydown', noteRepeats, { capture: true });
  addEventListener('keyup', noteRepeats, { capture: true });
  addEventListener('pointerdown', noteRepeats, { capture: true });

  /** @type {App} */
  const app = {
    report,
    scene: makeScene(fromHash(location.hash, defaults), darkSystem.matches),
    set(change, { replace, focus } = {}) {
      // Whoever is sent the address may be in another time zone.
      const before = app.scene.state;
      const zone = change.filter !== undefined &&
        String(timesIn(change.filter)) !== String(timesIn(before.filter)) && {
          zone: hasTime(change.filter) ? String(zoneAt(report.records)) : '',
        };
      const state = changeState(app.scene.state, { ...change, ...zone });
      const hash = toHash(state, defaults);
      const hadFocus = document.activeElement !== document.body;
      if (hash !== toHash(app.scene.state, defaults)) {
        show(state);
        history[replace || keyRepeats ? 'replaceState' : 'pushState'](null, '', hash);
      }
      const viewOf = (/** @type {string} */ id) => views.find(({ element }) => element.id === id);
      if (focus) viewOf(focus)?.focus?.();
      // What had the keyboard may have been drawn anew, or taken away.
      if (hadFocus && document.activeElement === document.body)
        viewOf('stacks')?.focus?.({ preventScroll: true });
    },
  };
  const views = mount(app);

  /** @param {State} state */
  function show(state) {
    app.scene = makeScene(state, darkSystem.matches);
    document.documentElement.dataset.theme = app.scene.dark ? 'dark' : 'light';
    for (const view of views) view.render();
  }

  const shortcuts = onKeys(Object.assign({}, ...views.map((view) => view.keys)));
  addEventListener('keydown', (event) => {
    const typing = event.target instanceof HTMLInputElement;
    if (!typing && !document.querySelector('dialog[open]')) shortcuts(event);
  });
  addEventListener('popstate', () => show(fromHash(location.hash, defaults)));
  addEventListener('resize', () => show(app.scene.state));
  darkSystem.addEventListener('change', () => show(app.scene.state));
  show(app.scene.state);
}

start().catch((error) => {
  const message = `This report cannot be shown, perhaps because the file was damaged. ${error}`;
  fill(document.body, [h('p', { className: 'notice', role: 'alert' }, message)]);
});
