// What the commands print. Text from a log goes through printable() before it is coloured.

const { styleText } = require('node:util');
const { printable } = require('../reader/printable');

const PROGRESS_AFTER_MS = 1000;
const PROGRESS_EVERY_MS = 200;

/** @typedef {'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan'} Style */

// styleText() came in Node 20.12, and only later began to look at the terminal itself.
const coloured =
  typeof styleText === 'function' &&
  process.stdout.isTTY &&
  !process.env.NO_COLOR &&
  process.env.TERM !== 'dumb';

/** Makes text safe to print, and colours it on a terminal. @param {Style | ''} style @param {string} text */
function paint(style, text) {
  return coloured && style
    ? styleText(style, printable(text), { validateStream: false })
    : printable(text);
}

let progressWidth = 0;
let nextProgress = PROGRESS_AFTER_MS;

function clearProgress() {
  if (progressWidth > 0) process.stderr.write(`\r${' '.repeat(progressWidth)}\r`);
  progressWidth = 0;
}

/** @param {string} file @param {number} bytes @param {number} size */
function showProgress(file, bytes, size) {
  if (!process.stderr.isTTY || performance.now() < nextProgress) return;
  nextProgress = performance.now() + PROGRESS_EVERY_MS;
  const done = `${Math.round(bytes / 1e6)}${size ? ` of ${Math.round(size / 1e6)}` : ''} MB`;
  const line = printable(`${done} read from ${file}`).slice(0, (process.stderr.columns || 80) - 1);
  process.stderr.write(`\r${line.padEnd(progressWidth)}`);
  progressWidth = Math.max(progressWidth, line.length);
}

/** One line on standard error. @param {string} message */
function note(message) {
  clearProgress();
  process.stderr.write(`windowprof: ${printable(message)}\n`);
}

/** @param {string} message */
function warn(message) {
  note(`warning: ${message}`);
}

/** @param {string} line Already painted. */
function print(line) {
  clearProgress();
  process.stdout.write(`${line}\n`);
}

/** Escapes the controls that JSON.stringify() lets through. @param {string} json */
function escapeControls(json) {
  return json.replace(
    /[\x7f-\x9f\p{Bidi_Control}\u2028\u2029]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** @param {unknown} value */
function toJson(value) {
  return escapeControls(JSON.stringify(value));
}

/**
 * @param {string[]} titles A title that starts with `>` aligns its column to the right.
 * @param {string[][]} rows
 * @param {(row: number) => Style | ''} [styleOf]
 */
function printTable(titles, rows, styleOf = () => '') {
  const names = titles.map((title) => title.replace(/^>/, ''));
  const widths = names.map((name, column) =>
    rows.reduce((width, row) => Math.max(width, Math.min(row[column].length, 48)), name.length),
  );
  /** @param {string} cell @param {number} column */
  const align = (cell, column) =>
    titles[column].startsWith('>') ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  print(paint('bold', names.map(align).join('  ').trimEnd()));
  for (const [i, row] of rows.entries())
    print(paint(styleOf(i), row.map(align).join('  ').trimEnd()));
}

module.exports = {
  paint,
  print,
  printTable,
  escapeControls,
  toJson,
  note,
  warn,
  showProgress,
  clearProgress,
};
