// One record as the few lines that `tail` prints.

const { frameParser } = require('../../format/frames');
const { isMoment, labelOf, timeOf } = require('../../analysis/label');
const { verdict } = require('../../analysis/verdict');
const { describeHeap } = require('../../analysis/verdict/endings');
const { describePools, describeStuck } = require('../../analysis/verdict/places');
const { counted, describeLost, formatDuration, megabytes } = require('../../analysis/wording');
const { waitAt } = require('../../analysis/waits');
const { paint } = require('./terminal');
const { formatTime } = require('./time');

/** @typedef {import('../../index').Header} Header */
/** @typedef {import('../reader/model').RecordEntry} RecordEntry */

const BAR_WIDTH = 30;
const PATH_STEPS = 6;
const LISTED = 3;
/** From this share of its limit, the heap is worth a line on any record. */
const FULL_HEAP = 0.8;

/** Each part has its own character, so that the bar reads without colour too. */
const PARTS = /** @type {const} */ ([
  ['js', '█', 'yellow'],
  ['native', '▓', 'cyan'],
  ['compile', '▚', 'blue'],
  ['gc', '▒', 'magenta'],
  ['idle', '░', 'dim'],
  ['unsampled', '·', 'dim'],
]);

/** @param {Header} header @param {boolean} showProcess */
function headline(header, showProcess) {
  const { ms, afterMs, trigger, http, turnMs, clipped, startup, host, pid, thread, id } = header;
  const notes = [
    http?.grpcStatus === undefined ? http?.status : `gRPC status ${http.grpcStatus}`,
    afterMs && `after ${afterMs} ms that were logged before`,
    http?.aborted && 'aborted',
    (http?.open || header.open) && 'still open',
    turnMs !== undefined && turnMs > ms && `${turnMs} ms into the turn`,
    clipped && 'clipped',
    startup && 'start-up',
    showProcess && `${host} pid ${pid}${thread ? ` thread ${thread}` : ''}`,
  ].filter(Boolean);
  const what = paint(
    'bold',
    [!isMoment(header) && `${ms} ms`, trigger, labelOf(header)].filter(Boolean).join('  '),
  );
  return [
    formatTime(timeOf(header)),
    what,
    ...notes.map((note) => paint('', String(note))),
    paint('dim', id),
  ].join('  ');
}

/** @param {Header} header */
function bar({ spent }) {
  const parts = PARTS.filter(([name]) => spent?.[name] > 0);
  const whole = parts.reduce((total, [name]) => total + spent[name], 0);
  let sum = 0;
  let drawn = 0;
  const cells = parts.map(([name, mark, style]) => {
    sum += spent[name];
    const width = Math.round((BAR_WIDTH * sum) / whole) - drawn;
    drawn += width;
    return paint(style, mark.repeat(width || 0));
  });
  const legend = parts.map(
    ([name, mark, style]) => `${paint(style, mark)} ${name} ${Number(spent[name])}`,
  );
  return parts.length > 0 ? `${cells.join('')}  ${legend.join('  ')}` : '';
}

/**
 * The stack's own functions and its leaf, or what it waited for. Each run of other frames becomes the names of its packages.
 * @param {RecordEntry['tree']} tree @param {number} leaf
 */
function hotPath(tree, leaf) {
  const frameOf = frameParser(tree);
  /** From the leaf up. @type {(string | Set<string>)[]} */
  const steps = [];
  const awaited = waitAt(tree, leaf)?.what;
  if (awaited) leaf = tree.parent[leaf];
  for (let node = leaf; node !== 0; node = tree.parent[node]) {
    const frame = frameOf(tree.frame[node]);
    const text = tree.frames[tree.frame[node]];
    const last = steps.at(-1);
    if (frame.kind === 'own' || node === leaf) {
      if (last !== text) steps.push(text);
    } else if (frame.kind === 'dependency' || frame.kind === 'node') {
      if (last instanceof Set) last.add(frame.package || 'node');
      else steps.push(new Set([frame.package || 'node']));
    }
  }
  const words = steps
    .slice(0, PATH_STEPS)
    .map((step) =>
      step instanceof Set
        ? paint('dim', `[${[...step].slice(0, LISTED).reverse().join(', ')}]`)
        : paint('', step),
    );
  if (steps.length > PATH_STEPS) words.push('…');
  return words.reverse().join(' > ');
}

/** The heaviest waiting stack that says anything, or 0. @param {RecordEntry} record */
function longestWait({ tree, nodes, weights }) {
  let best = { node: 0, ms: 0 };
  for (const [i, node] of nodes.entries()) {
    const wait = weights[i] > best.ms && waitAt(tree, node);
    if (wait && (wait.what || wait.site)) best = { node, ms: weights[i] };
  }
  return best.node;
}

/** @param {string} title @param {string[]} items */
function listing(title, items) {
  const shown = items.slice(0, LISTED);
  if (items.length > LISTED) shown.push(`${items.length - LISTED} more`);
  return items.length > 0 ? paint('', `${title}: ${shown.join(', ')}`) : '';
}

/** The first few on a line each, as they are long. @param {string} title @param {string[]} items */
function column(title, items, most = LISTED) {
  const lines = items.slice(0, most);
  if (items.length > most) lines.push(`and ${items.length - most} more`);
  const indent = ' '.repeat(title.length + 2);
  return lines.map((line, i) => paint('', `${i === 0 ? `${title}: ` : indent}${line}`));
}

