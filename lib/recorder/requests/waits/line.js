// The commands that are open on one connection. Replies come in the order of the commands, so
// whatever the socket reads is for the oldest, whoever wrote to it last.

const { addon } = require('../../engine/binary');

/** @import { Calls } from './calls' */

/** One with a `promise` ends when that settles. @typedef {{ call?: import('./wait').Wait, promise?: object }} Command */

const PENDING = 0;
const FULFILLED = 1;
const REJECTED = 2;

class Line {
  /** @type {any} */
  socket;
  /** Oldest first. @type {Set<Command>} */
  #commands = new Set();
  #oldest = () => this.#commands.values().next().value?.call;
  #calls;

  /** @param {Calls} calls @param {object} [socket] */
  constructor(calls, socket) {
    this.#calls = calls;
    this.socket = socket;
  }

  get isEmpty() {
    return this.#commands.size === 0;
  }

  /** @param {Command} command */
  join(command) {
    if (command.promise) {
      // Without a connection nothing is read, and the commands that fail meanwhile must not pile up.
      if (this.#commands.size % 64 === 63) this.poll(undefined);
      this.#calls.lines.add(this);
    }
    if (command.call) command.call.promise ??= command.promise;
    this.#commands.add(command);
    this.#serve();
  }

  /** Its call goes on, on another line or none. @param {Command} command */
  leave(command) {
    if (this.#commands.delete(command) && this.isEmpty) this.#calls.lines.delete(this);
  }

  /** @param {Command} command @param {unknown} [error] */
  end(command, error) {
    if (command.call) command.call.socket = this.socket;
    this.#calls.end(command.call, error);
    this.leave(command);
  }

  /** For a driver that keeps its sockets to itself. @param {any} socket One that has just brought this line a reply. */
  learn(socket) {
    if (this.socket && !this.socket.destroyed) return;
    this.socket = socket;
    this.#serve();
  }

  /** Ends the commands whose promises have settled. @param {object | undefined} socket The one that has just read. */
  poll(socket) {
    for (const command of this.#commands) {
      const state = addon.promiseState(command.promise);
      if (state === PENDING) return;
      if (state === FULFILLED && socket) this.learn(socket);
      this.end(command);
    }
  }

  #serve() {
    if (this.socket) this.#calls.serve(this.socket, this.#oldest);
  }
}

module.exports = { Line, PENDING, REJECTED };
