// Chrome trace events, for Perfetto and chrome://tracing.
//
// Windows that overlap on one thread hold the same samples, so a thread's track shows each moment
// once. Every record also gets a span of its own, which carries its header.

const { frameParser } = require('../analysis/frames');
const { labelOf } = require('../analysis/label');
const { exactTimeline, HIDDEN } = require('../analysis/timeline');
const { verdict } = require('../analysis/verdict');
const { inTimeOrder, startOf } = require('./order');

/** @typedef {import('../reader/model').Entry} Entry */
/** @typedef {{ pid: number, tid: number, drawnUntil: number }} Track */

/** Finds an entry's track, and names it in `events` if it is new. */
function trackFinder() {
  /** @type {Map<string, number>} */
  const pids = new Map();
  const taken = new Set();
  /** @type {Map<string, Track>} */
  const tracks = new Map();

  /** @param {Entry} entry @param {object[]} events */
  return ({ header, file }, events) => {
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
    const tid = Number(header?.thread) || 0;
    let track = tracks.get(`${pid} ${tid}`);
    if (!track) {
      track = { pid, tid, drawnUntil: 0 };
      tracks.set(`${pid} ${tid}`, track);
      const args = { name: tid === 0 ? 'main' : `worker ${tid}` };
      events.push({ ph: 'M', name: 'thread_name', pid, tid, args });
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
