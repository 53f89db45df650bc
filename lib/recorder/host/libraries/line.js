// The commands that are open on one connection. Replies come in the order of the commands, so
// whatever the socket reads is for the oldest, whoever wrote to it last.

/** @import { Work } from '../../requests/work' */
/** @import { Calls } from '../../requests/waits/calls' */

/** @typedef {{ work?: Work }} Command */

class Line {
  /** @type {any} */
  socket;
  /** Oldest first. @type {Set<Command>} */
  commands = new Set();
  /** It has proved to be two connections, as when two copies of a driver use the same ids. */
  mixed = false;
  #calls;

  /** @param {Calls} calls @param {object} [socket] */
  constructor(calls, socket) {
    this.#calls = calls;
    this.socket = socket;
  }

  /** @param {Command} command */
  join(command) {
    if (this.commands.add(command).size === 1) this.#serve(command);
  }

  /** @param {Command} command */
  leave(command) {
    if (this.commands.delete(command)) this.#serve(this.commands.values().next().value);
  }

  /** @param {Command | undefined} command */
  #serve(command) {
    if (this.socket) this.#calls.serve(this.socket, this.mixed ? undefined : command?.work);
  }
}

/** For a channel that names its connections and keeps their sockets to itself. */
class Lines {
  /** @type {Map<unknown, Line>} */
  #byId = new Map();
  #calls;

  /** @param {Calls} calls */
  constructor(calls) {
    this.#calls = calls;
  }

  /** @param {unknown} id @param {import('./traces').Trace} trace */
  join(id, trace) {
    trace.line?.leave(trace); // It is being sent again.
    trace.line = this.#byId.get(id) ?? new Line(this.#calls);
    this.#byId.set(id, trace.line);
    trace.line.join(trace);
  }

  /**
   * @param {unknown} id @param {import('./traces').Trace} trace
   * @param {unknown} port The server's. @param {boolean} answered Then its socket has just read.
   */
  leave(id, trace, port, answered) {
    const { line } = trace;
    if (!line) return;
    trace.line = undefined;
    const socket = this.#calls.lastRead;
    const isNew = answered && socket && socket !== line.socket && !socket.destroyed;
    if (isNew && socket.remotePort === (Number(port) || undefined)) this.#learn(id, line, socket);
    if (trace.call) trace.call.socket = line.socket;
    line.leave(trace);
    this.#forgetIfOver(id, line);
  }

  /** @param {unknown} id @param {Line} line @param {import('node:net').Socket} socket */
  #learn(id, line, socket) {
    line.mixed = line.socket?.destroyed === false;
    if (line.mixed) return;
    line.socket = socket;
    socket.once('close', () => this.#forgetIfOver(id, line));
  }

  /** @param {unknown} id @param {Line} line */
  #forgetIfOver(id, line) {
    const over = line.commands.size === 0 && (line.socket?.destroyed ?? true);
    if (over && this.#byId.get(id) === line) this.#byId.delete(id);
  }
}

module.exports = { Line, Lines };
