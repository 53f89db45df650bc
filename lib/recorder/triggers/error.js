// What a record says of a thrown value: its type, its code and where it came from. A message can
// hold anything that the application handles, so no part of one is ever taken.

const path = require('node:path');
const { isProxy } = require('node:util/types');

const OUR_FOLDER = path.join(__dirname, '../..') + path.sep;

/** A name or a code that is anything more than this may be a message. */
const IDENTIFIER = /^[\w$.-]{1,80}$/;

const MAX_LINE = 2000;
const MAX_LINES = 200;

/** @typedef {{ name: string, file: string, line: number, column: number }} Site */

/** `at async Cart.total [as sum] (/app/cart.js:4:9)` or `at /app/cart.js:4:9`. @param {string} text @returns {Site[]} */
function parseSite(text) {
  const found =
    text.length < MAX_LINE && /^ +at (?:async )?(?:(.*?) \()?(.+):(\d+):(\d+)\)?$/.exec(text);
  if (!found || found[2].startsWith('eval at ')) return [];
  const [, called = '', file, line, column] = found;
  // Profiles give a function's own name, without its receiver.
  const name = called.replace(/^new |^[^. ]+\.| \[as .*|<anonymous>$/g, '');
  return [{ name, file, line: Number(line), column: Number(column) }];
}

/** Innermost first. A message can have lines that look like frames, such as a child's output. @param {string} stack @param {unknown} message */
function sitesOf(stack, message) {
  const quoted = typeof message === 'string' && message.includes('\n') ? message : '';
  const start = stack.indexOf(quoted);
  if (start < 0) return [];
  const lines = stack.slice(start + quoted.length).split('\n', MAX_LINES);
  return lines.slice(1).flatMap(parseSite);
}

/** The application's innermost frame, or else a package's, or else Node's. @param {Site[]} sites */
function tellingSite(sites) {
  const outside = sites.filter(
    ({ file }) => !file.startsWith('node:') && !file.startsWith(OUR_FOLDER),
  );
  return outside.find(({ file }) => !file.includes('node_modules')) ?? outside[0] ?? sites[0];
}

/** @param {unknown} value */
const identifier = (value) =>
  (typeof value === 'string' || typeof value === 'number') && IDENTIFIER.test(String(value))
    ? String(value)
    : undefined;

/**
 * @param {any} thrown
 * @param {(name: string, file: string, line: number, column: number) => string} spell
 * @returns {import('../../index').Header['error']}
 */
function describeError(thrown, spell) {
  if (typeof thrown !== 'object' || thrown === null || isProxy(thrown)) {
    return { name: thrown === null ? 'null' : typeof thrown };
  }
  const { stack } = thrown;
  // The `name` of something that is no error may be a person's.
  if (typeof stack !== 'string') {
    return {
      name: identifier(thrown.constructor?.name) ?? 'object',
      code: identifier(thrown.code),
    };
  }
  const site = tellingSite(sitesOf(stack, thrown.message));
  return {
    name: identifier(thrown.name) ?? 'Error',
    code: identifier(thrown.code),
    frame: site && spell(site.name, site.file, site.line, site.column),
  };
}

module.exports = { describeError };
