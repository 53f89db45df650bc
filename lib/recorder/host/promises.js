// The events of promises, while they are asked for.
//
// They come from V8's promise hooks, which leave no trace on a promise. But with two promise hooks,
// Node makes a stack overflow inside either an uncaught exception. So where an async hook tracks
// promises already, the events come through async_hooks instead.

const { createHook, executionAsyncId, executionAsyncResource } = require('node:async_hooks');
const { isPromise } = require('node:util/types');
const { callSites } = require('./stacks');

/** Async hooks put their ids on each promise. */
const areTracked = () => Object.getOwnPropertySymbols(Promise.resolve()).length > 0;

/** Taking a short stack costs as much as this many events. */
const STACK_EVENTS = 30;

class PromiseHook {
  isOn = false;
  /** What it has cost since its user last cleared this, in events. */
  weight = 0;
  /** @type {Function | undefined} */
  #unhook;
  /** The last callback that settled a promise, and whether it was a message from another thread. */
  #callback = { id: 0, isMessage: false };
  #hasWorkers = false;
  #hooks;
  #asyncHook;

  /** @param {import('./registry').Registry} host @param {(awaited?: object) => void} listener Hears of each promise that is made or settled. */
  constructor(host, listener) {
    const settled = host.guard(() => {
      if (this.#hasWorkers) this.#noteCallback();
      listener();
    });
    this.#hooks = {
      init: host.guard((_, /** @type {object} */ parent) => listener(parent)),
      settled,
    };
    // Node does not say here which promise is continued.
    const init = host.guard(
      (_id, type, _trigger, /** @type {object} */ promise) =>
        type === 'PROMISE' && listener(promise),
    );
    this.#asyncHook = createHook({ init, promiseResolve: settled });
    host.add('promises', () => this.turn(false));
  }

  /** @param {boolean} on */
  turn(on) {
    if (on === this.isOn) return;
    this.isOn = on;
    this.#hasWorkers =
      on && /** @type {any} */ (process).moduleLoadList.includes('NativeModule worker_threads');
    // node:v8 takes 10 ms to load, so that waits until it is needed.
    if (on && !areTracked()) this.#unhook = require('node:v8').promiseHooks.createHook(this.#hooks);
    else if (on) this.#asyncHook.enable();
    else if (this.#unhook) this.#unhook = void this.#unhook();
    else this.#asyncHook.disable();
  }

  /** Asking for the resource would add a frame to every callback's stack, where async hooks have not already. */
  isInJob() {
    return executionAsyncId() === 0 || (!this.#unhook && isPromise(executionAsyncResource()));
  }

  /** What the jobs that are running were waiting for, if that is known. */
  wokenBy() {
    return this.#callback.isMessage ? 'worker thread' : undefined;
  }

  /** A message runs in its port's context, so only the stack tells of it. */
  #noteCallback() {
    const id = executionAsyncId();
    if (this.isInJob() || id === this.#callback.id) return;
    this.weight += STACK_EVENTS;
    const isMessage = callSites().some(
      (site) => site.getFileName() === 'node:internal/per_context/messageport',
    );
    this.#callback = { id, isMessage };
  }
}

module.exports = { PromiseHook };
