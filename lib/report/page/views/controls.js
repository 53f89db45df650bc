/** @import { App, State } from '../types' */
const { h, button } = require('../dom');

/**
 * A button that is pressed while a flag of the state is on.
 * @param {App} app
 * @param {{ [Key in keyof State]: State[Key] extends boolean ? Key : never }[keyof State]} flag
 * @param {string} text
 * @param {string} title
 */
function toggle(app, flag, text, title) {
  const element = button(text, title, () => app.set({ [flag]: !app.scene.state[flag] }));
  return {
    element,
    render() {
      element.ariaPressed = String(app.scene.state[flag]);
    },
  };
}

/**
 * A text field that changes the state as it is typed in. Escape empties it and leaves it.
 * @param {App} app
 * @param {'filter' | 'search'} key
 * @param {string} placeholder
 * @param {Partial<State>} [alongside] What else typing changes.
 */
function searchField(app, key, placeholder, alongside) {
  const element = h('input', {
    type: 'search',
    placeholder,
    ariaLabel: placeholder,
    spellcheck: false,
  });
  /** @param {string} text */
  const change = (text) =>
    app.set({ ...alongside, [key]: text }, { replace: app.scene.state[key] !== '' });
  element.oninput = () => change(element.value);
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Escape') return;
    if (element.value) change('');
    element.blur();
  });
  return {
    element,
    render() {
      if (element.value !== app.scene.state[key]) element.value = app.scene.state[key];
    },
  };
}

module.exports = { toggle, searchField };
