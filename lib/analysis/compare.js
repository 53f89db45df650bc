// Compares two sets of records as rates.

const { RequestCounter } = require('./counter');
const { labelOrTrigger } = require('./label');
const { requestsOf } = require('./requests');

/** @import { Header } from '../index' */
/** @import { Row } from './totals' */

/** @typedef {{ nodes: number[], weights: number[] }} Stacks */

/**
 * Stacks that are scaled alike: one label's slow records, or its other records.
 * @typedef {object} Group
 * @property {string} label
 * @property {number} records
 * @property {Map<number, number>} recorded By node, as the records have them.
 * @property {Map<number, number>} repeated And again for the requests that were folded as alike.
 * @property {number} explainedMs The time of the requests that those two stand for.
 * @property {number} limitedMs The time of those that have no stacks to go by but their label's.
 */

/** @param {import('./requests').Batch} batch @param {string} label Of the record that counts it. */
const sharesStacks = ({ relation, label: own }, label) =>
  own === label && !['turn', 'inside', 'limit'].includes(relation);

/** @param {Map<number, number>} sums @param {number} node @param {number} weight */
function addTo(sums, node, weight) {
  sums.set(node, (sums.get(node) ?? 0) + weight);
}

/** One side of a comparison. All of its stacks are nodes of one tree. */
class Side {
  records = 0;
  /** The weight of its stacks, as recorded. */
  total = 0;
  /** Whether every slow record has `route`, and no stacks came without a header. */
  hasRoutes = true;
  /** @type {Map<string, Group>} */
  groups = new Map();
  /** @type {RequestCounter<true>} */
  #counter;
  #finished = false;

  /** @param {{ gaps?: boolean }} [options] As for RequestCounter. */
  constructor(options) {
    this.#counter = new RequestCounter(({ label, ms, relation }) => {
      if (relation === 'limit') this.#group('slow', label).limitedMs += ms;
    }, options);
  }

  /** @param {{ header?: Header | null, nodes: ArrayLike<number>, weights: ArrayLike<number> }} entry */
  add({ header, nodes, weights }) {
    const slow = header?.trigger === 'slow';
    const group = this.#group(slow ? 'slow' : 'other', header ? labelOrTrigger(header) : '');
    if (!header || (slow && !header.route)) this.hasRoutes = false;
    let repeats = 0;
    if (header) {
      if (header.trigger !== 'counts') {
        this.records++;
        group.records++;
      }
      this.#counter.add(header, true);
    }
    if (slow && header.ms > 0) {
      const alike = requestsOf(header).filter(
        (one) => !one.estimated && sharesStacks(one, group.label),
      );
      const ms = alike.reduce((total, batch) => total + batch.ms, 0);
      group.explainedMs += ms;
      repeats = ms / header.ms - 1;
    }
    for (let i = 0; i < nodes.length; i++) {
      this.total += weights[i];
      addTo(group.recorded, nodes[i], weights[i]);
      if (repeats > 0) addTo(group.repeated, nodes[i], weights[i] * repeats);
    }
  }

  /** Each label's requests, fast ones too. No record can be added afterwards. */
  get traffic() {
    if (!this.#finished) {
      this.#finished = true;
      this.#counter.finish();
    }
    return this.#counter.traffic;
  }

  /** @param {'slow' | 'other'} kind @param {string} label */
  #group(kind, label) {
    const key = `${kind} ${label}`;
    const group = this.groups.get(key) ?? {
      label,
      records: 0,
      recorded: new Map(),
      repeated: new Map(),
      explainedMs: 0,
      limitedMs: 0,
    };
    this.groups.set(key, group);
    return group;
  }
}

/** @param {Map<number, number>} sums @returns {Stacks} */
const stacksOf = (sums) => ({ nodes: [...sums.keys()], weights: [...sums.values()] });

