// pprof's protocol buffer, for `go tool pprof` and Pyroscope.

const pprof = require('pprof-format');
const { frameParser } = require('../../format/frames');
const { labelOf } = require('../../analysis/label');
const { InputError } = require('../reader/errors');
const { startOf } = require('./order');

/** @typedef {import('../reader/model').Entry} Entry */

const NANOS_PER_MS = 1_000_000;

/** pprof spells out each stack whole, so a deep recursion grows as the square of its depth. */
const MAX_FRAMES = 100_000_000;
const FRAMES_PER_PIECE = 100_000;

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
    this.#first = this.#first?.nodes.length ? this.#first : entry;
    if (entry.nodes.length === 0) return;
    const key = JSON.stringify(labels);
    const group = this.#groups.get(key) ?? { labels, weights: new Map() };
    this.#groups.set(key, group);
    for (const [i, node] of entry.nodes.entries()) {
      group.weights.set(node, (group.weights.get(node) ?? 0) + entry.weights[i]);
    }
    // Counts must be whole in pprof, so fractions are taken for milliseconds.
    this.#timed ||= entry.unit === 'ms' || !entry.weights.every(Number.isInteger);
    if (entry.header) {
      this.#from = Math.min(this.#from, startOf(entry));
      this.#until = Math.max(this.#until, startOf(entry) + entry.header.ms);
    }
  }

  /** Not compressed. @param {string[]} [comments] @returns {Uint8Array} */
  encode(comments = []) {
    return Buffer.concat([...this.#encode(comments)]);
  }

  /** The same, a piece at a time. Throws at once if it is too large. @param {string[]} comments */
  pieces(comments) {
    const { tree } = /** @type {Entry} */ (this.#first);
    const depths = new Uint32Array(tree.size);
    for (let node = 1; node < tree.size; node++) depths[node] = depths[tree.parent[node]] + 1;
    let frames = 0;
    for (const { weights } of this.#groups.values()) {
      for (const node of weights.keys()) frames += depths[node];
    }
    if (frames > MAX_FRAMES) {
      throw new InputError(
        `these stacks have ${frames} frames in all, and the limit for pprof is ${MAX_FRAMES}: narrow them with a filter, or export to cpuprofile`,
      );
    }
    return this.#encode(comments);
  }

  /** Protocol buffers that are laid end to end read as one, so samples need not be held. @param {string[]} comments */
  *#encode(comments) {
    const { tree, header, unit: weighed } = /** @type {Entry} */ (this.#first);
    const strings = new pprof.StringTable();
    const noStrings = new pprof.StringTable(pprof.emptyTableToken);
    /** A location and a function for each frame. @type {Map<number, number>} */
    const ids = new Map();
    const sample = [];
    let frames = 0;
    for (const { labels, weights } of this.#groups.values()) {
      const label = labels.map(([key, str]) => ({
        key: strings.dedup(key),
        str: strings.dedup(str),
      }));
      for (const [leaf, weight] of weights) {
        const locationId = [];
        for (let node = leaf; node !== 0; node = tree.parent[node]) {
          if (!ids.has(tree.frame[node])) ids.set(tree.frame[node], ids.size + 1);
          locationId.push(/** @type {number} */ (ids.get(tree.frame[node])));
        }
        sample.push({ locationId, label, value: [this.#timed ? nanos(weight) : weight] });
        frames += locationId.length + label.length;
        if (frames < FRAMES_PER_PIECE) continue;
        yield new pprof.Profile({ sample: sample.splice(0), stringTable: noStrings }).encode();
        frames = 0;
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

    const [type, unit] = this.#timed
      ? ['wall', 'nanoseconds']
      : weighed === 'bytes'
        ? ['inuse_space', 'bytes']
        : ['samples', 'count'];
    const valueType = { type: strings.dedup(type), unit: strings.dedup(unit) };
    const dated = this.#until > 0;
    yield new pprof.Profile({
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
