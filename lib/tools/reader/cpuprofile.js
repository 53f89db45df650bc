// Reads the .cpuprofile that V8, Chrome DevTools and `node --cpu-prof` write.

const { formatFrame } = require('../../format/frames');
const { InputError } = require('./errors');
const { MAX_DEPTH, TOO_DEEP } = require('./tree');

/** @typedef {import('./tree').StackTree} StackTree */

// The file is parsed whole. At all three limits, that takes nearly 1 GB.
const MAX_MIB = 100;
const MAX_SAMPLES = 3_000_000;
const MAX_NODES = 400_000;

const COMMA = 44;
const OPENING_BRACE = 123;

/** @param {string} file @param {Buffer} head Its first bytes. */
function isCpuprofile(file, head) {
  const text = head.toString('utf8', 0, 65536).trimStart();
  if (!text.startsWith('{') || text.includes('{"windowprof')) return false;
  return (
    /\.cpuprofile(\.gz)?$/.test(file) ||
    /"(callFrame|timeDeltas)"\s*:|"head"\s*:\s*\{[^}]*"(functionName|children)"/.test(text)
  );
}

/** @param {unknown} holds @param {string} problem @returns {asserts holds} */
function expect(holds, problem) {
  if (!holds) throw new SyntaxError(problem);
}

/** @param {string} url */
function fileOf(url) {
  if (!url.startsWith('file://')) return url;
  // Not fileURLToPath(): the profile may come from another operating system.
  return decodeURIComponent(new URL(url).pathname).replace(/^\/(?=[a-z]:)/i, '');
}

/** @param {any} callFrame */
function frameOf({ functionName, url, lineNumber = -1, columnNumber = -1 }) {
  return formatFrame({
    name: String(functionName || '(anonymous)'),
    file: fileOf(String(url ?? '')),
    line: lineNumber + 1,
    column: columnNumber + 1,
  });
}

/**
 * In the older layout, nodes were nested under `head`, positions counted from 1, the start and the end were
 * in seconds, and samples had timestamps.
 * @param {any} profile
 */
function fromOlderLayout({ head, samples, timestamps, startTime, endTime }) {
  const nodes = [];
  /** It grows as it is walked. @type {{ node: any, parent?: unknown }[]} */
  const waiting = [{ node: head }];
  for (const { node, parent } of waiting) {
    expect(node && Array.isArray(node.children ?? []), '"children" is not a list of nodes');
    const { functionName, url, lineNumber = 0, columnNumber = 0, hitCount } = node;
    const callFrame = {
      functionName,
      url,
      lineNumber: lineNumber - 1,
      columnNumber: columnNumber - 1,
    };
    /** @type {unknown} */
    const id = node.id ?? -nodes.length - 1;
    nodes.push({ id, parent, hitCount, callFrame });
    for (const child of node.children ?? []) waiting.push({ node: child, parent: id });
  }
  const span = { startTime: startTime * 1e6, endTime: endTime * 1e6 };
  if (timestamps === undefined) return { nodes, ...span };
  expect(Array.isArray(timestamps), '"timestamps" is not a list');
  // One more is the end of the last sample.
  const ended = samples?.length === timestamps.length - 1;
  expect(
    ended || samples?.length === timestamps.length,
    '"samples" and "timestamps" differ in length',
  );
  if (ended) span.endTime = timestamps.at(-1);
  const timeDeltas = timestamps
    .slice(0, samples.length)
    .map((at, i) => at - (i > 0 ? timestamps[i - 1] : span.startTime));
  return { nodes, samples, timeDeltas, ...span };
}

/** Returns the tree's node for each of the profile's node ids. @param {any[]} nodes @param {StackTree} tree */
function internNodes(nodes, tree) {
  const byId = new Map();
  const parents = new Map();
  for (const node of nodes) {
    expect(node?.callFrame, 'a node has no "callFrame"');
    expect(Array.isArray(node.children ?? []), '"children" is not a list');
    byId.set(node.id, node);
    if (node.parent !== undefined) parents.set(node.id, node.parent);
    for (const child of node.children ?? []) parents.set(child, node.id);
  }

  /** @type {Map<unknown, { node: number, depth: number }>} */
  const interned = new Map([[undefined, { node: 0, depth: 0 }]]);
  /** @param {unknown} id */
  return (id) => {
    const missing = [];
    let above = interned.get(id);
    for (let at = id; !above; above = interned.get(at)) {
      expect(byId.has(at), `there is no node ${at}`);
      expect(missing.push(at) <= nodes.length, 'its nodes form a cycle');
      at = parents.get(at);
    }
    for (const at of missing.reverse()) {
      const frame = frameOf(byId.get(at).callFrame);
      if (frame !== '(root)' || parents.has(at)) {
        above = { node: tree.child(above.node, frame), depth: above.depth + 1 };
        expect(above.depth <= MAX_DEPTH, TOO_DEEP);
      }
      interned.set(at, above);
    }
    return above.node || tree.child(0, '(program)');
  };
}

