const { counted } = require('../../analysis/wording');

const number = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 });
const small = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const minute = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short' });
const shortDay = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });
const day = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const zone = new Intl.DateTimeFormat('en-US', { timeZoneName: 'short' });

/** @param {number} value */
function formatNumber(value) {
  // What is left of subtracting equal sums of fractions is no amount.
  return value < 1e-9 ? '0' : (value < 1 ? small : number).format(value);
}

/**
 * @param {number} weight
 * @param {string} [unit]
 */
function formatWeight(weight, unit = 'ms') {
  if (unit === 'bytes')
    return weight < 2 ** 20
      ? `${formatNumber(weight / 1024)} kB`
      : `${formatNumber(weight / 2 ** 20)} MB`;
  return unit === 'ms' ? `${formatNumber(weight)} ms` : counted(weight, 'sample');
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
  const percent = whole > 0 ? (part / whole) * 100 : 0;
  return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} change In milliseconds, or else a share from -1 to 1, which is given in points.
 * @param {boolean} inMs
 */
function formatChange(change, inMs) {
  const size = formatNumber(Math.abs(inMs ? change : change * 100));
  const sign = change > 0 ? '+' : '−';
  return `${size === '0' ? '' : sign}${size} ${inMs ? 'ms' : 'pt'}`;
}

/** @param {number} at */
function formatClock(at) {
  return clock.format(at);
}

/** @param {number} at */
function formatDay(at) {
  return day.format(at);
}

/** The short forms of a moment, by the finest unit that they show. */
const TIME_FORMATS = { day: shortDay, minute, second: clock };

/**
 * @param {number} at
 * @param {keyof typeof TIME_FORMATS} unit
 */
function formatTime(at, unit) {
  return TIME_FORMATS[unit].format(at);
}

/**
 * A time of day, after its date if that is needed.
 * @param {number} at
 * @param {boolean} dated
 */
function formatMoment(at, dated) {
  return dated ? `${shortDay.format(at)} ${formatClock(at)}` : formatClock(at);
}

/**
 * A moment or a stretch of time, in the reader's time zone, which it names.
 * @param {number} from
 * @param {number} [to]
 */
function formatWhen(from, to = from) {
  const start = `${formatDay(from)}, ${formatClock(from)}`;
  const end = `${formatDay(to)}, ${formatClock(to)}`;
  const shortEnd = formatDay(from) === formatDay(to) ? formatClock(to) : end;
  const zoneName = zone.formatToParts(from).find(({ type }) => type === 'timeZoneName')?.value;
  return `${start === end ? start : `${start} to ${shortEnd}`} ${zoneName}`;
}

module.exports = {
  formatNumber,
  formatWeight,
  formatShare,
  formatChange,
  formatTime,
  formatMoment,
  formatDay,
  formatWhen,
};
