/** @import { Frame, Kind, Role } from './types' */

/**
 * @typedef {object} Paint
 * @property {string} name What the legend calls it.
 * @property {number} hue
 * @property {number} saturation
 * @property {number} lightness In the light theme.
 */

/** @type {Record<Kind, Paint>} */
const KINDS = {
  own: { name: 'Own code', hue: 30, saturation: 95, lightness: 70 },
  dependency: { name: 'Dependency', hue: 208, saturation: 75, lightness: 76 },
  node: { name: 'Node', hue: 135, saturation: 42, lightness: 73 },
  native: { name: 'Native', hue: 265, saturation: 65, lightness: 81 },
  gc: { name: 'GC', hue: 345, saturation: 80, lightness: 76 },
  idle: { name: 'Idle', hue: 185, saturation: 32, lightness: 84 },
  label: { name: 'Request', hue: 220, saturation: 16, lightness: 88 },
  unknown: { name: 'Unknown or merged', hue: 45, saturation: 10, lightness: 76 },
};

/**
 * Bracketed frames tell what a request was doing, in paler shades of the causes' colours.
 * @type {Record<Role, Paint>}
 */
const ROLES = {
  label: KINDS.label,
  running: { name: 'The request was running', hue: 30, saturation: 85, lightness: 86 },
  waiting: { name: 'The request was waiting', hue: 172, saturation: 40, lightness: 86 },
  blocked: { name: 'Other work held the loop', hue: 215, saturation: 85, lightness: 86 },
  awaited: { name: 'Waited for', hue: 165, saturation: 58, lightness: 58 },
};

/** @type {Record<import('../../index').Tier, Paint>} */
const TIERS = {
  interpreted: { name: 'Interpreted', hue: 5, saturation: 85, lightness: 74 },
  baseline: { name: 'Baseline', hue: 48, saturation: 90, lightness: 68 },
  optimized: { name: 'Optimized', hue: 135, saturation: 50, lightness: 68 },
};

/** A function in a waiting stack uses no CPU, so it must not look like one that is running. */
const AWAITING = { name: 'Waiting at an await', hue: 172, saturation: 50, lightness: 74 };

/**
 * @param {number} hue
 * @param {number} saturation
 * @param {number} lightness
 * @param {boolean} dark
 */
function tint(hue, saturation, lightness, dark) {
  return dark
    ? `hsl(${hue} ${saturation * 0.66}% ${88 - lightness * 0.72}%)`
    : `hsl(${hue} ${saturation}% ${lightness}%)`;
}

/**
 * @param {Paint} paint
 * @param {boolean} dark
 * @param {number} [shade] From -1 to 1.
 */
function colorOf({ hue, saturation, lightness }, dark, shade = 0) {
  return tint(hue + shade * 7, saturation, lightness + shade * 4, dark);
}

/**
 * @param {Frame} frame
 * @param {boolean} [waiting] It is in a waiting stack.
 */
function paintOf({ kind, role }, waiting) {
  if (role) return ROLES[role];
  return waiting && ['own', 'dependency', 'node', 'native'].includes(kind) ? AWAITING : KINDS[kind];
}

/**
 * The paint's colour, shaded by the frame's name so that it is the same in every report.
 * @param {Frame} frame
 * @param {boolean} dark
 * @param {boolean} [waiting]
 */
function frameColor(frame, dark, waiting) {
  const { kind, name } = frame;
  if (kind === 'label') return colorOf(paintOf(frame), dark);
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return colorOf(paintOf(frame, waiting), dark, hash / 2 ** 31);
}

/**
 * Red for what grew and blue for what shrank.
 * @param {number} change From -1 (only on the other side) to 1 (only on this one).
 * @param {boolean} dark
 */
function changeColor(change, dark) {
  const strength = Math.abs(change);
  return tint(change > 0 ? 5 : 212, 85 * Math.sqrt(strength), 89 - 19 * strength, dark);
}

/** @param {boolean} dark */
function matchColor(dark) {
  return dark ? '#a3239a' : '#f896f2';
}

/** @type {Record<string, { name: string, color: string }>} */
const CAUSES = {
  code: { name: 'Running code', color: '#ee8a2b' },
  neighbour: { name: 'Blocked by other work', color: '#5b9bf0' },
  upstream: { name: 'Outbound call', color: '#2fae87' },
  wait: { name: 'Waiting', color: '#1aa3b8' },
  client: { name: 'Slow client', color: '#8fbf4d' },
  idle: { name: 'Unnamed wait', color: '#9ccbcd' },
  overload: { name: 'Overload', color: '#6f7ce0' },
  gc: { name: 'Garbage collection', color: '#e2527a' },
  memory: { name: 'Memory', color: '#cf62c9' },
  compile: { name: 'Compiling', color: '#b5a41e' },
  blocked: { name: 'Native call', color: '#9570de' },
  unsampled: { name: 'Unsampled', color: '#98958c' },
  crash: { name: 'Crash', color: '#e0463a' },
  limit: { name: 'Rate-limited', color: '#b08f73' },
  empty: { name: 'Empty', color: '#b9bec7' },
};

/** @param {string} cause */
function causeOf(cause) {
  return CAUSES[cause] ?? { ...CAUSES.empty, name: cause };
}

/** The parts of a header's `spent`. */
const SPENT = {
  js: { ...CAUSES.code, name: 'JavaScript' },
  native: { ...CAUSES.blocked, name: 'Native' },
  gc: CAUSES.gc,
  compile: CAUSES.compile,
  idle: { color: '#7cc3c6', name: 'Idle' },
  unsampled: CAUSES.unsampled,
};

module.exports = {
  KINDS,
  ROLES,
  AWAITING,
  TIERS,
  CAUSES,
  SPENT,
  causeOf,
  colorOf,
  paintOf,
  frameColor,
  changeColor,
  matchColor,
};