/** What the records hold. @param {Side} side @param {(key: string, group: Group) => number} divisorOf */
function asRecorded(side, divisorOf) {
  const sums = new Map();
  for (const [key, group] of side.groups) {
    for (const [node, weight] of group.recorded) addTo(sums, node, weight / divisorOf(key, group));
  }
  return stacksOf(sums);
}

/** What all the slow requests spent. @param {Side} side @param {(label: string) => number} divisorOf */
function forAllRequests(side, divisorOf) {
  const sums = new Map();
  for (const { label, recorded, repeated, explainedMs, limitedMs } of side.groups.values()) {
    const scale = (explainedMs > 0 ? 1 + limitedMs / explainedMs : 1) / divisorOf(label);
    for (const stacks of [recorded, repeated]) {
      for (const [node, weight] of stacks) addTo(sums, node, weight * scale);
    }
  }
  return stacksOf(sums);
}

/**
 * @typedef {object} Rates
 * @property {'request' | 'record' | 'total'} per `request` needs `route` on both sides, and
 *   `record` needs headers. With `total` the weights are as they came.
 * @property {Stacks} before
 * @property {Stacks} after
 * @property {{ before: number, after: number }} [requests] With `request`: each side's traffic.
 */

/**
 * Both sides' stacks, weighted so that they can be set against each other as they are.
 *
 * Per request, `after` is divided by its traffic. Each label of `before` is first scaled to that
 * label's traffic in `after`, so that more or fewer requests to one route change no other's figures.
 * Per record, the same goes for its records.
 * @param {Side} before
 * @param {Side} after
 * @returns {Rates}
 */
function rates(before, after) {
  if (![before, after].every((side) => side.hasRoutes && side.traffic.size > 0)) {
    if (before.records === 0 || after.records === 0)
      return {
        per: 'total',
        before: asRecorded(before, () => 1),
        after: asRecorded(after, () => 1),
      };
    /** @type {Parameters<typeof asRecorded>[1]} */
    const inTheSameMix = (key, { records }) => {
      const later = after.groups.get(key)?.records;
      return later && records ? (after.records * records) / later : before.records;
    };
    return {
      per: 'record',
      before: asRecorded(before, inTheSameMix),
      after: asRecorded(after, () => after.records),
    };
  }

  /** @param {Side} side @param {string[]} labels */
  const trafficOf = (side, labels = [...side.traffic.keys()]) =>
    labels.reduce((total, label) => total + (side.traffic.get(label) ?? 0), 0);
  /** @param {string[]} [labels] */
  const shrinkage = (labels) => trafficOf(before, labels) / trafficOf(after, labels);
  const requests = { before: trafficOf(before), after: trafficOf(after) };
  const common = new Set([...after.traffic.keys()].filter((label) => before.traffic.has(label)));
  const usual = shrinkage(common.size > 0 ? [...common] : undefined);
  /** @param {string} label */
  const divisorOf = (label) => requests.after * (common.has(label) ? shrinkage([label]) : usual);
  return {
    per: 'request',
    before: forAllRequests(before, divisorOf),
    after: forAllRequests(after, () => requests.after),
    requests,
  };
}

/**
 * Pairs the rows that totals() gives for each side.
 * @param {Row[]} before
 * @param {Row[]} after
 * @param {'self' | 'total'} time
 * @returns {{ row: Row, before: number, after: number, change: number }[]} Largest change first,
 *   up or down. `row` is the later one if there are two.
 */
function changes(before, after, time) {
  const pairs = new Map(after.map((row) => [row.key, { row, before: 0, after: row[time] }]));
  for (const row of before) {
    pairs.set(row.key, { row, after: 0, ...pairs.get(row.key), before: row[time] });
  }
  return Array.from(pairs.values(), (pair) => ({ ...pair, change: pair.after - pair.before })).sort(
    (a, b) => Math.abs(b.change) - Math.abs(a.change),
  );
}

module.exports = { Side, rates, changes };
