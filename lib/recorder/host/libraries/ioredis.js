// ioredis. Its channel is not used: while that has a subscriber, ioredis swallows the rejection of a
// command that nobody awaits, and turns the arguments of most commands into strings.

const { Line } = require('../../requests/waits/line');
const { redisCall } = require('../../requests/waits/words');
const { Stamp } = require('../stamp');

/** @typedef {import('../../requests/waits/line').Command & { work?: import('../../requests/work').Work, line?: Line }} Asked */

class Made extends Stamp {
  /** @type {Asked} */
  #asked;

  /** @param {object} command @param {Asked['work']} work */
  constructor(command, work) {
    super(command);
    this.#asked = { work, call: undefined, promise: undefined, line: undefined };
  }

  /** @param {object} command */
  static get(command) {
    return #asked in command ? command.#asked : undefined;
  }
}

/** Behind Sentinel only the socket knows the address. @param {any} redis @param {unknown} name */
function describe({ options, stream }, name) {
  return options.sentinels
    ? redisCall(stream?.remoteAddress, stream?.remotePort, name)
    : redisCall(options.path ?? options.host, options.port, name);
}

/** @param {any} exported Of Command.js or Redis.js. @param {import('./index').Means} means */
function follow(exported, { host, calls }) {
  const { prototype } = exported.default ?? {};

  // A command is made by its own request. A pipeline, a cluster or a reconnection may send it from another.
  host.intercept('ioredis', prototype, 'initPromise', (command) => {
    if (!Made.get(command)) new Made(command, calls.current());
  });

  /** @type {WeakMap<object, Line>} */
  const lines = new WeakMap();

  host.intercept('ioredis', prototype, 'sendCommand', (redis, [command]) => {
    const asked = command instanceof Object && Made.get(command);
    if (!asked) return;
    asked.line?.leave(asked); // It has been waiting for this connection.
    asked.line = lines.get(redis) ?? new Line(calls);
    lines.set(redis, asked.line);
    asked.line.socket = redis.stream;
    asked.promise = command.promise;
    asked.call ??= calls.begin(asked.work, 'query', describe, redis, command.name);
    asked.line.join(asked);
  });
}

module.exports = { follow };
