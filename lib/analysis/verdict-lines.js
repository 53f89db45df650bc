// A record as flat lines for a store of logs. They count requests as problems.js does, so that a sum over
// them by label and cause gives what `summary` gives.

const { isOfHang } = require('./hangs');
const { isMoment, labelOf, timeOf } = require('./label');
const { requestsOf } = require('./requests');

/** @import { Header, VerdictLine } from '../index' */
/** @typedef {Pick<import('./verdict').Verdict, 'cause' | 'culprit' | 'text'>} Said */

const MAX_REMEMBERED = 1000;
const MAX_LINE_BYTES = 2000;

/** @type {Said} */
const UNKNOWN = {
  cause: 'limit',
  culprit: 'the rate limit',
  text: 'rate-limited, cause not known',
};

/** Halves its longest text, or drops its tags, until it is short enough. @param {VerdictLine} line */
function fitted(line) {
  const sizeOf = (/** @type {unknown} */ value) =>
    new TextEncoder().encode(JSON.stringify(value)).length;
  const keys = /** @type {const} */ (['verdict', 'culprit', 'label', 'host', 'requestId', 'tags']);
  while (sizeOf(line) > MAX_LINE_BYTES) {
    const key = keys.reduce((a, b) => (sizeOf(line[b]) > sizeOf(line[a]) ? b : a));
    if (key === 'tags') line.tags = undefined;
    else line[key] = `${line[key]?.slice(0, line[key].length >> 1)}…`.toWellFormed();
  }
  return line;
}

class VerdictLines {
  /** For rate-limited requests: by a record's id, and the latest by label. @type {Map<string, Said>} */
  #said = new Map();

  /** The record's own line, and one for each other label or cause that it counts. @param {Header} header @param {Said} said */
  of(header, said) {
    const { id, trigger, ms, afterMs = 0, http, host, pid, tags, startup } = header;
    const label = labelOf(header);
    const time = new Date(timeOf(header)).toJSON();
    /** @type {Map<string, VerdictLine>} */
    const lines = new Map();
    /** @param {string | undefined} label @param {Said} said @param {Partial<VerdictLine>} [own] */
    function lineOf(label, { cause, culprit, text }, own = { trigger: 'slow' }) {
      const line = lines.get(`${cause} ${label}`) ?? {
        ...{ windowprof_verdict: 1, time, id, trigger, label, ...own },
        ...{
          cause,
          culprit: culprit || undefined,
          verdict: text,
          requests: 0,
          waitedMs: 0,
          host,
          pid,
          tags,
        },
      };
      lines.set(`${cause} ${label}`, line);
      return line;
    }

    const batches = requestsOf(header);
    const { status, traceId, requestId } = http ?? {};
    const length = isMoment(header) || trigger === 'counts' ? undefined : ms + afterMs;
    const own =
      trigger === 'counts' && batches.length > 0
        ? undefined
        : lineOf(label, said, { ms: length, status, traceId, requestId });
    const isRanked = !startup && trigger !== 'manual';
    let countedMs = 0;
    for (const { label, requests, ms, relation, like } of batches) {
      const isLimited = relation === 'limit';
      if ((relation === 'inside' && trigger === 'slow') || !(isRanked || isLimited)) continue;
      const theirs = isLimited
        ? (this.#said.get(like ?? '') ?? this.#said.get(`of ${label}`) ?? UNKNOWN)
        : said;
      const line = lineOf(label, theirs);
      line.requests += requests;
      line.waitedMs += ms;
      if (!isLimited) countedMs += ms;
    }
    // A blocked loop costs its own length. Requests that were open in a hang bring theirs when they end.
    const isHeld =
      (trigger === 'stall' || trigger === 'hang') && !(isOfHang(header) && header.inFlight?.length);
    if (own && isRanked && isHeld) own.waitedMs += Math.max(ms - countedMs, 0);

    for (const key of trigger === 'slow' ? [id, `of ${label}`] : [id]) {
      this.#said.delete(key);
      this.#said.set(key, { cause: said.cause, culprit: said.culprit, text: said.text });
      if (this.#said.size > MAX_REMEMBERED) this.#said.delete(this.#said.keys().next().value ?? '');
    }
    return Array.from(lines.values(), fitted);
  }
}

module.exports = { VerdictLines };
