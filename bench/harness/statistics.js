/** The value that `fraction` of the values are below, interpolated. */
function quantile(values, fraction) {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}

const median = (values) => quantile(values, 0.5);

/** Half the interquartile range. */
const spread = (values) => (quantile(values, 0.75) - quantile(values, 0.25)) / 2;

/** The results of `count` calls, one after another. */
async function repeat(count, measure) {
  const values = [];
  while (values.length < count) values.push(await measure());
  return values;
}

/** Calls `measure` for each item in turn, `rounds` times over. Returns each item's results. */
async function takeTurns(items, rounds, measure) {
  const results = items.map(() => []);
  await repeat(rounds, async () => {
    for (const [i, item] of items.entries()) results[i].push(await measure(item, i));
  });
  return results;
}

/** Round by round. */
const ratios = (values, others) => values.map((value, round) => value / others[round]);

/** The list with the lowest median. */
const lowest = (lists) => lists.toSorted((a, b) => median(a) - median(b))[0];

module.exports = { lowest, median, quantile, ratios, repeat, spread, takeTurns };
