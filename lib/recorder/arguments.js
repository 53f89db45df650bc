// Checks what callers pass, and cuts labels and tags to size.

const { now } = require('./clock');
const { fail, typeError } = require('../errors');

/** @import { Tags } from '../index' */
/** @typedef {{ since: number, until: number, label?: string, tags?: Tags }} CheckedWindow */
/** @typedef {{ label?: string, tags?: Tags, slowMs?: number | false }} CheckedAnnotation */

const MAX_TEXT = 200;
const MAX_TAGS = 32;
const WINDOW_KEYS = ['lastMs', 'since', 'until', 'label', 'tags'];
const TRACK_KEYS = ['slowMs', 'tags'];
const ANNOTATION_KEYS = ['label', 'slowMs', 'tags'];

/** @param {string} text @param {number} [length] */
function cut(text, length = MAX_TEXT) {
  if (text.length <= length) return text.toWellFormed();
  return Array.from(text.slice(0, length * 2))
    .slice(0, length)
    .join('')
    .toWellFormed();
}

/**
 * @param {string} name @param {unknown} value @param {string[]} [keys] The only ones allowed.
 * @returns {Record<string, unknown>}
 */
function checkObject(name, value, keys) {
  if (value === undefined) return {};
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw typeError(name, 'an object', value);
  }
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (keys && unknown !== undefined) {
    const message = `unknown key ${JSON.stringify(unknown)} in ${name}. Known: ${keys.join(', ')}`;
    throw fail('WINDOWPROF_BAD_ARGUMENT', message, TypeError);
  }
  return /** @type {Record<string, unknown>} */ (value);
}

/**
 * @param {string} name @param {unknown} value
 * @param {{ min?: number, max?: number, whole?: boolean, orFalse?: boolean }} range
 */
function checkNumber(name, value, { min = -Infinity, max = Infinity, whole, orFalse }) {
  const isNumber = typeof value === 'number';
  if (isNumber && Number.isFinite(value) && value >= min && value <= max) {
    if (!whole || Number.isInteger(value)) return value;
  }
  const bounds =
    max < Infinity ? ` from ${min} to ${max}` : min > -Infinity ? ` of ${min} or more` : '';
  const expected = `a ${whole ? 'whole ' : ''}number${bounds}${orFalse ? ', or false' : ''}`;
  throw typeError(name, expected, value, isNumber ? RangeError : TypeError);
}

/** @param {unknown} label */
function checkLabel(label) {
  if (label === undefined || label === null || label === '') return undefined;
  if (typeof label !== 'string') throw typeError('label', 'a string', label);
  return cut(label);
}

/** Tags that are `undefined` are left out. @param {unknown} tags @returns {Tags | undefined} */
function checkTags(tags) {
  if (tags === undefined) return undefined;
  /** @type {[string, Tags[string]][]} */
  const entries = [];
  for (const [key, value] of Object.entries(checkObject('tags', tags))) {
    if (value === undefined) continue;
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') {
      throw typeError(`tags[${JSON.stringify(cut(key))}]`, 'a string, number or boolean', value);
    }
    // JSON has no NaN or Infinity.
    const plain = typeof value === 'boolean' || Number.isFinite(value);
    if (entries.length < MAX_TAGS) entries.push([cut(key), plain ? value : cut(String(value))]);
  }
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Of two checked sets of tags, the second wins. @param {Tags} [first] @param {Tags} [second] */
function mergeTags(first, second) {
  return first && second
    ? Object.fromEntries(Object.entries({ ...first, ...second }).slice(0, MAX_TAGS))
    : (first ?? second);
}

/** @param {unknown} window @returns {CheckedWindow} */
function checkWindow(window) {
  const { lastMs, since, until, label, tags } = checkObject('the window', window, WINDOW_KEYS);
  const present = now();
  let from;
  let to = present;
  if (since === undefined) {
    if (until !== undefined) throw typeError('since', 'given along with until', since);
    const length = lastMs === undefined ? 1000 : lastMs;
    from = present - (length === Infinity ? 1e12 : checkNumber('lastMs', length, { min: 0 }));
  } else {
    if (lastMs !== undefined) throw typeError('lastMs', 'left out when since is given', lastMs);
    from = checkNumber('since', since, {});
    if (until !== undefined && until !== Infinity) {
      to = Math.min(checkNumber('until', until, { min: from }), present);
    }
  }
  return { since: Math.min(from, to), until: to, label: checkLabel(label), tags: checkTags(tags) };
}

/** @param {Record<string, unknown>} given @returns {CheckedAnnotation} */
function checkParts({ label, tags, slowMs }) {
  const unchecked = slowMs === undefined || slowMs === false;
  return {
    label: checkLabel(label),
    tags: checkTags(tags),
    slowMs: unchecked ? slowMs : checkNumber('slowMs', slowMs, { min: 0, orFalse: true }),
  };
}

/** @param {unknown} options */
function checkTrackOptions(options) {
  return checkParts(checkObject("track's options", options, TRACK_KEYS));
}

/** @param {unknown} annotation */
function checkAnnotation(annotation) {
  return checkParts(checkObject('the annotation', annotation, ANNOTATION_KEYS));
}

module.exports = {
  checkAnnotation,
  checkLabel,
  checkNumber,
  checkObject,
  checkTags,
  checkTrackOptions,
  checkWindow,
  cut,
  mergeTags,
};
