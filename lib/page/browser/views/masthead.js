/** @import { App, View } from '../types' */
const { counted } = require('../../../analysis/wording');
const { h, button } = require('../dom');
const { formatWhen } = require('../format');
const { helpDialog } = require('./help');

/**
 * The title, where the data came from, and what was left out of it.
 * @param {App} app
 * @returns {View}
 */
function mastheadView(app) {
  const { title, sources, records, notes } = app.report;
  const facts = [sources.join(', ')].filter((text) => text !== title);
  if (records.length > 0) {
    const hosts = new Set(records.map(({ header }) => header.host));
    facts.push(
      counted(records.flatMap(({ parts }) => parts).length, 'record'),
      hosts.size > 3 ? counted(hosts.size, 'host') : [...hosts].join(', '),
      formatWhen(
        records[0].at,
        records.reduce((end, { at, ms }) => Math.max(end, at + ms), 0),
      ),
    );
  }

  const help = helpDialog();
  const switchTheme = () => app.set({ theme: app.scene.dark ? 'light' : 'dark' });
  const theme = button('', 'Switch the theme (t)', switchTheme);
  const element = h(
    'header',
    { id: 'masthead' },
    h(
      'div',
      { className: 'bar' },
      h('span', { className: 'brand' }, 'windowprof'),
      h('h1', { title }, title),
      h('span', { className: 'facts muted' }, facts.filter(Boolean).join(' · ')),
      theme,
      button('Keys', 'Keyboard and mouse (?)', () => help.showModal()),
    ),
    ...notes.map((note) => h('p', { className: 'notice' }, note)),
    help,
  );

  return {
    element,
    render() {
      theme.textContent = app.scene.dark ? 'Light' : 'Dark';
    },
    keys: { t: switchTheme, '?': () => help.showModal() },
  };
}

module.exports = { mastheadView };
