// One writer's claim to be in the middle of a line, which keeps records out (src/runtime/claims.h).

const { clearTimeout, setTimeout } = require('../../clock');

/** @import { Addon } from '../../engine/native' */

/** A pipe or a local socket takes a write of this size whole or not at all. */
const PIPE_BUF = process.platform === 'linux' ? 4096 : 512;

/** A line that gets no further for this long, such as a prompt, holds records back no longer. */
const ABANDONED_MS = 1000;

class LineClaim {
  held = false;
  /** The process is exiting, or the profiler has stopped: no unfinished line is waited for. */
  leaving = false;

  #addon;
  #descriptor;
  #isWriting;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {Addon} addon @param {number} descriptor @param {() => boolean} isWriting */
  constructor(addon, descriptor, isWriting) {
    this.#addon = addon;
    this.#descriptor = descriptor;
    this.#isWriting = isWriting;
  }

  /** Before a write that may end in the middle of a line. */
  take() {
    if (!this.held) this.#addon.beginLine(this.#descriptor);
    this.held = true;
  }

  /** After a write. @param {boolean} midLine */
  settle(midLine) {
    if (midLine && !this.leaving) {
      this.take();
      this.#timer ??= setTimeout(() => this.settle(this.#isWriting()), ABANDONED_MS).unref();
      this.#timer.refresh();
    } else if (this.held) {
      this.held = false;
      this.#addon.endLine(this.#descriptor);
    }
  }

  leave() {
    this.leaving = true;
    this.settle(false);
    clearTimeout(this.#timer);
  }
}

module.exports = { LineClaim, PIPE_BUF };
