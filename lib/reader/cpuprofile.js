// Reads the .cpuprofile that V8, Chrome DevTools and `node --cpu-prof` write.

const { MAX_STRING_LENGTH } = require('node:buffer').constants;
const { formatFrame } = require('../analysis/frames');
const { InputError } = require('./errors');
const { MAX_DEPTH, TOO_DEEP } = require('./tree');

/** @typedef {import('./tree').StackTree} StackTree */

/** @param {string} file @param {Buffer} head Its first bytes. */
function isCpuprofile(file, head) {
  const text = head.toString('utf8', 0, 65536).trimStart();
  if (!text.startsWith('{') || text.includes('{"windowprof":')) return false;
  return /\.cpuprofile(\.gz)?$/.test(file) || /"(callFrame|timeDeltas)"\s*:/.test(text);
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

/** Each sample lasts until the next one, in microseconds. @param {any} profile @param {StackTree} tree */
function toStacks(profile, tree) {
  const { samples, timeDeltas, startTime, endTime } = profile;
  for (const key of ['nodes', 'samples', 'timeDeltas']) {
    expect(Array.isArray(profile[key]), `it has no "${key}" list`);
  }
  expect(samples.length === timeDeltas.length, '"samples" and "timeDeltas" differ in length');
  expect(timeDeltas.every(Number.isFinite), '"timeDeltas" holds something other than numbers');

  const nodeOf = internNodes(profile.nodes, tree);
  let clock = 0;
  /** @type {{ node: number, at: number }[]} */
  const ticks = samples.map((/** @type {unknown} */ id, /** @type {number} */ i) => {
    clock += timeDeltas[i];
    return { node: nodeOf(id), at: clock };
  });
  ticks.sort((a, b) => a.at - b.at);
  const end = Number.isFinite(endTime - startTime) ? endTime - startTime : 0;

  /** @type {Map<number, number>} */
  const indexes = new Map();
  /** @type {number[]} */
  const micros = [];
  /** @type {number[]} */
  const timeline = [];
  ticks.forEach(({ node, at }, i) => {
    const length = (ticks[i + 1]?.at ?? end) - at;
    if (length <= 0) return;
    const index = indexes.get(node) ?? micros.push(0) - 1;
    indexes.set(node, index);
    micros[index] += length;
    timeline.push(index, length / 1000);
  });
  return { nodes: [...indexes.keys()], weights: micros.map((length) => length / 1000), timeline };
}

/** @param {string} file @param {AsyncIterable<Buffer>} chunks @param {StackTree} tree */
async function readCpuprofile(file, chunks, tree) {
  const parts = [];
  let size = 0;
  try {
    for await (const chunk of chunks) {
      size += chunk.length;
      expect(size <= MAX_STRING_LENGTH, 'it is larger than the limit of 512 MiB');
      parts.push(Buffer.from(chunk));
    }
    return toStacks(JSON.parse(new TextDecoder().decode(Buffer.concat(parts))), tree);
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof URIError)) throw error;
    throw new InputError(`${file} is not a readable .cpuprofile: ${error.message}`);
  }
}

module.exports = { isCpuprofile, readCpuprofile };
