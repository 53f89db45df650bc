// One record as the few lines that `tail` prints.

const { frameParser } = require('../analysis/frames');
const { labelOf } = require('../analysis/label');
const { verdict } = require('../analysis/verdict');
const { paint } = require('./terminal');
const { formatTime } = require('./time');

/** @typedef {import('../index').Header} Header */
/** @typedef {import('../reader/model').RecordEntry} RecordEntry */

const BAR_WIDTH = 30;
const PATH_STEPS = 6;
const LISTED = 3;

/** Each part has its own character, so that the bar reads without colour too. */
const PARTS = /** @type {const} */ ([
  ['js', '█', 'yellow'],
  ['native', '▓', 'cyan'],
  ['compile', '▚', 'blue'],
  ['gc', '▒', 'magenta'],
  ['idle', '░', 'dim'],
  ['unsampled', '·', 'dim'],
]);

/** @param {Header} header */
function headline(header) {
  const { start, ms, trigger, http, turnMs, clipped, id } = header;
  const notes = [
    http?.status,
    http?.aborted && 'aborted',
    http?.open && 'still open',
    turnMs !== undefined && turnMs > ms && `${turnMs} ms into the turn`,
    clipped && 'clipped',
  ].filter(Boolean);
  const what = paint('bold', [`${ms} ms`, trigger, labelOf(header)].filter(Boolean).join('  '));
  return [
    formatTime(start),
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
 * The stack's own functions and its leaf. Each run of other frames becomes the names of its packages.
 * @param {RecordEntry['tree']} tree @param {number} leaf
 */
function hotPath(tree, leaf) {
  const frameOf = frameParser(tree);
  /** From the leaf up. @type {(string | Set<string>)[]} */
  const steps = [];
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

/** @param {string} title @param {{ label?: string, trigger?: string, ms: number }[]} events */
function listing(title, events = []) {
  const shown = events
    .slice(0, LISTED)
    .map(({ label, trigger, ms }) => `${label ?? trigger} (${ms} ms)`);
  if (events.length > LISTED) shown.push(`${events.length - LISTED} more`);
  return events.length > 0 ? paint('', `${title}: ${shown.join(', ')}`) : '';
}

/** @param {Header} header */
function context({ http, tags, suppressed, also = [] }) {
  const unlisted = (suppressed ?? 0) - also.length;
  const facts = [
    http?.traceId && `trace ${http.traceId}`,
    http?.requestId && `request ${http.requestId}`,
    http?.lagMs && `the loop had been busy ${http.lagMs} ms when it arrived`,
    ...Object.entries(tags ?? {}).map(([key, value]) => `${key}=${value}`),
    unlisted > 0 && `${unlisted} more suppressed`,
  ].filter(Boolean);
  return facts.length > 0 ? paint('dim', facts.join('  ')) : '';
}

/** @param {RecordEntry} record */
function card(record) {
  const { header, tree } = record;
  const { text, node } = verdict(record);
  const lines = [
    bar(header),
    paint('red', text),
    node && hotPath(tree, node),
    listing('also', header.also),
    listing('in flight', header.inFlight),
    context(header),
  ];
  return `${[headline(header), ...lines.filter(Boolean)].join('\n  ')}\n`;
}

module.exports = { card };