/** @param {Header} header */
function awaited({ awaits = [], coarse }) {
  const lines = awaits.map(
    ({ what = 'something unknown', site, near, count, ms, pending, timedOut }) => {
      const state = timedOut ? ' (timed out)' : pending ? ' (still pending)' : '';
      const where = site ? ` ${near ? 'at or just before' : 'at'} ${site}` : '';
      return `${ms} ms for ${what}${count > 1 ? `, ${count} times` : ''}${where}${state}`;
    },
  );
  const caveat = coarse ? paint('dim', 'some waits have no stack, to stay within the budget') : '';
  return [...column('awaited', lines), caveat];
}

/** The open requests by where they wait. @param {Header} header @param {number} most */
function stuckRequests({ stuck = [], holders }, most) {
  const total = stuck.reduce((sum, { count }) => sum + count, 0);
  const shown = stuck.slice(0, most);
  const labelWidth = Math.max(...shown.map(({ label }) => label.length));
  const rows = shown.map((group) => {
    const count = String(group.count).padStart(String(total).length);
    return `  ${count}  ${group.label.padEnd(labelWidth)}   oldest ${formatDuration(group.oldestMs)}   ${describeStuck(group)}`;
  });
  if (stuck.length > most) rows.push(`  and ${stuck.length - most} more groups`);
  return [
    counted(total, 'open request'),
    ...rows,
    ...describePools(holders).map((text) => `  ${text}`),
  ].map((line) => paint('', line));
}

/** A record that was asked for is there to show them all. @param {Header} header */
function openRequests(header) {
  const { inFlight = [], stuck, trigger } = header;
  const all = trigger === 'manual' || trigger === 'signal';
  // For a blocked loop, those that ended meanwhile matter as much.
  if (stuck && trigger !== 'stall' && trigger !== 'hang')
    return stuckRequests(header, all ? Infinity : LISTED);
  const lines = inFlight.map(
    ({ label, ms, waiting }) => `${label} (${ms} ms${waiting ? `, waiting for ${waiting}` : ''})`,
  );
  return column('in flight', lines, all ? lines.length : LISTED);
}

/** @type {Record<string, string>} */
const FOLDED_TITLES = {
  turn: 'held up too',
  wait: 'waited there too',
  alike: 'alike',
  inside: 'tracked inside it',
  limit: 'rate-limited, and only counted here',
};

/** The other triggers that the record stands for. @param {Header} header */
function others(header) {
  const { folded, also = [], suppressed = 0 } = header;
  if (!folded) {
    const events = also.map(({ label, trigger, ms }) => `${label ?? trigger} (${ms} ms)`);
    const unlisted = suppressed - also.length;
    return [listing('also', events), unlisted > 0 && paint('dim', `${unlisted} more suppressed`)];
  }
  return Object.entries(FOLDED_TITLES).map(([relation, title]) => {
    /** A label has an entry for each of its causes. @type {Map<string, { requests: number, ms: number }>} */
    const byLabel = new Map();
    for (const { label, requests, ms } of folded.filter((one) => one.relation === relation)) {
      const sums = byLabel.get(label) ?? { requests: 0, ms: 0 };
      byLabel.set(label, { requests: sums.requests + requests, ms: sums.ms + ms });
    }
    const items = Array.from(byLabel, ([label, { requests, ms }]) =>
      requests > 1
        ? `${requests} × ${label} (${Math.round(ms / requests)} ms on average)`
        : `${label} (${ms} ms)`,
    );
    return listing(title, items);
  });
}

/** @param {Header} header */
function thrown({ error }) {
  if (!error) return '';
  const { name, code, frame } = error;
  return paint('', `error: ${name}${code ? ` ${code}` : ''}${frame ? ` at ${frame}` : ''}`);
}

/** @param {Header} header @param {string} cause */
function heap({ memory, trigger }, cause) {
  if (!memory) return '';
  const { oldLimit, heapUsed, heapLimit, rss, external = 0 } = memory;
  const relevant = trigger === 'memory' || cause === 'memory' || cause === 'gc';
  if (!relevant && !oldLimit && heapUsed < heapLimit * FULL_HEAP) return '';
  const buffers = megabytes(external) > 0 ? `, ${megabytes(external)} MB of Buffers` : '';
  return paint('', `memory: heap ${describeHeap(memory)}${buffers}, ${megabytes(rss)} MB resident`);
}

/** @param {Header} header */
function context({ http, tags }) {
  const facts = [
    http?.traceId && `trace ${http.traceId}`,
    http?.requestId && `request ${http.requestId}`,
    http?.lagMs && `the loop had been busy ${http.lagMs} ms when it arrived`,
    ...Object.entries(tags ?? {}).map(([key, value]) => `${key}=${value}`),
  ].filter(Boolean);
  return facts.length > 0 ? paint('dim', facts.join('  ')) : '';
}

/**
 * @param {RecordEntry} record
 * @param {{ showProcess?: boolean, notices?: string[] }} [options] Notices go before all else.
 */
function card(record, { showProcess = false, notices = [] } = {}) {
  const { header, tree } = record;
  const { cause, text, node = longestWait(record) } = verdict(record);
  const lines = [
    ...notices.map((notice) => paint('yellow', notice)),
    header.lost && paint('yellow', `before this, ${describeLost(header.lost)}`),
    bar(header),
    paint('red', text),
    node && hotPath(tree, node),
    ...awaited(header),
    thrown(header),
    heap(header, cause),
    ...others(header),
    ...openRequests(header),
    context(header),
  ];
  return `${[headline(header, showProcess), ...lines.filter(Boolean)].join('\n  ')}\n`;
}

module.exports = { card };
