// ioredis. Its channel is not used: while that has a subscriber, ioredis swallows the rejection of a
// command that nobody awaits, and turns the arguments of most commands into strings.

const { Stamp } = require('../stamp');
const { Line } = require('./line');
const { redisCall } = require('../../requests/waits/words');

/** @typedef {{ work?: import('../../requests/work').Work, name: unknown, redis: any, line?: Line, call?: import('../../requests/waits/calls').Call }} Asked */

class Made extends Stamp {
  /** @type {Asked} */
  #asked;

  /** @param {any} command @param {Asked['work']} work */
  constructor(command, work) {
    super(command);
    this.#asked = { work, name: command.name, redis: undefined, line: undefined, call: undefined };
  }

  /** @param {object} command */
  static get(command) {
    return #asked in command ? command.#asked : undefined;
  }
}

/** Behind Sentinel only the socket knows the address. @param {Asked} asked */
function describe({ redis: { options, stream }, name }) {
  return options.sentinels
    ? redisCall(stream?.remoteAddress, stream?.remotePort, name)
    : redisCall(options.path ?? options.host, options.port, name);
}

/** @param {any} exported Of Command.js or Redis.js. @param {import('./modules').Patches} patches @param {import('../../requests/waits/calls').Calls} calls */
function patch(exported, patches, calls) {
  const { prototype } = exported.default ?? {};

  // A command is made by its own request. A pipeline, a cluster or a reconnection may send it from another.
  patches.notice(prototype, 'initPromise', (command) => {
    if (!Made.get(command)) new Made(command, calls.current());
  });

  /** By socket. @type {WeakMap<object, Line>} */
  const lines = new WeakMap();

  const end = patches.guard((/** @type {Asked} */ asked) => {
    if (asked.call) asked.call.socket = asked.line?.socket;
    calls.end(asked.call);
    asked.line?.leave(asked);
    asked.redis = undefined;
  });

  /** @param {any} redis @param {any[]} args */
  function onSend(redis, [command]) {
    const asked = command instanceof Object && Made.get(command);
    if (!asked) return;
    const { stream } = redis;
    if (stream && !lines.has(stream)) lines.set(stream, new Line(calls, stream));
    asked.line?.leave(asked);
    asked.line = lines.get(stream);
    asked.line?.join(asked);
    if (asked.redis) return; // It has been waiting for this connection.

    asked.redis = redis;
    asked.call = calls.begin(asked.work, describe, asked);
    for (const name of ['resolve', 'reject']) {
      const settle = command[name];
      command[name] = (/** @type {unknown} */ outcome) => {
        end(asked);
        return settle.call(command, outcome);
      };
    }
  }
  patches.wrap(prototype, 'sendCommand', { before: onSend });
}

module.exports = { patch };
