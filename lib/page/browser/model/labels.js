/** Labels this short fit wherever they are shown. */
const SHORT = 16;

/**
 * For each label, where the segment begins that tells it from the label most like it. What comes before
 * that can be shortened without making two labels look the same.
 * @param {Iterable<string>} labels
 * @returns {Map<string, number>}
 */
function distinctFrom(labels) {
  const sorted = [...new Set(labels)].sort();
  return new Map(
    sorted.map((label, i) => {
      const shared = Math.max(
        sharedLength(label, sorted[i - 1]),
        sharedLength(label, sorted[i + 1]),
      );
      const segment = Math.max(label.lastIndexOf('/', shared), label.lastIndexOf(' ', shared));
      return [label, shared > SHORT ? Math.max(segment, shared - SHORT / 2) : 0];
    }),
  );
}

/**
 * @param {string} a
 * @param {string} [b]
 */
function sharedLength(a, b = '') {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

module.exports = { distinctFrom };
