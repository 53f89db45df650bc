// The application's side of a stream that it shares with the log (src/runtime/stream.h has the
// other): follows what it writes to standard output and error, so that records can keep out of its
// lines. Main thread only.

const fs = require('node:fs');
const { Registry } = require('../registry');
const { followDirectWrites } = require('./direct');
const { FollowedStream } = require('./stream');

/** @import { Addon } from '../../engine/native' */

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

/** @param {Registry} host @param {Addon} addon */
function follow(host, addon) {
  /** @type {{ leave(): void }[]} */
  const followers = followDirectWrites(host, addon);
  const unused = new Set([1, 2]);
  for (const [name, descriptor] of Object.entries({ stdout: 1, stderr: 2 })) {
    const getter = Object.getOwnPropertyDescriptor(process, name);
    if (!getter?.get || !getter.configurable) continue;
    const get = () => {
      const stream = getter.get?.call(process);
      if (host.active && stream?.fd === descriptor && stream._write && unused.delete(descriptor)) {
        const follower = new FollowedStream(stream, descriptor, addon);
        followers.push(follower);
        for (const [key, value] of Object.entries(follower.methods))
          host.define('output', stream, key, { value });
      }
      return stream;
    };
    host.define('output', process, name, { ...getter, get });
    if (isSafeToAskFor(descriptor)) get();
  }

  // A line that is unfinished at the exit stays so, and must not hold the last records back.
  const leave = () => {
    for (const follower of followers) follower.leave();
  };
  host.listen('output', process, 'exit', leave, 'prependListener');
  host.add('output', leave);
}

/** A new run can start before the one before it has written its last record, so they share this. */
const shared = { runs: 0, host: /** @type {Registry | undefined} */ (undefined) };

/** Follows the application's lines, and returns what ends this run's need. @param {Addon} addon */
function followOutput(addon) {
  if (shared.runs++ === 0) {
    shared.host = new Registry();
    follow(shared.host, addon);
  }
  return () => {
    if (--shared.runs === 0) shared.host?.undo();
  };
}

module.exports = { followOutput };
