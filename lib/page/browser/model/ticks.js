const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const STEPS = [
  ...[1, 2, 5, 10, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
];

/** How far the reader's clock is behind UTC at a moment. @param {number} at */
const offsetAt = (at) => new Date(at).getTimezoneOffset() * MINUTE;

/**
 * The round times on the reader's clock between two moments, at least `least` ms apart.
 * @param {number} from
 * @param {number} to
 * @param {number} least
 * @returns {{ at: number, unit: 'day' | 'minute' | 'second' }[]} `unit` is the finest that it needs.
 */
function clockTicks(from, to, least) {
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const offset = offsetAt(from);
  const ticks = [];
  for (let local = Math.ceil((from - offset) / step) * step; ; local += step) {
    // Short steps are round on either side of a change to or from summer time.
    const at = local + (step > HOUR ? offsetAt(local + offset) : offset);
    if (!(at <= to)) return ticks;
    const isMidnight = (at - offsetAt(at)) % DAY === 0;
    /** @type {'day' | 'minute' | 'second'} */
    const unit = isMidnight ? 'day' : step < MINUTE ? 'second' : 'minute';
    ticks.push({ at, unit });
  }
}

module.exports = { HOUR, clockTicks };
