/** @typedef {Node | string | false | undefined} Child */

/**
 * @typedef {Partial<Omit<HTMLElement, 'style'> & Pick<HTMLInputElement, 'type' | 'placeholder'>>
 *   & { style?: Partial<CSSStyleDeclaration> }} Properties
 */

/**
 * Makes an element. A string child is always a text node: nothing in the page parses markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Properties} properties
 * @param {Child[]} children
 */
function h(tag, { style, ...properties } = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  Object.assign(element.style, style);
  fill(element, children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
function fill(element, children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * @param {string} text
 * @param {string} title
 * @param {() => void} onclick
 */
function button(text, title, onclick) {
  return h('button', { type: 'button', title, onclick }, text);
}

/**
 * A button that takes something away: a filter, or a frame from the hidden ones.
 * @param {string} text
 * @param {string} title
 * @param {() => void} onclick
 */
function chip(text, title, onclick) {
  return h('button', { type: 'button', className: 'chip', title, onclick }, h('span', {}, text));
}

/** @param {string} background */
function swatch(background) {
  return h('i', { className: 'swatch', style: { background } });
}

/**
 * A key handler for one element, which keeps the keys that it knows from the rest of the page.
 * @param {Record<string, () => void>} actions
 * @returns {(event: KeyboardEvent) => void}
 */
function onKeys(actions) {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key]();
  };
}

module.exports = { h, fill, button, chip, swatch, onKeys };
