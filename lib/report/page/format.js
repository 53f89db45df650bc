const number = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 });
const small = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const day = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const zone = new Intl.DateTimeFormat('en-US', { timeZoneName: 'short' });

/** @param {number} value */
function formatNumber(value) {
  return (value < 1 ? small : number).format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} weight
 * @param {string} [unit]
 */
function formatWeight(weight, unit = 'ms') {
  return unit === 'ms' ? `${formatNumber(weight)} ms` : formatCount(weight, 'sample');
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
  const size = number.format(Math.abs(inMs ? change : change * 100));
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
  formatCount,
  formatWeight,
  formatShare,
  formatChange,
  formatClock,
  formatDay,
  formatWhen,
};
