// Patches each copy of a driver that the application has loaded or goes on to load, and loads none.
// These drivers are all CommonJS, so `import` takes them through the same loader as require().

const Module = require('node:module');
const { sep } = require('node:path');

/** Changes to other people's objects, which can all be taken back. */
class Patches {
  active = true;
  /** @type {(() => void)[]} */
  #undos = [];
  #onError;

  /** @param {(error: unknown) => void} onError */
  constructor(onError) {
    this.#onError = onError;
  }

  /**
   * Returns `listener` in a form that never throws, and does nothing after stop().
   * @template A, B, R
   * @param {(a: A, b: B) => R} listener @returns {(a: A, b?: B) => R | undefined}
   */
  guard(listener) {
    return (a, b) => {
      try {
        return this.active ? listener(a, /** @type {B} */ (b)) : undefined;
      } catch (error) {
        this.#onError(error);
      }
    };
  }

  /**
   * Tells `listener` of each object on which the method is about to be called. The method becomes a
   * getter, which has returned by the time that it runs, so no stack trace gains a frame.
   * @param {any} prototype @param {string} name @param {(self: any) => void} listener
   */
  notice(prototype, name, listener) {
    const original = Object.getOwnPropertyDescriptor(prototype ?? {}, name);
    if (!original?.configurable || !(original.value || original.set)) return;
    const tell = this.guard(listener);
    // What is there may be the getter of another copy of windowprof.
    /** @this {any} */
    function get() {
      if (this !== prototype) tell(this);
      return original?.get ? original.get.call(this) : original?.value;
    }
    /** @this {any} @param {unknown} value */
    function set(value) {
      if (original?.set) original.set.call(this, value);
      else if (this === prototype) Object.assign(original ?? {}, { value });
      else Reflect.defineProperty(this, name, plain(value));
    }
    Object.defineProperty(prototype, name, { get, set });
    this.#undos.push(() => {
      if (Object.getOwnPropertyDescriptor(prototype, name)?.get === get)
        Reflect.defineProperty(prototype, name, original);
    });
  }

  /**
   * For where a method's arguments are needed. `before` may change them.
   * @param {any} prototype @param {string} name
   * @param {{ before?: (self: any, args: any[]) => void, after?: (self: any) => void }} listeners
   */
  wrap(prototype, name, { before = () => {}, after = () => {} }) {
    const original = prototype?.[name];
    if (typeof original !== 'function') return;
    const [tellBefore, tellAfter] = [this.guard(before), this.guard(after)];
    /** @this {any} @param {any[]} args */
    function wrapper(...args) {
      tellBefore(this, args);
      const result = Reflect.apply(original, this, args);
      tellAfter(this);
      return result;
    }
    Object.defineProperties(wrapper, { name: { value: name }, length: { value: original.length } });
    Reflect.set(prototype, name, wrapper);
    this.#undos.push(() => {
      if (prototype[name] === wrapper) Reflect.set(prototype, name, original);
    });
  }

  /** What somebody else has wrapped since stays in place, and does nothing. */
  stop() {
    this.active = false;
    for (const undo of this.#undos.splice(0).reverse()) undo();
  }
}

/** @param {unknown} value */
const plain = (value) => ({ value, configurable: true, enumerable: true, writable: true });

/**
 * Returns a function that ends it.
 * @param {Record<string, string>} drivers Our files, by the path of a module inside node_modules.
 * @param {import('../../requests/waits/calls').Calls} calls @param {(error: unknown) => void} onError
 */
function followModules(drivers, calls, onError) {
  const patches = new Patches(onError);
  const folder = `${sep}node_modules${sep}`;
  const known = new Map(
    Object.entries(drivers).map(([id, file]) => [id.replaceAll('/', sep), file]),
  );
  /** @param {string} id */
  const driverOf = (id) => known.get(id.slice(id.lastIndexOf(folder) + folder.length));

  const patch = patches.guard(
    (/** @type {NodeJS.Module} */ { exports }, /** @type {string} */ file) =>
      require(file).patch(exports, patches, calls),
  );

  /** @param {NodeJS.Module | undefined} module @param {string | undefined} file */
  function patchOnceLoaded(module, file) {
    if (!module || !file) return;
    if (module.loaded) return patch(module, file);
    const earlier = Object.getOwnPropertyDescriptor(module, 'loaded')?.set;
    Object.defineProperty(module, 'loaded', {
      get: () => false,
      set(loaded) {
        Object.defineProperty(module, 'loaded', plain(loaded));
        earlier?.(loaded);
        patch(module, file);
      },
    });
  }

  for (const id of Object.keys(require.cache)) {
    const file = driverOf(id);
    if (file) patchOnceLoaded(require.cache[id], file);
  }
  patches.notice(Module.prototype, 'load', (module) =>
    patchOnceLoaded(module, driverOf(String(module.id))),
  );
  return () => patches.stop();
}

module.exports = { Patches, followModules };
