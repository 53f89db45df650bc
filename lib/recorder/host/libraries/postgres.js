// postgres.js, the package `postgres`. A query or a transaction starts with no connection, and the
// driver fills in the context's `connection`, `host` and `port`, in that order, when it has one.

const { Lines } = require('./line');
const { Traced } = require('./traces');
const { poolOf, sqlCall } = require('../../requests/waits/words');

/** @import { Trace, Tracer } from './traces' */

/** @param {any} context */
const describeQuery = ({ host, port, query }) => sqlCall('postgres', host, port, query);

/** @param {any} context */
const describePool = ({ host, port }) => poolOf('postgres', host, port);

/** @param {import('../../requests/waits/calls').Calls} calls @returns {Record<string, Tracer>} */
function tracers(calls) {
  const lines = new Lines(calls);

  /** @type {PropertyDescriptor & ThisType<any>} */
  const NOTICED_PORT = {
    get: () => null,
    set(value) {
      Object.defineProperty(this, 'port', { value, writable: true });
      const trace = Traced.get(this);
      if (!trace) return;
      calls.end(trace.call);
      if (!('query' in this)) return;
      trace.call = calls.begin(trace.work, describeQuery, this);
      lines.join(this.connection, trace);
    },
  };

  /** @type {Tracer} */
  const tracer = {
    begin(trace, context) {
      trace.call = calls.begin(trace.work, describePool, context, 'connection');
      Object.defineProperty(context, 'port', NOTICED_PORT);
    },
    end: (trace, context) => lines.leave(context.connection, trace, context.port, !context.error),
  };
  return { 'postgres:query': tracer, 'postgres:transaction': tracer };
}

module.exports = { tracers };
