// The text of a function's lines, from the files on this machine.

const fs = require('node:fs');
const path = require('node:path');
const { parseFrame } = require('../../format/frames');
const { printable } = require('./printable');

const MAX_FILE_BYTES = 5_000_000;
const MAX_CHARACTERS = 160;

/** A name may be on the line above its parameters. */
const NAME_WITHIN_LINES = 2;

/** A log may name any path, and only scripts are read. @param {string} file */
function linesOf(file) {
  try {
    const stats = fs.statSync(file);
    if (/\.[cm]?[jt]sx?$/.test(file) && stats.isFile() && stats.size <= MAX_FILE_BYTES)
      return fs.readFileSync(file, 'utf8').split(/\r?\n/);
  } catch {
    // The reader does not have it.
  }
  return [];
}

/** Returns a function that gives a line's text, or '' if the file is missing or has changed. @param {Iterable<string>} folders Where the processes ran. */
function sourceReader(folders) {
  /** @type {Map<string, string[]>} */
  const files = new Map();
  return (/** @type {string} */ frame, /** @type {number} */ line) => {
    const { name, file, line: defined } = parseFrame(frame);
    const word = name === '(anonymous)' ? '' : (name.split(/[. ]/).at(-1) ?? '');
    for (const folder of ['.', ...folders]) {
      const whole = path.resolve(folder, file);
      const lines = files.get(whole) ?? linesOf(whole);
      files.set(whole, lines);
      const head = lines.slice(Math.max(defined - NAME_WITHIN_LINES, 0), defined);
      if (head.some((text) => text.includes(word) || text.includes('constructor')))
        return printable((lines[line - 1] ?? '').trim().slice(0, MAX_CHARACTERS));
    }
    return '';
  };
}

module.exports = { sourceReader };
