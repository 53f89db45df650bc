// The listeners of on() and off(). They outlast any one profiler.

const { typeError } = require('../../errors');

/** @typedef {(value: any) => unknown} Listener */

class Listeners {
  /** @type {Record<'record' | 'warning', Listener[]>} Replaced on change, so safe to walk. */
  of = { record: [], warning: [] };

  /** @param {unknown} event @param {unknown} listener */
  static #check(event, listener) {
    if (event !== 'record' && event !== 'warning') {
      throw typeError('the event', "'record' or 'warning'", event);
    }
    if (typeof listener !== 'function') throw typeError('the listener', 'a function', listener);
    return event;
  }

  /** @param {string} event @param {Listener} listener */
  add(event, listener) {
    const name = Listeners.#check(event, listener);
    this.of[name] = [...this.of[name], listener];
  }

  /** @param {string} event @param {Listener} listener */
  remove(event, listener) {
    const name = Listeners.#check(event, listener);
    const position = this.of[name].lastIndexOf(listener);
    this.of[name] = this.of[name].filter((_, i) => i !== position);
  }

  /**
   * A listener that throws or rejects stops neither the others nor the application.
   * @param {'record' | 'warning'} event @param {unknown} value @param {(error: unknown) => void} onError
   */
  emit(event, value, onError) {
    for (const listener of this.of[event]) {
      try {
        const result = listener(value);
        if (result instanceof Promise) result.catch(onError);
      } catch (error) {
        onError(error);
      }
    }
  }
}

module.exports = { Listeners };
