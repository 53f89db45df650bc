// The events of promises: that a job is running, and that an `await` begins.
//
// They come from V8's promise hooks, which are cheap and leave no trace on a promise. But with two
// promise hooks, Node makes a stack overflow inside either an uncaught exception. So once an async
// hook is seen to track promises, the events come through async_hooks instead.

const { createHook } = require('node:async_hooks');
const { promiseHooks } = require('node:v8');

class PromiseEvents {
  /** How many there have been. Its reader resets it. */
  count = 0;
  /** The promise of the job that is running, where V8 names one. @type {object | undefined} */
  job;

  #listening = false;
  #byAsyncHooks = false;
  /** @type {Function | undefined} */
  #unhook;
  #hooks;
  #resolutions;

  /**
   * @param {(hook: Function) => void} onEvent Code that has to do with a promise is running.
   * @param {(promise: object) => void} onAwait
   */
  constructor(onEvent, onAwait) {
    /** @param {object} promise @param {object} [parent] */
    const init = (promise, parent) => {
      this.count++;
      onEvent(init);
      if (parent) onAwait(promise);
    };
    /** @param {object} promise */
    const before = (promise) => {
      this.count++;
      this.job = promise;
    };
    /** A job ends by settling its own promise. @param {unknown} promise */
    const settled = (promise) => {
      this.count++;
      onEvent(settled);
      if (promise === this.job) this.job = undefined;
    };
    this.#hooks = { init, before, settled };
    const promiseResolve = () => {
      if (this.#listening) settled(null);
    };
    this.#resolutions = createHook({ promiseResolve });
  }

  /** Call it with an async hook enabled, and from outside any hook: inside one, Node would not add the event. */
  start() {
    Promise.resolve(); // If promises are tracked, asyncInit() hears of it.
    if (this.#byAsyncHooks) this.#resolutions.enable();
  }

  listen() {
    this.#listening = true;
    if (!this.#byAsyncHooks) this.#unhook ??= promiseHooks.createHook(this.#hooks);
  }

  ignore() {
    this.#listening = false;
    this.#removeHooks();
    this.job = undefined;
  }

  stop() {
    this.ignore();
    this.#resolutions.disable();
    this.#byAsyncHooks = false;
  }

  /** An async hook has been told of a new promise. @param {object} promise */
  asyncInit(promise) {
    this.#byAsyncHooks = true;
    this.#removeHooks();
    if (this.#listening) this.#hooks.init(promise, promise);
  }

  /** And of the start of a job. @param {object} promise */
  asyncBefore(promise) {
    if (this.#listening) this.#hooks.before(promise);
  }

  #removeHooks() {
    this.#unhook?.();
    this.#unhook = undefined;
  }
}

module.exports = { PromiseEvents };
