// Chrome trace events, for Perfetto and chrome://tracing.
//
// Windows that overlap on one thread hold the same samples, so a thread's track shows each moment
// once. A record with `[waiting]` stacks tells one request's time instead, and goes on a track for
// requests that is free then. Every record also gets a span of its own, which carries its header.

const { frameParser } = require('../../format/frames');
const { labelOf } = require('../../analysis/label');
const { exactTimeline, HIDDEN } = require('../../analysis/timeline');
const { verdict } = require('../../analysis/verdict');
const { inTimeOrder, startOf } = require('./order');
const { isWaiting } = require('./waiting');

/** @typedef {import('../reader/model').Entry} Entry */
/** @typedef {{ pid: number, tid: number, drawnUntil: number }} Track */

/** Above the id of any thread. */
const FIRST_REQUEST_TID = 1_000_000;

/** @param {Entry} entry */
function tellsOneRequest(entry) {
  const { tree, nodes } = entry.unfiltered ?? entry;
  return entry.header !== null && nodes.some((node) => isWaiting(tree, node));
}

/** Finds an entry's track, and names it in `events` if it is new. */
function trackFinder() {
  /** @type {Map<string, number>} */
  const pids = new Map();
  const taken = new Set();
  /** @type {Map<string, Track[]>} */
  const tracks = new Map();
  let nextRequestTid = FIRST_REQUEST_TID;

  /** @param {Entry} entry @param {object[]} events */
  return (entry, events) => {
    const { header, file } = entry;
    const name = header ? `${header.host} pid ${header.pid}` : file;
    let pid = pids.get(name);
    if (pid === undefined) {
      // In containers, every host has the same pid.
      pid = Math.trunc(Number(header?.pid)) % 2 ** 31 || 1;
      while (taken.has(pid)) pid++;
      taken.add(pid);
      pids.set(name, pid);
      events.push({ ph: 'M', name: 'process_name', pid, tid: 0, args: { name } });
    }
    const thread = Number(header?.thread) || 0;
    const request = tellsOneRequest(entry);
    const key = `${pid} ${thread} ${request}`;
    const known = tracks.get(key) ?? [];
    tracks.set(key, known);
    let track = known.find(({ drawnUntil }) => !request || drawnUntil <= startOf(entry) * 1000);
    if (!track) {
      track = { pid, tid: request ? nextRequestTid++ : thread, drawnUntil: 0 };
      known.push(track);
      const owner = thread === 0 ? 'main' : `worker ${thread}`;
      const args = { name: request ? `${owner}, requests ${known.length}` : owner };
      events.push({ ph: 'M', name: 'thread_name', pid, tid: track.tid, args });
    }
    return track;
  };
}

/** @param {Entry} entry @param {Track} track @param {object[]} events */
function drawStacks(entry, track, events) {
  const { tree } = entry;
  const { pid, tid } = track;
  const frameOf = frameParser(tree);
  const timeline = exactTimeline(entry);
  const origin = startOf(entry) * 1000;
  /** @type {{ node: number, event: { ts: number, dur: number } }[]} */
  const open = [];
  let elapsedMs = 0;
  for (let at = 0; at < timeline.length; at += 2) {
    const ts = Math.max(origin + Math.round(elapsedMs * 1000), track.drawnUntil);
    elapsedMs += timeline[at + 1];
    const until = origin + Math.round(elapsedMs * 1000);
    if (until <= ts) continue;
    track.drawnUntil = until;

    const path = [];
    const leaf = timeline[at] === HIDDEN ? 0 : entry.nodes[timeline[at]];
    for (let node = leaf; node !== 0; node = tree.parent[node]) path.push(node);
    path.reverse();
    while (open.length > 0 && open[open.length - 1].node !== path[open.length - 1]) open.pop();
    for (const node of path.slice(open.length)) {
      const id = tree.frame[node];
      const event = { ph: 'X', name: tree.frames[id], cat: frameOf(id).kind, pid, tid, ts, dur: 0 };
      events.push(event);
      open.push({ node, event });
    }
    for (const { event } of open) event.dur = until - event.ts;
  }
}

/** @param {Entry[]} entries @returns {Generator<string>} */
function* toTrace(entries) {
  const trackOf = trackFinder();
  let separator = '{"displayTimeUnit":"ms","traceEvents":[\n';
  for (const entry of inTimeOrder(entries)) {
    /** @type {object[]} */
    const events = [];
    const track = trackOf(entry, events);
    const { header } = entry;
    if (header) {
      const name = labelOf(header) ?? header.trigger;
      const span = { name, cat: 'record', id: header.id, pid: track.pid, tid: track.tid };
      const ts = startOf(entry) * 1000;
      const args = { verdict: verdict({ ...entry, header }).text, ...header };
      events.push({ ph: 'b', ...span, ts, args }, { ph: 'e', ...span, ts: ts + header.ms * 1000 });
    }
    drawStacks(entry, track, events);
    for (const event of events) {
      yield separator + JSON.stringify(event);
      separator = ',\n';
    }
  }
  yield '\n]}\n';
}

module.exports = { toTrace };
