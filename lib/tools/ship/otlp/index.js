// An OpenTelemetry receiver as two destinations, logs and metrics, since either may fail alone.
//
// The metrics are running totals, which are saved with the position in the log. So a request that is
// repeated, after a time-out or a restart, says the same again and counts nothing twice.

const { createHash, randomUUID } = require('node:crypto');
const zlib = require('node:zlib');
const { verdict } = require('../../../analysis/verdict');
const { VerdictLines } = require('../../../analysis/verdict-lines');
const { InputError } = require('../../reader/errors');
const { boundedValues } = require('../bounded');
const { post, redacted } = require('../post');
const { logRecord, logsRequest, metricsRequest } = require('./messages');
const { settingsOf } = require('./settings');

/** @import { Destination } from '../sender' */
/** @import { Memory } from '../checkpoint' */
/** @typedef {NonNullable<Memory['totals']>['sums'][0]} Sum */
/** @typedef {ReturnType<typeof settingsOf>} Settings */

const MAX_BATCH_LOGS = 200;
const RETRIED = [429, 502, 503, 504];
const MISCONFIGURED = [401, 403, 404, 405, 415];

/** @param {Settings} settings @param {object} message */
function send({ url, headers, timeoutMs, gzip }, message) {
  const json = JSON.stringify(message);
  const all = {
    ...headers,
    'content-type': 'application/json',
    ...(gzip && { 'content-encoding': 'gzip' }),
  };
  const secrets = Object.values(headers).flatMap((value) => value.split(' ').at(-1) || []);
  return post(
    url.href,
    all,
    gzip ? zlib.gzipSync(json) : json,
    timeoutMs,
    ({ response, text, json, waitMs }) => {
      const { ok, status } = response;
      const isPage = ok && response.headers.get('content-type')?.startsWith('text/html');
      const {
        rejectedLogRecords,
        rejectedDataPoints,
        errorMessage = '',
      } = json?.partialSuccess ?? {};
      if (ok && !isPage) {
        const rejected = Number(rejectedLogRecords ?? rejectedDataPoints) || 0;
        return { outcome: 'sent', rejected, reason: redacted(String(errorMessage), secrets) };
      }
      const reason = isPage
        ? 'with a web page'
        : `HTTP ${status} ${redacted(String(json?.message ?? text), secrets)}`.trim();
      if (RETRIED.includes(status)) return { outcome: 'later', reason, waitMs };
      if (status >= 400 && !MISCONFIGURED.includes(status)) return { outcome: 'refused', reason };
      throw new InputError(
        `${url.origin}${url.pathname} answered ${reason}: check the address and OTEL_EXPORTER_OTLP_HEADERS`,
      );
    },
  );
}

/** @param {Settings} settings @returns {Pick<Destination<any>, 'url' | 'key' | 'checkpointSuffix'>} */
function identityOf({ url, resource }) {
  const key = `${url.origin}${url.pathname} ${resource['service.name']}`;
  const checkpointSuffix = `-${createHash('sha256').update(key).digest('hex').slice(0, 8)}`;
  return { url: url.origin + url.pathname, key, checkpointSuffix };
}

/** @param {Settings} settings @returns {Destination<object>} */
function logs(settings) {
  const lines = new VerdictLines();
  return {
    ...identityOf(settings),
    noun: 'verdict',
    piecesOf(record) {
      const said = verdict(record);
      const frames = said.node ? record.tree.path(said.node) : [];
      return lines
        .of(record.header, said)
        .map((line) => logRecord(line, record.header, line.verdict === said.text ? frames : []));
    },
    fits: (batch, more) => batch.length + more.length <= MAX_BATCH_LOGS,
    push: (records) => send(settings, logsRequest(settings.resource, records)),
  };
}

/** Adds in place. @param {Sum[]} sums @param {Sum[]} more */
function addSums(sums, more) {
  for (const [label, cause, requests, ms] of more) {
    const sum = sums.find((one) => one[0] === label && one[1] === cause);
    if (sum) [sum[2], sum[3]] = [sum[2] + requests, sum[3] + ms];
    else sums.push([label, cause, requests, ms]);
  }
  return sums;
}

/** @param {Settings} settings @param {(message: string) => void} onWarning @returns {Destination<Sum>} */
function metrics(settings, onWarning) {
  const lines = new VerdictLines();
  const bounded = boundedValues(onWarning);
  /** @param {Memory} memory */
  function totalsOf(memory) {
    memory.totals ??= { instance: randomUUID(), since: Date.now(), sums: [] };
    return memory.totals;
  }
  return {
    ...identityOf(settings),
    noun: 'count',
    resume(memory) {
      for (const [label] of totalsOf(memory).sums) bounded('route', label);
    },
    piecesOf: (record) =>
      lines
        .of(record.header, verdict(record))
        .filter(({ requests, waitedMs }) => requests + waitedMs > 0)
        .map(({ label, trigger, cause, requests, waitedMs }) => [
          bounded('route', label ?? trigger),
          cause,
          requests,
          waitedMs,
        ]),
    fits: () => true,
    push(more, memory) {
      const totals = totalsOf(memory);
      return send(
        settings,
        metricsRequest(settings.resource, {
          ...totals,
          sums: addSums(structuredClone(totals.sums), more),
        }),
      );
    },
    settle: (more, memory) => addSums(totalsOf(memory).sums, more),
  };
}

/** @param {Parameters<typeof settingsOf>[1]} flags @param {(message: string) => void} onWarning @returns {Destination<any>[]} */
function otlp(flags, onWarning) {
  const wanted = Object.entries({ logs, metrics }).filter(
    ([signal]) => process.env[`OTEL_${signal.toUpperCase()}_EXPORTER`] !== 'none',
  );
  if (wanted.length === 0)
    throw new InputError('OTEL_LOGS_EXPORTER and OTEL_METRICS_EXPORTER are both none');
  return wanted.map(([signal, make]) =>
    make(settingsOf(/** @type {'logs' | 'metrics'} */ (signal), flags, process.env), onWarning),
  );
}

module.exports = { otlp };
