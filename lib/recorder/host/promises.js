// The events of promises, in spells, and which callback from the event loop led to them.
//
// They come from V8's promise hooks, which leave no trace on a promise. But with two promise hooks,
// Node makes a stack overflow inside either an uncaught exception. So where an async hook tracks
// promises already, the events come through async_hooks instead.
//
// There is no hook on callbacks, which would add `callbackTrampoline` to the application's traces.

const {
  AsyncResource,
  createHook,
  executionAsyncId,
  executionAsyncResource,
} = require('node:async_hooks');
const { isPromise } = require('node:util/types');

/**
 * Each may be called in any request's context, and must not throw.
 * @typedef {object} Listener
 * @property {(hook: Function, promise: object, parent?: object) => void} made With `parent`, it continues that.
 * @property {(hook: Function, promise: object | undefined) => void} settled
 */

/** An addon's resource is a plain object too, but has no `callback`. @param {any} resource */
const isTick = (resource) =>
  resource.constructor === Object ? 'callback' in resource : resource instanceof AsyncResource;

/** Async hooks put their ids on each promise. */
const areTracked = () => Object.getOwnPropertySymbols(Promise.resolve()).length > 0;

class PromiseEvents {
  on = false;
  /** The promise of the job that is running. V8 names none for an `await` that began unheard. @type {object | undefined} */
  job;
  /** What is running: a promise job, a `nextTick`, or the callback of `resource`. @type {'job' | 'tick' | 'callback'} */
  inside = 'job';
  /** That of the last callback in which look() was called, until forget(). @type {any} */
  resource;
  /** The async id that `inside` holds for. */
  id = 0;

  #hooks;
  #asyncHook;
  /** @type {Function | undefined} */
  #unhook;

  /** @param {import('./registry').Registry} host @param {Listener} listener */
  constructor(host, { made, settled }) {
    /** @param {object} promise @param {object} [parent] */
    const init = (promise, parent) => made(init, promise, parent);
    /** @param {object} promise */
    const before = (promise) => {
      this.job = promise;
    };
    /** A job ends by settling its own promise. @param {object | undefined} promise */
    const onSettled = (promise) => {
      settled(onSettled, promise);
      if (promise === this.job) this.job = undefined;
    };
    this.#hooks = { init, before, settled: onSettled };
    /** Node does not say which promise is continued. @type {(id: number, type: string, trigger: number, promise: object) => void} */
    const asyncInit = (_id, type, _trigger, promise) => {
      if (type === 'PROMISE') made(asyncInit, promise, promise);
    };
    const promiseResolve = () => settled(promiseResolve, undefined);
    this.#asyncHook = createHook({ init: asyncInit, promiseResolve });
    host.add('promises', () => this.ignore());
  }

  listen() {
    if (this.on) return;
    this.on = true;
    // node:v8 takes 10 ms to load, so that waits until it is needed.
    if (!areTracked()) this.#unhook = require('node:v8').promiseHooks.createHook(this.#hooks);
    else this.#asyncHook.enable();
  }

  ignore() {
    if (!this.on) return;
    this.on = false;
    if (this.#unhook) this.#unhook();
    else this.#asyncHook.disable();
    this.#unhook = undefined;
    this.forget();
  }

  /** Brings `inside` and `resource` up to date. It does next to nothing until the next callback. */
  look() {
    const id = executionAsyncId();
    if (id === this.id) return;
    this.id = id;
    const resource = id === 0 ? undefined : executionAsyncResource();
    if (!resource || isPromise(resource)) {
      this.inside = 'job';
      this.job = resource ?? this.job;
    } else {
      this.inside = isTick(resource) ? 'tick' : 'callback';
      this.job = undefined;
      if (this.inside === 'callback') this.resource = resource;
    }
  }

  forget() {
    this.id = -1;
    this.resource = this.job = undefined;
  }
}

module.exports = { PromiseEvents };
