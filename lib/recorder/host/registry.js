// The one way to change or subscribe to what is not ours. Each change names its entry in catalog.js,
// never throws into the application, and is taken back by undo().

const { channel } = require('node:diagnostics_channel');
const { guard, report } = require('../guard');
const { frameless } = require('./frameless');

/** @import { Entry } from './catalog' */
/** @typedef {import('node:events').EventEmitter} Emitter */

/**
 * Hears of a call before it runs, and may change `args`. To see the result too, it returns a
 * function. That puts a frame under the call, so it is for calls that make no error of their own.
 * @typedef {(self: any, args: any[]) => ((result: any) => void) | undefined | void} Listener
 */

/** @param {Function} fn @param {(result: unknown) => void} after */
function followedBy(fn, after) {
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    const result = Reflect.apply(fn, this, args);
    after(result);
    return result;
  };
}

class Registry {
  /** Whatever could not be taken back does nothing once this is false. */
  active = true;
  /** @type {Set<() => void>} */
  #undos = new Set();
  /** Drops the undoing of an object that has been collected. @type {FinalizationRegistry<() => void>} */
  #collected = new FinalizationRegistry((undo) => this.#undos.delete(undo));
  /** @type {Map<Emitter, { listeners: Set<() => void>, detach: () => void }>} */
  #shared = new Map();

  /**
   * Returns `listener` in a form that never throws, and does nothing after undo().
   * @template A, B, C, D, R
   * @param {(a: A, b: B, c: C, d: D) => R} listener
   */
  guard(listener) {
    return guard(listener, this);
  }

  /** @param {unknown} error What a listener of ours threw. */
  report(error) {
    guard(report)(error);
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
   * The same, where very many may listen at once: they count as one, so that Node warns of no leak.
   * @param {Entry} entry @param {Emitter} emitter @param {string} event The same for each.
   * @param {() => void} listener
   */
  share(entry, emitter, event, listener) {
    let shared = this.#shared.get(emitter);
    if (!shared) {
      /** @type {Set<() => void>} */
      const listeners = new Set();
      const detach = this.attach(entry, emitter, event, () => {
        for (const one of listeners) one();
      });
      shared = { listeners, detach };
      this.#shared.set(emitter, shared);
    }
    const { listeners, detach } = shared;
    listeners.add(listener);
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      detach();
      this.#shared.delete(emitter);
    };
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
   * Returns a function like `fn`, of whose calls `listener` hears. It is for a callback, or for a
   * method of an object that is about to end.
   * @template {Function} F @param {Entry} _entry @param {F} fn @param {Listener} listener
   */
  notice(_entry, fn, listener) {
    return frameless(fn, (target, self, args) => {
      try {
        const after = this.active && listener(self, args);
        return after ? followedBy(target, this.guard(after)) : target;
      } catch (error) {
        this.report(error);
        return target;
      }
    });
  }

  /** @template {Function} F @param {F} fn @param {Listener} listener */
  wrap(fn, listener) {
    return { value: this.notice('bodies', fn, () => void listener(undefined, [])) };
  }

  /** Tells `listener` of a method's calls, if there is such a method. @param {Entry} entry @param {any} object @param {string} key @param {Listener} listener */
  intercept(entry, object, key, listener) {
    const method = object?.[key];
    if (typeof method === 'function')
      this.define(entry, object, key, { value: this.notice(entry, method, listener) });
  }

  /**
   * Tells `listener` on which object a method is looked up. That shows no arguments, but costs far less
   * than intercept(). It is only for a private method, which is looked up just to be called.
   * @param {Entry} entry @param {any} object @param {string} key @param {(self: any) => void} listener
   */
  glimpse(entry, object, key, listener) {
    const method = object?.[key];
    if (typeof method !== 'function') return;
    const tell = this.guard(listener);
    const noticed = this.notice(entry, method, (self) => void listener(self));
    this.define(entry, object, key, {
      get() {
        // Whoever takes it from a class means to wrap it, or to call it on something else.
        if (this.constructor?.prototype === this) return noticed;
        tell(this);
        return method;
      },
      set(value) {
        const enumerable = this !== object;
        Reflect.defineProperty(this, key, {
          value,
          enumerable,
          writable: true,
          configurable: true,
        });
      },
    });
  }

  undo() {
    this.active = false;
    for (const undo of [...this.#undos].reverse()) undo();
    this.#undos.clear();
  }
}

module.exports = { Registry };
