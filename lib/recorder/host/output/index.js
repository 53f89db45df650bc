// The application's side of a stream that it shares with the log (src/runtime/stream.h has the
// other): follows what it writes to standard output and error, so that records can keep out of its
// lines. Main thread only.

const fs = require('node:fs');
const { mayShareOutput } = require('../../engine/destination');

/** @import { Addon } from '../../engine/native' */

/** Puts `replacement` on `object`, and returns what takes it off. @param {any} object @param {string} key @param {PropertyDescriptor} replacement */
function override(object, key, replacement) {
  const before = Object.getOwnPropertyDescriptor(object, key);
  Object.defineProperty(object, key, { configurable: true, ...replacement });
  return () => {
    const current = Object.getOwnPropertyDescriptor(object, key);
    if (current?.value !== replacement.value || current?.get !== replacement.get) return;
    if (before) Object.defineProperty(object, key, before);
    else delete object[key];
  };
}

/** @param {number} descriptor */
function isFile(descriptor) {
  try {
    return fs.fstatSync(descriptor).isFile();
  } catch {
    return false; // On Windows, some handles that can be written cannot be asked.
  }
}

/**
 * Node makes each stream at its first use, which sets a pipe to non-blocking and would make the
 * application's own fs.writeSync() fail with EAGAIN. So that is left to the application.
 * @param {number} descriptor
 */
function isSafeToAskFor(descriptor) {
  /** @type {{ fd?: number, _isStdio?: boolean }[]} */
  const handles = /** @type {any} */ (process)._getActiveHandles();
  return handles.some((one) => one._isStdio && one.fd === descriptor) || isFile(descriptor);
}

/** Returns what stops following. @param {Addon} addon */
function follow(addon) {
  const { DirectWrites } = require('./direct');
  const { FollowedStream } = require('./stream');
  /** @type {{ leave(): void }[]} */
  const followers = [];
  /** @type {(() => void)[]} */
  const undo = [];
  /** @param {object} target @param {{ methods: Record<string, Function>, leave(): void }} follower */
  const attach = (target, follower) => {
    followers.push(follower);
    for (const [name, value] of Object.entries(follower.methods)) {
      undo.push(override(target, name, { value, writable: true }));
    }
  };

  attach(fs, new DirectWrites(addon));
  const unused = new Set([1, 2]);
  for (const [name, descriptor] of Object.entries({ stdout: 1, stderr: 2 })) {
    const getter = Object.getOwnPropertyDescriptor(process, name);
    if (!getter?.get || !getter.configurable) continue;
    const get = () => {
      const stream = getter.get?.call(process);
      if (stream?.fd === descriptor && stream._write && unused.delete(descriptor)) {
        attach(stream, new FollowedStream(stream, descriptor, addon));
      }
      return stream;
    };
    undo.push(override(process, name, { ...getter, get }));
    if (isSafeToAskFor(descriptor)) get();
  }

  // A line that is unfinished at the exit stays so, and must not hold the last records back.
  const leave = () => {
    for (const follower of followers) follower.leave();
  };
  process.prependListener('exit', leave);
  return () => {
    unused.clear();
    process.off('exit', leave);
    leave();
    for (const one of undo) one();
  };
}

/** A new run can start before the one before it has written its last record. */
let runs = 0;
let stopFollowing = () => {};

/**
 * Follows the application's lines if the log needs that, and returns what ends this run's need.
 * @param {Addon} addon @param {string | false} file
 */
function followHostLines(addon, file) {
  if (!addon.onDefaultLoop || !mayShareOutput(file)) return () => {};
  if (runs++ === 0) stopFollowing = follow(addon);
  return () => {
    if (--runs === 0) stopFollowing();
  };
}

module.exports = { followHostLines };
