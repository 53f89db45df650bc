/** @import { Report, State } from '../types' */

/**
 * @param {Report} report
 * @returns {State}
 */
function defaultState(report) {
  return {
    record: '',
    label: '',
    range: [],
    filter: '',
    grouped: false,
    listSort: '-ms',
    view: 'flame',
    zoom: [],
    span: [],
    reverse: report.reverse,
    flip: false,
    search: '',
    regex: false,
    hide: [],
    mine: false,
    idle: true,
    split: true,
    diff: report.baseline ? 'baseline' : '',
    fn: '',
    sort: '',
    theme: '',
  };
}

/** A change to any of these gives another tree, in which the old zoom means nothing. */
const RESHAPING = /** @type {const} */ ([
  'record',
  'label',
  'range',
  'filter',
  'view',
  'reverse',
  'hide',
  'mine',
  'split',
  'diff',
]);

/**
 * @param {State} state
 * @param {Partial<State>} change
 * @returns {State}
 */
function changeState(state, change) {
  const reshaped = RESHAPING.some((key) => key in change && change[key] !== state[key]);
  const unzoomed = reshaped || change.zoom ? { zoom: [], span: [] } : {};
  return { ...state, ...unzoomed, ...change };
}

/**
 * Only what differs from the defaults is written.
 * @param {State} state
 * @param {State} defaults
 */
function toHash(state, defaults) {
  const params = new URLSearchParams();
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(defaults))) {
    const value = state[key];
    if (String(value) === String(defaults[key])) continue;
    if (key === 'hide') for (const text of state.hide) params.append(key, text);
    else if (Array.isArray(value)) params.set(key, value.join('_'));
    else params.set(key, String(value));
  }
  return `#${params}`;
}

/**
 * @param {string} hash
 * @param {State} defaults
 * @returns {State}
 */
function fromHash(hash, defaults) {
  const params = new URLSearchParams(hash.slice(1));
  const entries = Object.entries(defaults).map(([key, fallback]) => {
    const text = params.get(key);
    if (text === null) return [key, fallback];
    if (key === 'hide') return [key, params.getAll(key)];
    if (Array.isArray(fallback)) return [key, text.split('_').map(Number).filter(Number.isFinite)];
    return [key, typeof fallback === 'boolean' ? text === 'true' : text];
  });
  return Object.fromEntries(entries);
}

module.exports = { defaultState, changeState, toHash, fromHash };
