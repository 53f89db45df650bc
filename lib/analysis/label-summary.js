// Each label's records and slow requests, added up.

const { splitId } = require('../format/ids');
const { RequestCounter } = require('./counter');
const { isOfHang } = require('./hangs');
const { isMoment, labelOrTrigger } = require('./label');

/** @import { Header } from '../index' */

/**
 * A label whose requests were all folded into other labels' records has a `count` of 0.
 * @typedef {object} LabelSummary
 * @property {string} label
 * @property {number} count Its records, with the parts of one request or hang as one. The next four are about them.
 * @property {number} medianMs
 * @property {number} worstMs
 * @property {string} worstId With no record, one that counts its requests.
 * @property {number} totalMs
 * @property {string} culprit The one with the most time.
 * @property {number} culpritCount
 * @property {string[]} causes By their time.
 * @property {number} requests Its slow requests, in whichever record they are counted.
 * @property {number} waitedMs Their lengths, added up.
 */

/** The parts of one thing agree on its start to within this. */
const SLACK_MS = 50;
const MOST_UNFINISHED = 100;

/** @typedef {Map<string, { ms: number, count: number }>} Weighed */

/** @param {Weighed} weighed @param {string} key @param {number} ms */
function weigh(weighed, key, ms) {
  const sums = weighed.get(key) ?? { ms: 0, count: 0 };
  sums.ms += ms;
  sums.count++;
  weighed.set(key, sums);
}

/** @param {Weighed} weighed */
const heaviestFirst = (weighed) => [...weighed].sort((a, b) => b[1].ms - a[1].ms);

/** 0 for none. @param {number[]} values */
function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2 || 0;
}

class Group {
  requests = 0;
  waitedMs = 0;
  worstId = '';
  worstMs = 0;
  /** @type {number[]} */
  lengths = [];
  /** The latest that may have a further part. @type {{ run: string, since: number, index: number }[]} */
  unfinished = [];
  /** @type {Weighed} */
  culprits = new Map();
  /** @type {Weighed} */
  causes = new Map();
}

class LabelSummaries {
  /** @type {Map<string, Group>} */
  #groups = new Map();
  /** @type {RequestCounter<true>} */
  #counter;
  #latestId = '';

  /** @param {{ gaps?: boolean }} [options] As for RequestCounter. */
  constructor(options) {
    this.#counter = new RequestCounter(({ label, requests, ms, like }) => {
      const group = this.#group(label);
      group.requests += requests;
      group.waitedMs += ms;
      group.worstId ||= like ?? this.#latestId;
    }, options);
  }

  /** @param {{ header: Header, cause: string, culprit: string }} record With its verdict's fields. */
  add({ header, cause, culprit }) {
    const { id } = header;
    const isHang = header.trigger !== 'slow' && isOfHang(header);
    const soFar = isHang ? (header.turnMs ?? header.ms) : header.ms + (header.afterMs ?? 0);
    const ms = isMoment(header) ? 0 : soFar;
    this.#latestId = id;
    this.#counter.add(header, true);
    if (header.trigger === 'counts') return;
    const group = this.#group(labelOrTrigger(header));
    const [{ run }, since] = [splitId(id), header.since + header.ms - ms];
    const mayGoOn = isHang || header.afterMs || (header.turnMs ?? 0) > ms / 2;
    const earlier =
      mayGoOn &&
      group.unfinished.find((part) => part.run === run && Math.abs(part.since - since) < SLACK_MS);
    const index = earlier ? earlier.index : group.lengths.length;
    group.lengths[index] = Math.max(group.lengths[index] ?? 0, ms);
    if (!earlier && (isHang || header.open || header.http?.open))
      group.unfinished = [{ run, since, index }, ...group.unfinished.slice(0, MOST_UNFINISHED)];
    if (!earlier) weigh(group.culprits, culprit, ms);
    weigh(group.causes, cause, ms);
    if (ms >= group.worstMs) Object.assign(group, { worstMs: ms, worstId: id });
  }

  /** Call it once, after the last record. @returns {LabelSummary[]} Most time first. */
  finish() {
    this.#counter.finish();
    const summaries = Array.from(this.#groups, ([label, group]) => {
      const [culprit, { count: culpritCount }] = heaviestFirst(group.culprits)[0] ?? [
        '',
        { count: 0 },
      ];
      return {
        label,
        count: group.lengths.length,
        medianMs: median(group.lengths),
        worstMs: group.worstMs,
        worstId: group.worstId,
        totalMs: group.lengths.reduce((total, ms) => total + ms, 0),
        culprit,
        culpritCount,
        causes: heaviestFirst(group.causes).map(([cause]) => cause),
        requests: group.requests,
        waitedMs: group.waitedMs,
      };
    });
    /** @param {LabelSummary} summary */
    const cost = ({ totalMs, waitedMs }) => Math.max(totalMs, waitedMs);
    return summaries.sort((a, b) => cost(b) - cost(a));
  }

  /** @param {string} label */
  #group(label) {
    const group = this.#groups.get(label) ?? new Group();
    this.#groups.set(label, group);
    return group;
  }
}

module.exports = { LabelSummaries, median };
