// pprof's protocol buffer, for `go tool pprof` and Pyroscope.

const pprof = require('pprof-format');
const { frameParser } = require('../analysis/frames');
const { labelOf } = require('../analysis/label');
const { startOf } = require('./order');

/** @typedef {import('../reader/model').Entry} Entry */

const NANOS_PER_MS = 1_000_000;

/** @param {number} ms */
const nanos = (ms) => BigInt(Math.round(ms * 1000)) * 1000n;

/** Adds up entries of one tree. Stacks with the same labels are merged. */
class PprofBuilder {
  /** @type {Map<string, { labels: [string, string][], weights: Map<number, number> }>} */
  #groups = new Map();
  /** @type {Entry | undefined} */
  #first;
  #timed = false;
  #from = Number.POSITIVE_INFINITY;
  #until = 0;

  /** @param {Entry} entry @param {[string, string][]} labels */
  add(entry, labels) {
    const key = JSON.stringify(labels);
    const group = this.#groups.get(key) ?? { labels, weights: new Map() };
    this.#groups.set(key, group);
    for (const [i, node] of entry.nodes.entries()) {
      group.weights.set(node, (group.weights.get(node) ?? 0) + entry.weights[i]);
    }
    this.#first ??= entry;
    // Counts must be whole in pprof, so fractions are taken for milliseconds.
    this.#timed ||= entry.unit === 'ms' || !entry.weights.every(Number.isInteger);
    if (entry.header) {
      this.#from = Math.min(this.#from, startOf(entry));
      this.#until = Math.max(this.#until, startOf(entry) + entry.header.ms);
    }
  }

  /** Not compressed. @param {string[]} [comments] @returns {Uint8Array} */
  encode(comments = []) {
    const { tree, header } = /** @type {Entry} */ (this.#first);
    const strings = new pprof.StringTable();
    /** A location and a function for each frame. @type {Map<number, number>} */
    const ids = new Map();
    const sample = [];
    for (const { labels, weights } of this.#groups.values()) {
      const label = labels.map(([key, str]) => ({
        key: strings.dedup(key),
        str: strings.dedup(str),
      }));
      for (const [leaf, weight] of weights) {
        const locationId = [];
        for (let node = leaf; node !== 0; node = tree.parent[node]) {
          const id = ids.get(tree.frame[node]) ?? ids.size + 1;
          ids.set(tree.frame[node], id);
          locationId.push(id);
        }
        sample.push({ locationId, label, value: [this.#timed ? nanos(weight) : weight] });
      }
    }

    const frameOf = frameParser(tree);
    const location = [];
    const functions = [];
    for (const [frame, id] of ids) {
      const { name, file, line, column } = frameOf(frame);
      // Viewers merge functions by name.
      const unique = name === '(anonymous)' && file ? `(anonymous ${file}:${line})` : name;
      functions.push({
        id,
        name: strings.dedup(unique),
        filename: strings.dedup(file),
        startLine: line,
      });
      location.push({ id, mappingId: 1, line: [{ functionId: id, line, column }] });
    }

    const [type, unit] = this.#timed ? ['wall', 'nanoseconds'] : ['samples', 'count'];
    const valueType = { type: strings.dedup(type), unit: strings.dedup(unit) };
    const dated = this.#until > 0;
    return new pprof.Profile({
      sampleType: [valueType],
      periodType: valueType,
      period: this.#timed ? Math.round((Number(header?.intervalMs) || 1) * NANOS_PER_MS) : 1,
      timeNanos: dated ? nanos(this.#from) : 0,
      durationNanos: dated ? nanos(this.#until - this.#from) : 0,
      mapping: [{ id: 1, hasFunctions: true, hasFilenames: true, hasLineNumbers: true }],
      comment: comments.map((comment) => strings.dedup(comment)),
      sample,
      location,
      function: functions,
      stringTable: strings,
    }).encode();
  }
}

/** What `go tool pprof -tagfocus` can choose by. @param {Entry} entry @returns {[string, string][]} */
function labelsOf({ header }) {
  if (!header) return [];
  const { trigger, host, pid, thread, tags } = header;
  return Object.entries({ ...tags, label: labelOf(header), trigger, host, pid, thread })
    .filter(([, value]) => value !== undefined && value !== '')
    .map(([key, value]) => [key, String(value)]);
}

module.exports = { PprofBuilder, labelsOf };
