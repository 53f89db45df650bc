// Reads one open log file as it grows, whatever it is renamed to.

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { LogParser } = require('./log');

/** @typedef {import('./model').RecordEntry} RecordEntry */

/**
 * A place in a log. It is recognised by the bytes before it, which hold a record's random id, so
 * it survives a rename, a copy and the reuse of an inode.
 * @typedef {{ offset: number, line: number, digest: string }} Position
 */

const CHUNK_BYTES = 512 * 1024;
const DIGEST_BYTES = 1024;

const chunk = Buffer.allocUnsafe(CHUNK_BYTES);

/** @param {number} fd @param {number} offset */
function digestBefore(fd, offset) {
  const bytes = Buffer.alloc(Math.min(offset, DIGEST_BYTES));
  const size = fs.readSync(fd, bytes, 0, bytes.length, offset - bytes.length);
  return createHash('sha256').update(bytes.subarray(0, size)).digest('base64url');
}

class Cursor {
  /** The end of the last record that its reader has dealt with. @type {Position | undefined} */
  position;
  /** When it last had anything new, on the `performance.now()` clock. */
  grewAt = performance.now();

  #fd;
  #file;
  #offset = 0;
  #digest = '';
  /** @type {{ record: RecordEntry, end: Position }[]} */
  #found = [];
  #parser;

  /**
   * @param {number} fd Its own, from now on.
   * @param {string} file
   * @param {(header: import('../../index').Header) => boolean} wants
   * @param {Position[] | 'end'} known It starts at the furthest of these that the file has.
   */
  constructor(fd, file, wants, known) {
    this.#fd = fd;
    this.#file = file;
    this.position =
      known === 'end'
        ? this.#positionAt({ offset: fs.fstatSync(fd).size, line: 0 })
        : known
            .filter(({ offset, digest }) => digestBefore(fd, offset) === digest)
            .sort((a, b) => b.offset - a.offset)[0];
    this.#advance(this.position?.offset ?? 0);
    this.#parser = new LogParser({
      file,
      wants,
      isLog: true,
      from: this.position,
      onEntry: (record) => this.#keep(record),
    });
  }

  /** Whether what was read is no longer there. The file may have grown again since. */
  get truncated() {
    return digestBefore(this.#fd, this.#offset) !== this.#digest;
  }

  /** Whether it has read something, from the start, and none of that was a record. */
  get foreign() {
    return this.#offset > 0 && !this.position && this.#parser.records === 0;
  }

  get deleted() {
    return fs.fstatSync(this.#fd).nlink === 0;
  }

  /** The records that the next chunk completes, or null if there is nothing new. */
  read() {
    const size = fs.readSync(this.#fd, chunk, 0, CHUNK_BYTES, this.#offset);
    if (size === 0 || this.truncated) return null;
    this.grewAt = performance.now();
    this.#advance(this.#offset + size);
    this.#parser.push(chunk.subarray(0, size));
    return this.#found.splice(0);
  }

  /** No more will be read. Returns a last record that lacked only its line feed. */
  end() {
    this.#parser.end();
    return this.#found.splice(0);
  }

  /** A warning about what was skipped since the last call, or ''. */
  takeSkipped() {
    const skipped = this.#parser.takeSkipped();
    return skipped && `${this.#file}: ${skipped}`;
  }

  close() {
    fs.closeSync(this.#fd);
    this.#parser.close();
  }

  /** @param {number} offset */
  #advance(offset) {
    this.#offset = offset;
    this.#digest = digestBefore(this.#fd, offset);
  }

  /** @param {{ offset: number, line: number }} place */
  #positionAt({ offset, line }) {
    return { offset, line, digest: digestBefore(this.#fd, offset) };
  }

  /** @param {any} record */
  #keep(record) {
    const { offset, line } = this.#parser.reached;
    const end = this.#positionAt({ offset: Math.min(offset, this.#offset), line });
    this.#found.push({ record, end });
  }
}

module.exports = { Cursor };
