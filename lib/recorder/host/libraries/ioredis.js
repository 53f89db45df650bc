// ioredis. Its channel is not used: while that has a subscriber, ioredis swallows the rejection of a
// command that nobody awaits, and turns the arguments of most commands into strings.

const { Wait, isPending } = require('../../requests/waits/call');
const { redisCall } = require('../../requests/waits/words');
const { Stamp } = require('../stamp');

/** @import { Call, Kind } from '../../requests/waits/call' */

/** A command is made by its own request. A pipeline, a cluster or a reconnection may send it from another. */
class Made extends Stamp {
  /** Its call, once it has been sent. @type {import('../../requests/work').Work | Call | undefined} */
  #by;

  /** @param {object} command */
  static by(command) {
    return #by in command ? command.#by : undefined;
  }

  /** @param {object} command @param {ReturnType<typeof Made.by>} by */
  static note(command, by) {
    (#by in command ? command : new Made(command)).#by = by;
  }
}

/** @type {Kind} */
const COMMAND = {
  role: 'call',
  // Behind Sentinel only the socket knows the address.
  describe: ({ redis: { options, stream } }, name) =>
    options.sentinels
      ? redisCall(stream?.remoteAddress, stream?.remotePort, name)
      : redisCall(options.path ?? options.host, options.port, name),
  // What was written to a connection that has been cut may be dropped, and never settle.
  isOpen: ({ subject: { redis, sentOn }, promise }) =>
    isPending(promise) && (!sentOn || redis.status !== 'ready' || redis.stream === sentOn),
};

/** @param {any} exported Of Command.js or Redis.js. @param {import('./index').Means} means */
function follow({ default: { prototype } }, { host, calls, owners, sockets }) {
  if ('initPromise' in prototype) {
    host.intercept('ioredis', prototype, 'initPromise', (command) =>
      Made.note(command, Made.by(command) ?? owners.current()),
    );
    return;
  }
  host.intercept('ioredis', prototype, 'sendCommand', null, (redis, [command]) => {
    const line = calls.lineOf(redis);
    sockets.carry(line, redis.stream);
    const by = Made.by(command);
    const earlier = by && 'kind' in by ? by : undefined;
    const work = by && 'kind' in by ? by.work : by;
    if (earlier) earlier.ended = true;
    const isSent = redis.commandQueue.peekBack()?.command === command;
    const subject = { redis, sentOn: isSent ? redis.stream : undefined };
    const call =
      earlier || work !== owners.current()
        ? calls.stampFor(work, COMMAND, subject, command.name, earlier)
        : calls.stamp(COMMAND, subject, command.name, command.name.length);
    call.promise = command.promise;
    if (earlier) Wait.of(call).count = 0;
    Made.note(command, call);
    if (isSent) line.join(call);
  });
}

module.exports = { follow };
