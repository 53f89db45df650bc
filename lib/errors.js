// The errors that the API throws.

/** @param {string} code @param {string} message @param {ErrorConstructor} [Kind] */
function fail(code, message, Kind = Error) {
  return Object.assign(new Kind(`windowprof: ${message}`), { code });
}

/** @param {string} name @param {string} expected @param {unknown} value @param {ErrorConstructor} [Kind] */
function typeError(name, expected, value, Kind = TypeError) {
  const { inspect } = require('node:util');
  const shown = inspect(value, { depth: 0, maxStringLength: 60, breakLength: Infinity });
  return fail('WINDOWPROF_BAD_ARGUMENT', `${name} must be ${expected}, not ${shown}`, Kind);
}

module.exports = { fail, typeError };
