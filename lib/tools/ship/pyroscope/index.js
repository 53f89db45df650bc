// Grafana Pyroscope as a destination: each record is a profile.

const { InputError } = require('../../reader/errors');
const { Endpoint } = require('./endpoint');
const { MAX_PUSH_BYTES, seriesMaker } = require('./series');
const { Timestamps, outlookOf } = require('./timestamps');

/** @import { Series } from './series' */

const MAX_BATCH_SERIES = 50;
/** Pyroscope's default burst. Only a single, huge stack can be over it. */
const MAX_PROFILE_BYTES = 2 * MAX_PUSH_BYTES;
/** Records that share a start are written close together, so the checkpoint needs only the last few. */
const MAX_SAVED_STAMPS = 200;

/**
 * @param {{ url: string, service: string, tenant?: string, timeoutMs: number, tags: string[] }} options
 * @param {(message: string) => void} onWarning @returns {import('../sender').Destination<Series>}
 */
function pyroscope(options, onWarning) {
  if (!options.service?.trim())
    throw new InputError('--url needs --service, which must not be empty');
  const endpoint = new Endpoint(options, process.env);
  const timestamps = new Timestamps();
  const toSeries = seriesMaker(options.service, options.tags, timestamps, onWarning);
  return {
    url: endpoint.url,
    key: [endpoint.url, options.service, options.tenant].filter(Boolean).join(' '),
    noun: 'record',
    // It takes the good part of a batch, and answers for the rest with one error.
    takesParts: true,
    resume: ({ stamps }) => timestamps.remember(stamps),
    piecesOf: (record) => (record.nodes.length > 0 ? toSeries(record) : []),
    // Records that may fare differently are not batched together.
    fits(batch, more) {
      const all = [...batch, ...more];
      const outlooks = new Set(all.map(({ at }) => outlookOf(at, Date.now())));
      const bytes = all.reduce((sum, series) => sum + series.bytes, 0);
      return (
        all.length <= MAX_BATCH_SERIES &&
        bytes <= MAX_PUSH_BYTES &&
        outlooks.size === 1 &&
        !outlooks.has('borderline')
      );
    },
    push: async (series) =>
      series[0].bytes > MAX_PROFILE_BYTES
        ? { outcome: 'refused', reason: 'one of its stacks is over the limit of 2 MiB' }
        : endpoint.push(series.map(({ message }) => message)),
    settle(series, memory) {
      memory.stamps = [...memory.stamps, ...series.map(({ stamp }) => stamp)].slice(
        -MAX_SAVED_STAMPS,
      );
    },
  };
}

module.exports = { pyroscope };
