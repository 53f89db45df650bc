// Node's callback hook and V8's promise hooks, while some request is old.
//
// An *episode* is one callback from the event loop, with the ticks and promise jobs that follow it.
// Promise hooks cost about 200 ns an event for every request, old or not. When that is over its
// budget, they are on only in the episodes that are known to wake an old request.

const { AsyncResource, createHook, executionAsyncResource } = require('node:async_hooks');
const { isPromise } = require('node:util/types');
const { now } = require('../../clock');
const { Budget } = require('./budget');
const { PromiseEvents } = require('./promises');

const EVENT_MS = 0.0002;
const EVENTS_PER_CHECK = 1000;

/** Traffic that has used the budget up would use it up again, and leave none for a slow request. */
const REST_MS = 20_000;

/**
 * Each may be called in any request's context, and must not throw.
 * @typedef {object} Listener
 * @property {() => boolean} cares Whether the running context is an old request's.
 * @property {(resource: object) => void} created A resource that is no promise or tick.
 * @property {(resource: any) => void} called An episode begins with this resource's callback.
 * @property {() => void} ticked
 * @property {(promise: object) => void} awaited A promise that continues another was made.
 * @property {(hook: Function, job: object | undefined) => void} resumed A promise job is running.
 *   V8 names no job for an `await` that began while the hooks were off.
 */

class Hooks {
  episode = 1;
  /** The resource whose callback began the episode, unless nobody was listening or cared. @type {any} */
  resource;
  /** When promise events last went unheard, to stay inside the budget. Infinity while they do. */
  deafAt = -Infinity;

  #budget = new Budget(0.01, 40);
  #restUntil = 0;
  /** The async id of the outermost callback that is running, or 0. */
  #inside = 0;
  #listening = false;
  #callbacks;
  #creations;
  #promises;
  #on = false;

  /** @param {Listener} listener */
  constructor(listener) {
    const promises = new PromiseEvents((hook) => {
      if (this.#inside === 0) listener.resumed(hook, promises.job);
    }, listener.awaited);
    this.#promises = promises;
    this.#creations = createHook(
      /** @type {import('node:async_hooks').HookCallbacks} */ ({
        init(_id, type, _trigger, resource) {
          if (type === 'PROMISE') promises.asyncInit(resource);
          else if (type !== 'TickObject') listener.created(resource);
        },
        trackPromises: false,
      }),
    );
    this.#callbacks = createHook(
      /** @type {import('node:async_hooks').HookCallbacks} */ ({
        before: (id) => this.#before(id, listener),
        after: (id) => {
          if (id === this.#inside) this.#inside = 0;
          if (this.#inside === 0) promises.job = undefined;
        },
        trackPromises: false,
      }),
    );
  }

  /** Call it from a timer's callback, again and again while the hooks are wanted. */
  start() {
    this.#inside = 0; // An uncaught exception can skip an `after`.
    this.#callbacks.enable();
    this.#on = true;
    if (!this.frugal) this.listen();
    this.#promises.start();
  }

  stop() {
    this.#on = false;
    this.#callbacks.disable();
    this.#ignore();
    this.#promises.stop();
    this.resource = undefined;
  }

  /** Hears of promises and new resources, for the rest of this episode at least. */
  listen() {
    if (!this.#on || this.#listening) return;
    this.#listening = true;
    this.#creations.enable();
    this.#promises.listen();
  }

  #ignore() {
    if (!this.#listening) return;
    this.#listening = false;
    this.#creations.disable();
    this.#promises.ignore();
  }

  /** Whether the hooks have cost so much that they are on only where a stack is wanted. */
  get frugal() {
    return this.deafAt === Infinity;
  }

  /** Stops being frugal if it is time to. @param {number} time @param {boolean} needed It ends the rest. */
  recover(time, needed) {
    if (needed) this.#restUntil = 0;
    // It waits for a quarter of the budget, since each change has a cost.
    if (this.frugal && time >= this.#restUntil && this.#budget.level(time) >= 0.25)
      this.deafAt = time;
  }

  /** @param {number} id @param {Listener} listener */
  #before(id, listener) {
    if (this.#inside !== 0) return;
    if (!this.#listening && !listener.cares()) return this.#begin(id, undefined);
    const resource = /** @type {any} */ (executionAsyncResource());
    // An addon's resource is a plain object too, but has no `callback`.
    const isTick =
      resource.constructor === Object ? 'callback' in resource : resource instanceof AsyncResource;
    if (!isTick && isPromise(resource)) return this.#promises.asyncBefore(resource);
    if (isTick) {
      this.#inside = id;
      return listener.ticked();
    }
    this.#begin(id, resource);
    if (this.#promises.count >= EVENTS_PER_CHECK) this.#keepBudget();
    if (this.frugal) this.#ignore();
    listener.called(resource);
  }

  /** @param {number} id @param {unknown} resource */
  #begin(id, resource) {
    this.#inside = id;
    this.episode++;
    this.resource = resource;
  }

  #keepBudget() {
    const time = now();
    this.#budget.spend(this.#promises.count * EVENT_MS);
    this.#promises.count = 0;
    if (this.#budget.level(time) >= 0 || this.frugal) return;
    this.deafAt = Infinity;
    this.#restUntil = time + REST_MS;
  }
}

module.exports = { Hooks };
