// Follows the drivers that publish tracing channels. Each operation has one context object, which
// comes with its start and again when its callback or its promise's job is about to run.

const { Stamp } = require('../stamp');
const { subscribe } = require('../../requests/channels');

/** @import { Work } from '../../requests/work' */
/** @import { Call, Calls } from '../../requests/waits/calls' */

/**
 * @typedef {object} Trace
 * @property {Work | undefined} work Who asked for it.
 * @property {Call | undefined} call It is ended here.
 * @property {Work | undefined} outer Who was running before its callback.
 * @property {import('./line').Line | undefined} line
 */

/**
 * @typedef {object} Tracer
 * @property {(trace: Trace, context: any) => void} begin
 * @property {(trace: Trace, context: any) => void} [end] It may come twice.
 * @property {boolean} [callsBack] From wherever the reply is read, so the context must be put right.
 */

class Traced extends Stamp {
  /** @type {Trace | undefined} */
  #trace;

  /** @param {object} context @param {Trace} trace */
  static set(context, trace) {
    (#trace in context ? context : new Traced(context)).#trace = trace;
  }

  /** @param {object} context */
  static get(context) {
    return #trace in context ? context.#trace : undefined;
  }
}

/**
 * Subscribes to all but the start, whose handler it returns.
 * @param {string} name @param {Tracer} tracer @param {Calls} calls @param {(error: unknown) => void} onError
 */
function followTrace(name, tracer, calls, onError) {
  /** @param {object} context */
  function onStart(context) {
    const trace = { work: calls.current(), call: undefined, outer: undefined, line: undefined };
    Traced.set(context, trace);
    tracer.begin(trace, context);
  }

  /** @param {object} context */
  function onEnd(context) {
    const trace = Traced.get(context);
    if (trace) tracer.end?.(trace, context);
    calls.end(trace?.call);
    return trace;
  }

  /** @param {object} context */
  function beforeCallback(context) {
    const trace = onEnd(context);
    if (!trace) return;
    trace.outer = calls.current();
    calls.enter(trace.work);
  }

  /** @param {object} context */
  function afterCallback(context) {
    const trace = Traced.get(context);
    if (trace) calls.enter(trace.outer);
  }

  const handlers = {
    [`tracing:${name}:error`]: onEnd, // Nothing else follows an error that is thrown at the start.
    [`tracing:${name}:asyncStart`]: tracer.callsBack ? beforeCallback : onEnd,
    ...(tracer.callsBack && { [`tracing:${name}:asyncEnd`]: afterCallback }),
  };
  return { onStart, stop: subscribe(handlers, onError) };
}

module.exports = { Traced, followTrace };
