// Prints the table, a row at a time.

const { median, spread } = require('./statistics');

function digits(value) {
  const size = Math.abs(value);
  return value.toFixed(size >= 100 ? 0 : size >= 10 ? 1 : 2);
}

function line(name, figure = '', range = '', target = '') {
  console.log(`${name.padEnd(58)}${figure.padStart(12)}  ${range.padEnd(9)}${target}`.trimEnd());
}

function verdict(values, unit, { atMost, atLeast }) {
  const margin = atMost === undefined ? median(values) - atLeast : atMost - median(values);
  const bound = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
  const doubt = Math.abs(margin) < spread(values) ? ', inside the spread' : '';
  return `${bound} ${unit}: ${margin >= 0 ? 'met' : 'MISSED'}${doubt}`;
}

const head = () => line('', 'median', 'spread', 'target');

const heading = (text) => console.log(`\n${text}`);

/** `values` has one for each round. `target` is `{ atMost }` or `{ atLeast }`. */
function row(name, values, unit, target) {
  line(
    `  ${name}`,
    `${digits(median(values))} ${unit.padEnd(3)}`,
    values.length > 1 ? `±${digits(spread(values))}` : '',
    target && verdict(values, unit, target),
  );
}

module.exports = { head, heading, row };
