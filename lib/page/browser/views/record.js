/** @import { Folded, Header } from '../../../index' */
/** @import { Incident, Report } from '../types' */
const { describeFrame, parseFrame } = require('../../../format/frames');
const { counted } = require('../../../analysis/wording');
const { describeHeap } = require('../../../analysis/verdict/endings');
const { describePools, describeSite, describeStuck } = require('../../../analysis/verdict/places');
const { h } = require('../dom');
const { formatNumber, formatWeight } = require('../format');
const { ROOT } = require('../model/prefix-tree');

/**
 * @typedef {[text: string, figure: string, remark?: string]} Line
 */

/** @type {Record<Folded['relation'], string>} */
const RELATIONS = {
  turn: 'held up by the same turn',
  wait: 'waited at the same place',
  alike: 'alike',
  inside: 'tracked inside it',
  limit: 'rate-limited, and unrelated',
};

const WAITING_CAUSES = ['wait', 'upstream', 'client', 'idle'];

/**
 * The short facts that change how a record should be read.
 * @param {Incident} incident
 */
function badges({ header, parts, ms, cause, hang }) {
  const { trigger, http, clipped, blocked, suppressed, folded, memory } = header;
  const texts = [
    trigger,
    hang && 'hang',
    http?.grpcStatus === undefined
      ? http?.status && `status ${http.status}`
      : `gRPC status ${http.grpcStatus}`,
    header.awaits?.some(({ timedOut }) => timedOut) && 'timed out',
    http?.aborted && 'aborted',
    http?.open && 'still open',
    http?.bytes && http.bytes >= 2 ** 20 && `response ${formatWeight(http.bytes, 'bytes')}`,
    http?.lagMs && `loop lag ${formatWeight(http.lagMs)}`,
    header.startup && 'during start-up',
    clipped && 'clipped to the history',
    blocked && 'blocked in a native call',
    parts.length > 1 && `logged in ${parts.length} parts`,
    header.ms > 0 && header.ms < 0.99 * ms && `stacks for ${formatWeight(header.ms)} of it`,
    header.coarse && 'some waits have no stack',
    !folded && suppressed && `${formatNumber(suppressed)} suppressed`,
    memory && (cause === 'memory' || cause === 'gc') && `heap ${describeHeap(memory)}`,
  ];
  return texts.flatMap((text) => (text ? [h('span', { className: 'badge' }, text)] : []));
}

/** @type {(entry: { label: string, ms: number, waiting?: string }) => Line} */
const request = ({ label, ms, waiting }) => [label, formatWeight(ms), waiting && `for ${waiting}`];

/** @type {(entry: import('../../../index').Await) => Line} */
function awaited({ what = 'something unknown', site, near, count, ms, pending, timedOut }) {
  const place = [
    site && `${near ? 'near' : 'in'} ${describeSite(site)}`,
    timedOut ? 'timed out' : pending && 'still pending',
  ]
    .filter(Boolean)
    .join(', ');
  return [count > 1 ? `${formatNumber(count)}× ${what}` : what, formatWeight(ms), place];
}

/** @type {(stack: { frames: string[], bytes: number }) => Line} */
function allocated({ frames, bytes }) {
  const parsed = frames.map((text) => parseFrame(text)).reverse();
  const own = parsed.filter(({ kind }) => kind === 'own');
  const [inner = '', outer] = (own.length > 0 ? own : parsed).map(describeFrame);
  return [inner, formatWeight(bytes, 'bytes'), outer && `from ${outer}`];
}

/**
 * The other work that held the loop while a record's request was ready to run.
 * @param {Report} report
 * @param {Incident} incident
 */
function heldUpBy({ parents, nodeFrames, frames }, { nodes, weights }) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const [i, leaf] of nodes.entries()) {
    let node = leaf;
    while (parents[parents[node]] !== ROOT) node = parents[node];
    const { role, text } = frames[nodeFrames[node]];
    const label = text.startsWith('[other ') ? text.slice(7, -1) : 'Work outside any request';
    if (role === 'blocked') sums.set(label, (sums.get(label) ?? 0) + weights[i]);
  }
  return Array.from(sums, ([label, ms]) => ({ label, ms })).sort((a, b) => b.ms - a.ms);
}

