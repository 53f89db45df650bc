// Nothing of ours may throw into the application. All that Node calls back goes through here: timers
// by clock.js, and listeners and wrappers by host/registry.js.

/** With room for fewer frames than this, a stack that overflowed was the application's. */
const ROOMY_FRAMES = 1000;

/** @typedef {{ channelFailed(error: unknown): void }} Warnings */

/** @type {Warnings | undefined} */
let warnings;

/** @param {Warnings} latest Those of the run that started last. */
function reportFaultsTo(latest) {
  warnings = latest;
}

/** @param {number} frames @returns {number} */
const descend = (frames) => (frames === 0 ? 0 : descend(frames - 1) + 1);

/** Call it inside a `try`, since even that call may find the stack full. @param {unknown} error */
function report(error) {
  descend(ROOMY_FRAMES);
  warnings?.channelFailed(error);
}

/**
 * Returns `fn` in a form that never throws, and gives undefined where it would have.
 * @template A, B, C, D, R
 * @param {(a: A, b: B, c: C, d: D) => R} fn
 * @param {{ active: boolean }} [owner] Once this is not active, `fn` is not called.
 * @returns {(a?: A, b?: B, c?: C, d?: D) => R | undefined}
 */
function guard(fn, owner = { active: true }) {
  return (
    /** @type {any} */ a,
    /** @type {any} */ b,
    /** @type {any} */ c,
    /** @type {any} */ d,
  ) => {
    try {
      return owner.active ? fn(a, b, c, d) : undefined;
    } catch (error) {
      try {
        report(error);
      } catch {
        // The application has used up the stack, which is no fault of ours.
      }
    }
  };
}

module.exports = { guard, report, reportFaultsTo };
