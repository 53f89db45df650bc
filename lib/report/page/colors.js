/** @import { Cause, Frame, Kind } from './types' */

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
 * @param {Kind} kind
 * @param {boolean} dark
 * @param {number} [shade] From -1 to 1.
 */
function kindColor(kind, dark, shade = 0) {
  const { hue, saturation, lightness } = KINDS[kind];
  return tint(hue + shade * 7, saturation, lightness + shade * 4, dark);
}

/**
 * The kind's colour, shaded by the frame's name so that it is the same in every report.
 * @param {Frame} frame
 * @param {boolean} dark
 */
function frameColor({ kind, name }, dark) {
  if (kind === 'label') return kindColor(kind, dark);
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return kindColor(kind, dark, hash / 2 ** 31);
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

/** @type {Record<Cause, { name: string, color: string }>} */
const CAUSES = {
  code: { name: 'Running code', color: '#ee8a2b' },
  neighbour: { name: 'Blocked by other work', color: '#5b9bf0' },
  upstream: { name: 'Outbound call', color: '#2fae87' },
  idle: { name: 'Waiting', color: '#7cc3c6' },
  gc: { name: 'Garbage collection', color: '#e2527a' },
  compile: { name: 'Compiling', color: '#b5a41e' },
  blocked: { name: 'Native call', color: '#9570de' },
  unsampled: { name: 'Unsampled', color: '#98958c' },
  empty: { name: 'Empty', color: '#b9bec7' },
};

/** The parts of a header's `spent`. */
const SPENT = {
  js: { ...CAUSES.code, name: 'JavaScript' },
  native: { ...CAUSES.blocked, name: 'Native' },
  gc: CAUSES.gc,
  compile: CAUSES.compile,
  idle: { ...CAUSES.idle, name: 'Idle' },
  unsampled: CAUSES.unsampled,
};

module.exports = { KINDS, CAUSES, SPENT, kindColor, frameColor, changeColor, matchColor };