/** @param {Header} header */
function heldTheLoop({ trigger, blame }) {
  const ran = blame && (blame.own > 0 || trigger === 'slow');
  const own = ran ? [{ label: 'Its own work', ms: blame.own }] : [];
  return [...own, ...(blame?.others ?? [])].sort((a, b) => b.ms - a.ms);
}

/**
 * A list for each thing that the record knows about whose fault it was.
 * @param {Report} report
 * @param {Incident} incident
 */
function evidence(report, incident) {
  const { header, cause } = incident;
  // `awaits` has the outbound calls too, and what V8 did meanwhile explains no wait.
  const waits = (!header.awaits?.length && header.waits) || [];
  const deopts = (!WAITING_CAUSES.includes(cause) && header.deopts) || [];
  const { awaits, inFlight = [], also = [], folded, stuck = [], holders, allocations } = header;
  const attributed = waits.some((wait) => wait.own !== undefined);
  return h(
    'div',
    { className: 'evidence' },
    list('Where it waited', (awaits ?? []).map(awaited)),
    // Whoever used the thread while this request was waiting anyway is a bystander.
    awaits
      ? list('Held up by', heldUpBy(report, incident).map(request))
      : list('Who held the loop', heldTheLoop(header).map(request)),
    list(
      attributed ? 'Outbound calls' : 'Outbound calls of the whole thread',
      waits.map(({ target, at, ms, own }) => [
        target,
        formatWeight(ms),
        `from ${formatWeight(at)}${own === false ? ', not its own' : ''}`,
      ]),
    ),
    list(
      'Open requests',
      stuck.map((group) => [
        `${formatNumber(group.count)}× ${group.label}`,
        formatWeight(group.oldestMs),
        describeStuck(group),
      ]),
    ),
    list(
      'Who has the connections',
      describePools(holders).map((sentence) => [sentence, '']),
    ),
    list('Allocated, and still alive', (allocations?.stacks ?? []).map(allocated)),
    list('Requests in flight', inFlight.map(request)),
    folded
      ? list(
          'Other slow requests counted here',
          folded.map(({ label, requests, ms, relation }) => [
            label,
            formatWeight(ms),
            `${counted(requests, 'request')}, ${RELATIONS[relation] ?? relation}`,
          ]),
        )
      : list(
          'Also in this incident',
          also.map(({ trigger, label, ms, traceId, requestId }) => [
            label ?? trigger,
            formatWeight(ms),
            [label && trigger, traceId, requestId].filter(Boolean).join(' '),
          ]),
        ),
    list(
      'Deoptimized',
      deopts.map(({ frame, reason, count }) => [frame, `${formatNumber(count)}×`, reason]),
    ),
  );
}

/**
 * @param {string} title
 * @param {Line[]} lines
 */
function list(title, lines) {
  const items = lines.map(([text, figure, remark = '']) =>
    h(
      'li',
      {},
      h('span', {}, `${text} `, h('span', { className: 'muted' }, remark)),
      h('span', { className: 'number' }, figure),
    ),
  );
  return (
    lines.length > 0 &&
    h('section', { ariaLabel: title }, h('h3', {}, title), h('ul', {}, ...items))
  );
}

/**
 * The whole header, keys that this version does not know included.
 * @param {Header} header
 */
function headerDetails(header) {
  const { id, host, pid, thread, http, tags = {} } = header;
  const glance = [
    id,
    `${host} pid ${pid}${thread ? ` thread ${thread}` : ''}`,
    http?.traceId && `trace ${http.traceId}`,
    http?.requestId && `request ${http.requestId}`,
    ...Object.entries(tags).map(([key, value]) => `${key}=${value}`),
  ];
  const pairs = Object.entries(header)
    .flatMap(([key, value]) =>
      value?.constructor === Object || key === 'tags'
        ? Object.entries(value).map(([inner, each]) => [`${key}.${inner}`, each])
        : [[key, value]],
    )
    .flatMap(([key, value]) => [
      h('dt', {}, key),
      h('dd', {}, typeof value === 'string' ? value : JSON.stringify(value)),
    ]);
  return h(
    'details',
    {},
    h(
      'summary',
      {},
      'Header ',
      h('span', { className: 'muted' }, glance.filter(Boolean).join(' · ')),
    ),
    h('dl', { className: 'pairs' }, ...pairs),
  );
}

module.exports = { badges, evidence, headerDetails, heldUpBy };
