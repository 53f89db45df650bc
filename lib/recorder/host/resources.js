// Stamps timers, the thread pool's work and child processes, by an async hook that hears only of their start.

const { createHook } = require('node:async_hooks');
const { isPromise } = require('node:util/types');
const { addon } = require('../engine/binary');
const { isPending } = require('../requests/waits/call');
const { addressOf } = require('../requests/waits/words');
const { readsContexts } = require('./contexts/default');
const { resourceHook } = require('./tick-shape');

/** @import { Call, Kind } from '../requests/waits/call' */

/**
 * Node takes a resource's id away when it has finished, but only after its callback, in which the request
 * may end. So one that a sweep has met also tells when Node fetches that callback.
 * @param {Call} call
 */
function hasId(call) {
  const { subject } = call;
  if (subject.promise) return isPending(subject.promise);
  const key = ['ondone', 'onexit'].find((key) => key in subject) ?? 'oncomplete';
  const callback = Object.getOwnPropertyDescriptor(subject, key)?.value;
  // A stack trace finds the method's name only in a plain property.
  const set = (/** @type {unknown} */ value) =>
    Reflect.defineProperty(subject, key, { value, writable: true });
  const get = () => {
    call.ended = true;
    set(callback);
    return callback;
  };
  if (callback) Reflect.defineProperty(subject, key, { get, set });
  return subject.getAsyncId() !== -1;
}

/** @param {string} what @param {Kind['isOpen']} [isOpen] @param {Kind['role']} [role] @returns {Kind} */
const named = (what, isOpen = hasId, role = 'call') => ({ role, describe: () => what, isOpen });

/** @param {Call} call */
const isWaiting = ({ subject }) => !subject._destroyed;

const TIMER = named('timer', isWaiting, 'timer');
const FILE = named('thread pool fs');

/** By the type that the hook is given. @type {Map<string, Kind>} */
const KINDS = new Map([
  ['Immediate', { role: 'yield', describe: () => undefined, isOpen: isWaiting }],
  ['FSREQCALLBACK', FILE],
  ['FSREQPROMISE', FILE],
  ['FILEHANDLECLOSEREQ', FILE],
  ['ZLIB', named('thread pool zlib', ({ subject }) => Boolean(subject.buffer))],
  ['QUERYWRAP', named('dns')],
  ['GETNAMEINFOREQWRAP', named('dns')],
  [
    'GETADDRINFOREQWRAP',
    {
      role: 'call',
      describe: ({ hostname }) => `dns ${addressOf(hostname, undefined)}`.trim(),
      isOpen: hasId,
    },
  ],
  ['PROCESSWRAP', named('child process')],
]);

/** One that ran at once has no callback. @type {Kind} */
const CRYPTO = {
  role: 'call',
  describe: (job) => `thread pool ${job.constructor.name.replace(/Job$/, '').toLowerCase()}`,
  isOpen: (call) => 'ondone' in call.subject && hasId(call),
};

/** How many pieces of work addons have begun, and how much the thread pool had of such work at the last look. */
const addons = { begun: 0, pending: 0, countedAt: -1 };

/**
 * An addon's work shows no end. But the pool serves in order, so if it has N pieces that are not Node's own
 * requests, those are at most the latest N.
 * @type {Kind}
 */
const ADDON = {
  role: 'call',
  describe: (_, type) =>
    `thread pool ${/^(?!undefined$)[\w:./-]{1,60}$/.test(type) ? type : 'work'}`,
  isOpen({ subject: number, promise }) {
    if (promise) return isPending(promise);
    const all = addon.loopRequests();
    if (all !== addons.countedAt)
      addons.pending = all - /** @type {any} */ (process)._getActiveRequests().length;
    addons.countedAt = all;
    return number > addons.begun - addons.pending;
  },
};

/**
 * Returns what turns it on and off.
 * @param {import('./registry').Registry} host
 * @param {import('./contexts').Owners} owners
 * @param {import('../requests/waits/calls').Calls} calls
 */
function followResources(host, owners, calls) {
  const stamp = host.guard((/** @type {string} */ type, /** @type {any} */ resource) => {
    // Node-API's default resource is a plain object, and napi-rs gives its promise.
    const isAddons = resource.constructor === Object || resource.constructor === Promise;
    if (isAddons) addons.begun++;
    if (!owners.current()) return;
    const kind =
      KINDS.get(type) ??
      (type.endsWith('REQUEST') && resource.constructor.name.endsWith('Job') && CRYPTO);
    if (type === 'Timeout')
      calls.stamp(TIMER, resource, resource._onTimeout, Math.clz32(resource._idleTimeout));
    else if (kind) calls.stamp(kind, resource, undefined, type.length);
    else if (isAddons)
      calls.stamp(ADDON, addons.begun, type, type.length).promise = isPromise(resource)
        ? resource
        : undefined;
  });
  /** @type {Parameters<typeof resourceHook>[0]} */
  const init = (_id, type, _trigger, resource) => {
    if (type !== 'TickObject' && type !== 'PROMISE') stamp(type, resource);
  };
  // Where attribution is by async hooks, promises are tracked anyway.
  const hook = resourceHook(init) ?? (readsContexts() ? null : createHook({ init }));
  host.add('resources', () => hook?.disable());
  return (/** @type {boolean} */ on) => void (on && host.active ? hook?.enable() : hook?.disable());
}

module.exports = { followResources };
