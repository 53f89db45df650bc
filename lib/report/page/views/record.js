/** @import { Header } from '../../../index' */
const { h } = require('../dom');
const { formatNumber, formatWeight } = require('../format');

/**
 * @typedef {[text: string, figure: string, remark?: string]} Line
 */

/**
 * The short facts that change how a record should be read.
 * @param {Header} header
 */
function badges({ trigger, http, clipped, blocked, suppressed }) {
  const texts = [
    trigger,
    http?.status && `status ${http.status}`,
    http?.aborted && 'aborted',
    http?.open && 'still open',
    http?.lagMs && `loop lag ${formatWeight(http.lagMs)}`,
    clipped && 'clipped to the history',
    blocked && 'blocked in a native call',
    suppressed && `${formatNumber(suppressed)} suppressed`,
  ];
  return texts.flatMap((text) => (text ? [h('span', { className: 'badge' }, text)] : []));
}

/**
 * A list for each thing that the header knows about whose fault it was.
 * @param {Header} header
 */
function evidence({ trigger, blame, waits = [], deopts = [], inFlight = [], also = [] }) {
  /** @type {(entry: { label: string, ms: number }) => Line} */
  const request = ({ label, ms }) => [label, formatWeight(ms)];
  const own =
    blame && (blame.own > 0 || trigger === 'slow')
      ? [{ label: 'Its own work', ms: blame.own }]
      : [];
  const busy = [...own, ...(blame?.others ?? [])].sort((a, b) => b.ms - a.ms);
  const attributed = waits.some((wait) => wait.own !== undefined);
  return h(
    'div',
    { className: 'evidence' },
    list('Who held the loop', busy.map(request)),
    list(
      attributed ? 'Outbound calls' : 'Outbound calls of the whole thread',
      waits.map(({ target, at, ms, own }) => [
        target,
        formatWeight(ms),
        `from ${formatWeight(at)}${own === false ? ', not its own' : ''}`,
      ]),
    ),
    list('Requests in flight', inFlight.map(request)),
    list(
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

module.exports = { badges, evidence, headerDetails };
