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
  /** What the last edit led to. Until the state moves on from there, typing is the same step. */
  let last = { state: /** @type {State | undefined} */ (undefined), erased: false };

  /**
   * Back undoes a stretch of typing at once. Starting to erase or replace a text begins another.
   * @param {string} text
   */
  function change(text) {
    const before = app.scene.state[key];
    const erased = before.startsWith(text);
    const goesOn =
      last.state === app.scene.state && (erased ? last.erased : text.startsWith(before));
    app.set({ ...alongside, [key]: text }, { replace: goesOn });
    last = { state: app.scene.state, erased };
  }
  element.onchange = () => {
    last.state = undefined;
  };
  element.oninput = () => change(element.value);
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Escape') return;
    if (element.value) change('');
    element.blur();
    app.set({}, { focus: key === 'search' ? 'stacks' : 'list' });
  });
  return {
    element,
    render() {
      if (element.value !== app.scene.state[key]) element.value = app.scene.state[key];
    },
  };
}

module.exports = { toggle, searchField };
