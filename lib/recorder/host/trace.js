// The id of the trace that a request belongs to.

const TRACEPARENT =
  /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-[\da-f]{2}(?:$|-)/;
const TRACE_ID = /^(?!0{32})[\da-f]{32}$/;

// OpenTelemetry's API keeps these in the global registry, so that its copies can share them.
const API = Symbol.for('opentelemetry.js.api.1');
const SPAN = Symbol.for('OpenTelemetry Context Key SPAN');

const PROBE = Symbol('windowprof');

/**
 * The active span may be another request's, as in a pool's callback. But OpenTelemetry binds the
 * listeners of a response to its own request's context, so one is added and called.
 * @param {any} response
 */
function fromOpenTelemetry(response) {
  const contexts = /** @type {any} */ (globalThis)[API]?.context;
  if (!contexts || !response) return undefined;
  let id;
  try {
    response.once(PROBE, () => {
      id = contexts.active().getValue(SPAN)?.spanContext().traceId;
    });
    contexts.with(contexts.active().deleteValue(SPAN), () => response.emit(PROBE));
  } catch {
    // It is not the API that we know, so there is no id.
  }
  return TRACE_ID.test(String(id)) ? id : undefined;
}

/** @param {unknown} traceparent The header. @param {unknown} response @returns {string | undefined} */
function traceIdOf(traceparent, response) {
  return TRACEPARENT.exec(String(traceparent))?.[1] ?? fromOpenTelemetry(response);
}

module.exports = { traceIdOf };
