// Verdict lines in OTLP's JSON: ids in hex, enums as integers, and 64-bit numbers as strings.

const { version } = require('../../../../package.json');

/** @import { Header, VerdictLine } from '../../../index' */

const SCOPE = { name: 'windowprof', version };
const SEVERITIES = { WARN: 13, ERROR: 17 };
const CUMULATIVE = 2;
const MAX_FRAMES = 64;

/** @param {number} ms Since 1970. */
const nanos = (ms) => String(BigInt(Math.max(Math.round(ms), 0)) * 1_000_000n);

/** @param {unknown} value */
function anyValue(value) {
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value !== 'number') return { stringValue: String(value).toWellFormed() };
  return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}

/** @param {Record<string, unknown>} values */
const attributesOf = (values) =>
  Object.entries(values).flatMap(([key, value]) =>
    value === undefined || value === null
      ? []
      : { key: key.toWellFormed(), value: anyValue(value) },
  );

/** @param {string | undefined} label @param {string} cause */
function routeAndCause(label, cause) {
  const [, method, route] = /^([A-Z-]+) (\/.*)$/.exec(label ?? '') ?? [];
  return {
    'windowprof.label': label,
    'http.request.method': method,
    'http.route': route,
    'windowprof.cause': cause,
  };
}

/** @param {VerdictLine} line @param {Header} header @param {string[]} frames The culprit's, root first. */
function logRecord(line, header, frames) {
  const isGrave = header.fatal || line.trigger === 'crash' || line.trigger === 'hang';
  const severityText = isGrave ? 'ERROR' : 'WARN';
  const tags = Object.entries(line.tags ?? {}).map(([key, value]) => [
    `windowprof.tag.${key}`,
    value,
  ]);
  return {
    timeUnixNano: nanos(Date.parse(line.time) || 0),
    observedTimeUnixNano: nanos(Date.now()),
    severityNumber: SEVERITIES[severityText],
    severityText,
    body: anyValue(line.verdict),
    traceId: /^[\da-f]{32}$/.test(String(line.traceId)) ? line.traceId : undefined,
    attributes: attributesOf({
      ...routeAndCause(line.label, line.cause),
      'http.response.status_code': line.status,
      'code.stacktrace': frames.slice(-MAX_FRAMES).reverse().join('\n') || undefined,
      'host.name': line.host,
      'process.pid': line.pid,
      'windowprof.id': line.id,
      'windowprof.trigger': line.trigger,
      'windowprof.culprit': line.culprit,
      'windowprof.ms': line.ms,
      'windowprof.requests': line.requests,
      'windowprof.waited_ms': line.waitedMs,
      'windowprof.request_id': line.requestId,
      ...Object.fromEntries(tags),
    }),
  };
}

/** @param {Record<string, unknown>} resource @param {object[]} logRecords */
const logsRequest = (resource, logRecords) => ({
  resourceLogs: [
    { resource: { attributes: attributesOf(resource) }, scopeLogs: [{ scope: SCOPE, logRecords }] },
  ],
});

/** @param {Record<string, unknown>} resource @param {NonNullable<import('../checkpoint').Memory['totals']>} totals */
function metricsRequest(resource, { instance, since, sums }) {
  const times = {
    startTimeUnixNano: nanos(since),
    timeUnixNano: nanos(Math.max(Date.now(), since + 1)),
  };
  /** @param {string} name @param {string} unit @param {string} description @param {(sum: (typeof sums)[0]) => object} amountOf */
  function metric(name, unit, description, amountOf) {
    const dataPoints = sums.map((sum) => ({
      attributes: attributesOf(routeAndCause(sum[0], sum[1])),
      ...times,
      ...amountOf(sum),
    }));
    return {
      name,
      unit,
      description,
      sum: { aggregationTemporality: CUMULATIVE, isMonotonic: true, dataPoints },
    };
  }
  const metrics = [
    metric('windowprof.slow_requests', '{request}', 'Slow requests', (sum) => ({
      asInt: String(Math.round(sum[2])),
    })),
    metric('windowprof.slow_time', 's', 'The time that slow requests took', (sum) => ({
      asDouble: sum[3] / 1000,
    })),
  ];
  const attributes = attributesOf({
    'service.instance.id': instance,
    ...resource,
    'windowprof.log_id': instance,
  });
  return {
    resourceMetrics: [{ resource: { attributes }, scopeMetrics: [{ scope: SCOPE, metrics }] }],
  };
}

module.exports = { logRecord, logsRequest, metricsRequest };
