/** @import { Report, State } from '../types' */

/**
 * @param {Report} report
 * @returns {State}
 */
function defaultState(report) {
  return {
    record: '',
    problem: '',
    label: '',
    range: [],
    filter: '',
    zone: '',
    grouped: false,
    listSort: '-ms',
    view: report.records.length > 1 && !report.baseline && !report.reverse ? 'problems' : 'flame',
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
    tiers: false,
    diff: report.baseline ? 'baseline' : '',
    fn: '',
    sort: '',
    theme: '',
  };
}

/** A change to any of these gives other stacks, in which the old zoom means nothing. */
const SELECTING = /** @type {const} */ (['record', 'problem', 'label', 'range', 'filter']);

/**
 * @param {State} state
 * @param {Partial<State>} change
 * @returns {State}
 */
function changeState(state, change) {
  /** @param {keyof State} key */
  const changes = (key) => key in change && String(change[key]) !== String(state[key]);
  return {
    ...state,
    ...(SELECTING.some(changes) && { zoom: [], span: [] }),
    ...(changes('reverse') && { zoom: [] }),
    ...change,
  };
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
