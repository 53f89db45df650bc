// The one way to change or subscribe to what is not ours. Each change names its entry in catalog.js,
// never throws into the application, and is taken back by undo().

const { channel } = require('node:diagnostics_channel');
const { guard, report } = require('../guard');

/** @import { Entry } from './catalog' */
/** @typedef {import('node:events').EventEmitter} Emitter */

/** Hears of a call before it runs, and may change `args`. @typedef {(self: any, args: any[]) => any} Before */
/** Hears of it once it has returned. It also gets what the first gave. @typedef {(self: any, args: any[], result: any, before: any) => unknown} After */

class Registry {
  /** Whatever could not be taken back does nothing once this is false. */
  active = true;
  /** @type {Set<() => void>} */
  #undos = new Set();
  /** Drops the undoing of an object that has been collected. @type {FinalizationRegistry<() => void>} */
  #collected = new FinalizationRegistry((undo) => this.#undos.delete(undo));

  /**
   * Returns `listener` in a form that never throws, and does nothing after undo().
   * @template A, B, C, D, R
   * @param {(a: A, b: B, c: C, d: D) => R} listener
   */
  guard(listener) {
    return guard(listener, this);
  }

  /** For a change that its maker knows how to take back. @param {Entry} _entry @param {() => void} undo */
  add(_entry, undo) {
    this.#undos.add(undo);
  }

  /** @param {Entry} entry @param {Record<string, (message: any) => void>} handlers By channel. */
  subscribe(entry, handlers) {
    for (const [name, handler] of Object.entries(handlers)) {
      // Node holds channels weakly, so the undoing is also what keeps this one alive.
      const source = channel(name);
      const guarded = this.guard(handler);
      source.subscribe(guarded);
      this.add(entry, () => source.unsubscribe(guarded));
    }
  }

  /**
   * Listens to an emitter that may outlast the run, without keeping it alive.
   * @param {Entry} entry @param {Emitter} emitter @param {string} event
   * @param {(a: any, b: any) => void} listener It must not refer to the emitter.
   * @param {'on' | 'prependListener'} [how]
   */
  listen(entry, emitter, event, listener, how = 'on') {
    const guarded = this.guard(listener);
    const reference = new WeakRef(emitter);
    const undo = () => void reference.deref()?.removeListener(event, guarded);
    emitter[how](event, guarded);
    this.#collected.register(emitter, undo);
    this.add(entry, undo);
  }

  /**
   * Listens to an emitter that is about to end, or of the library's own. Returns what stops that.
   * @param {Entry} _entry @param {Emitter} emitter @param {string | symbol} event
   * @param {(a: any, b: any) => void} listener @param {'on' | 'prependListener'} [how]
   */
  attach(_entry, emitter, event, listener, how = 'on') {
    const guarded = this.guard(listener);
    emitter[how](event, guarded);
    return () => void emitter.removeListener(event, guarded);
  }

  /**
   * Gives an object a property. What somebody else has put there since then stays at undo().
   * @param {Entry} entry @param {any} object @param {string} key @param {PropertyDescriptor} descriptor
   */
  define(entry, object, key, descriptor) {
    const before = Object.getOwnPropertyDescriptor(object, key);
    const plain = 'value' in descriptor && !before ? { writable: true } : {};
    if (!Reflect.defineProperty(object, key, { configurable: true, ...plain, ...descriptor }))
      return;
    this.add(entry, () => {
      const current = Object.getOwnPropertyDescriptor(object, key);
      if (current?.value !== descriptor.value || current?.get !== descriptor.get) return;
      if (before) Reflect.defineProperty(object, key, before);
      else Reflect.deleteProperty(object, key);
    });
  }

  /**
   * Gives an object that is about to end a property that no loop shows.
   * @param {Entry} _entry @param {object} object @param {string} key @param {PropertyDescriptor} descriptor
   */
  shadow(_entry, object, key, descriptor) {
    const plain = 'value' in descriptor ? { writable: true } : {};
    Object.defineProperty(object, key, { configurable: true, ...plain, ...descriptor });
  }

  /**
   * Puts `front` between such an object and its class. Returns what takes it out again.
   * @param {Entry} _entry @param {object} object @param {object} front Its prototype is the object's.
   */
  front(_entry, object, front) {
    Object.setPrototypeOf(object, front);
    return () => void Object.setPrototypeOf(object, Object.getPrototypeOf(front));
  }

  /**
   * Returns a function like `fn`, whose calls are heard. It is a frame under `fn`, so it is not for one that
   * calls the application back. Once a listener has thrown, its library has a shape that we do not know, and neither is called again.
   * @template {Function} F @param {F} fn @param {Before | null} before @param {After} [after] @returns {F}
   */
  wrap(fn, before, after) {
    const host = this;
    let isBroken = false;
    /** @param {unknown} error */
    const onError = guard((error) => {
      report(error);
      isBroken = true;
    });
    /** @this {unknown} @param {unknown[]} args */
    function wrapper(...args) {
      let noted;
      try {
        if (before && host.active && !isBroken) noted = before(this, args);
      } catch (error) {
        onError(error);
      }
      const result = Reflect.apply(fn, this, args);
      try {
        if (after && host.active && !isBroken) after(this, args, result, noted);
      } catch (error) {
        onError(error);
      }
      return result;
    }
    const {
      prototype,
      arguments: _,
      caller,
      ...own
    } = /** @type {any} */ (Object.getOwnPropertyDescriptors(fn));
    return /** @type {any} */ (Object.defineProperties(wrapper, own));
  }

  /**
   * Wraps a method. Throws if there is none.
   * @param {Entry} entry @param {any} object @param {string} key @param {Before | null} before @param {After} [after]
   */
  intercept(entry, object, key, before, after) {
    if (typeof object?.[key] !== 'function')
      throw new Error(`this version of ${entry} has no ${key}`);
    this.define(entry, object, key, { value: this.wrap(object[key], before, after) });
  }

  undo() {
    this.active = false;
    for (const undo of [...this.#undos].reverse()) undo();
    this.#undos.clear();
  }
}

module.exports = { Registry };
