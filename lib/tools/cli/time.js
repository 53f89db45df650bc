// Times as an operator types and reads them: in the local zone, unless they name another.

const { InputError } = require('../reader/errors');

/** @type {Record<string, number>} */
const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const RELATIVE = /^-?((?:\d+(?:\.\d+)?(?:ms|[smhdw]))+)(?: ago)?$/;
const CLOCK = /^(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?$/i;
const DATED = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/i;

/** @param {number} value */
const pad = (value, width = 2) => String(value).padStart(width, '0');

/** `2026-12-25 10:32:07.120`, which parseTime() reads back. @param {number | string} time */
function formatTime(time) {
  const at = new Date(time);
  const day = `${at.getFullYear()}-${pad(at.getMonth() + 1)}-${pad(at.getDate())}`;
  const clock = [at.getHours(), at.getMinutes(), at.getSeconds()].map((part) => pad(part));
  return `${day} ${clock.join(':')}.${pad(at.getMilliseconds(), 3)}`;
}

/** @param {string} day @param {string} clock */
function onDay(day, clock) {
  const [, hour, rest, zone = ''] = CLOCK.exec(clock) ?? [];
  // Date.parse() would take February 30 for a day in March.
  if (!hour || new Date(day).getUTCDate() !== Number(day.slice(8))) return Number.NaN;
  return Date.parse(`${day}T${hour.padStart(2, '0')}${rest}${zone.toUpperCase()}`);
}

/**
 * A time of day is the last such time up to `now`, or with `after` the first from then on.
 * @param {string} flag For the error.
 * @param {string} text
 * @param {number} now
 * @param {number} [after]
 */
function parseTime(flag, text, now, after) {
  const relative = RELATIVE.exec(text);
  const dated = DATED.exec(text);
  let time;
  if (relative) {
    const spans = [...relative[1].matchAll(/([\d.]+)(ms|.)/g)];
    time = spans.reduce((at, [, count, unit]) => at - Number(count) * UNITS[unit], now);
  } else if (dated) {
    time = onDay(dated[1], dated[2] ?? '00:00');
  } else {
    const days = [-2, -1, 0, 1, 2].map((offset) => formatTime((after ?? now) + offset * UNITS.d));
    const times = days.map((day) => onDay(day.slice(0, 10), text));
    time =
      after === undefined ? times.findLast((at) => at <= now) : times.find((at) => at >= after);
  }
  if (time === undefined || Number.isNaN(time)) {
    throw new InputError(
      `${flag}: "${text}" is not a time such as 10:32, 10m or 2026-12-25T10:32:00Z`,
    );
  }
  return time;
}

module.exports = { formatTime, parseTime };
