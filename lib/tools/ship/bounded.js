// Each value of a label makes a series in the store, so there may be only so many.

const MAX_VALUES = 200;
const OVERFLOW = '(other)';

/** Returns a function that gives a value back, or `(other)` once its label has too many. @param {(message: string) => void} onWarning */
function boundedValues(onWarning) {
  /** @type {Map<string, Set<string>>} */
  const seen = new Map();
  return (/** @type {string} */ name, /** @type {string} */ value) => {
    const values = seen.get(name) ?? new Set();
    seen.set(name, values);
    if (values.size < MAX_VALUES) values.add(value);
    if (values.has(value)) return value;
    if (!values.has(OVERFLOW)) {
      onWarning(
        `"${name}" has more than ${MAX_VALUES} values: further ones are sent as ${OVERFLOW}`,
      );
      values.add(OVERFLOW);
    }
    return OVERFLOW;
  };
}

module.exports = { boundedValues };
