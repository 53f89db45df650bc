// node-redis, the package `redis`. A pipeline's commands are traced one by one, and a MULTI as a whole.

const { Lines } = require('./line');
const { redisCall } = require('../../requests/waits/words');

/** @import { Tracer } from './traces' */

/** @param {any} context */
const describe = ({ serverAddress, serverPort, command, batchMode }) =>
  redisCall(serverAddress, serverPort, command ?? batchMode);

/** @param {import('../../requests/waits/calls').Calls} calls @returns {Record<string, Tracer>} */
function tracers(calls) {
  const lines = new Lines(calls);
  /** @type {Tracer} */
  const command = {
    begin(trace, context) {
      if (!context.command && context.batchMode !== 'MULTI') return;
      trace.call = calls.begin(trace.work, describe, context);
      lines.join(context.clientId, trace);
    },
    end: (trace, context) =>
      lines.leave(context.clientId, trace, context.serverPort, !context.error),
  };
  return { 'node-redis:command': command, 'node-redis:batch': command };
}

module.exports = { tracers };