/** With no samples, the time is shared out by hit counts. @param {any} profile @param {StackTree} tree */
function fromHitCounts({ nodes, startTime, endTime }, tree) {
  const nodeOf = internNodes(nodes, tree);
  /** @type {{ id: unknown, hitCount: number }[]} */
  const hit = nodes.filter(
    (/** @type {any} */ node) => Number.isFinite(node.hitCount) && node.hitCount > 0,
  );
  const msPerHit = (endTime - startTime) / 1000 / hit.reduce((sum, node) => sum + node.hitCount, 0);
  expect(Number.isFinite(msPerHit) && msPerHit > 0, 'it has no "samples" list');
  const weights = hit.map(({ hitCount }) => hitCount * msPerHit);
  return { nodes: hit.map(({ id }) => nodeOf(id)), weights, timeline: [] };
}

/** Each sample lasts until the next one, in microseconds. @param {any} profile @param {StackTree} tree */
function toStacks(profile, tree) {
  const { samples, timeDeltas, startTime, endTime } = profile;
  expect(Array.isArray(profile.nodes), 'it has no "nodes" list');
  if (samples === undefined) return fromHitCounts(profile, tree);
  expect(Array.isArray(samples), 'it has no "samples" list');
  expect(Array.isArray(timeDeltas), 'it has no "timeDeltas" list');
  expect(samples.length === timeDeltas.length, '"samples" and "timeDeltas" differ in length');
  expect(timeDeltas.every(Number.isFinite), 'the times of its samples are not all numbers');

  const nodeOf = internNodes(profile.nodes, tree);
  const times = new Float64Array(timeDeltas);
  for (let i = 1; i < times.length; i++) times[i] += times[i - 1];
  const order = new Uint32Array(times.length).map((_, i) => i);
  if (timeDeltas.some((delta) => delta < 0)) order.sort((a, b) => times[a] - times[b] || a - b);
  const end = Number.isFinite(endTime - startTime) ? endTime - startTime : 0;

  /** @type {Map<number, number>} */
  const indexes = new Map();
  /** @type {number[]} */
  const micros = [];
  /** @type {number[]} */
  const timeline = [];
  order.forEach((sample, i) => {
    const node = nodeOf(samples[sample]);
    const length = (times[order[i + 1]] ?? end) - times[sample];
    if (length <= 0) return;
    const index = indexes.get(node) ?? micros.push(0) - 1;
    indexes.set(node, index);
    micros[index] += length;
    timeline.push(index, length / 1000);
  });
  return { nodes: [...indexes.keys()], weights: micros.map((length) => length / 1000), timeline };
}

/** How often a word or a byte comes. @param {Buffer} bytes @param {string | number} word */
function count(bytes, word) {
  let found = 0;
  for (let at = bytes.indexOf(word); at >= 0; at = bytes.indexOf(word, at + 1)) found++;
  return found;
}

/** Checks the limits before anything large is built. @param {AsyncIterable<Buffer>} chunks */
async function parseWithinLimits(chunks) {
  // Pages that are never written take no memory.
  const bytes = Buffer.allocUnsafe(MAX_MIB * 1024 * 1024);
  let size = 0;
  for await (const chunk of chunks) {
    expect(size + chunk.length <= bytes.length, `it is larger than the limit of ${MAX_MIB} MiB`);
    size += chunk.copy(bytes, size);
  }
  const json = bytes.subarray(0, size);
  const from = json.indexOf('"samples":');
  const samples = from < 0 ? 0 : count(json.subarray(from, json.indexOf(']', from)), COMMA) + 1;
  expect(samples <= MAX_SAMPLES, `it has more than the limit of ${MAX_SAMPLES} samples`);
  // A node is a few objects: itself, its frame and its lines.
  const nodes = Math.max(count(json, '"functionName"'), count(json, OPENING_BRACE) / 8);
  expect(nodes <= MAX_NODES, `it has more than the limit of ${MAX_NODES} nodes`);
  return JSON.parse(json.toString().trimStart());
}

/** @param {string} file @param {AsyncIterable<Buffer>} chunks @param {StackTree} tree */
async function readCpuprofile(file, chunks, tree) {
  try {
    const profile = await parseWithinLimits(chunks);
    return toStacks(profile.head && !profile.nodes ? fromOlderLayout(profile) : profile, tree);
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof URIError)) throw error;
    throw new InputError(`${file} is not a readable .cpuprofile: ${error.message}`);
  }
}

module.exports = { isCpuprofile, readCpuprofile };
