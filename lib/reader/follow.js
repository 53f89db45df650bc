// Follows a log by name, through rotation by renaming or by copying and truncating.

const fs = require('node:fs');
const { Cursor } = require('./cursor');
const { causeOf, InputError } = require('./errors');
const { recordFilter } = require('./filters');
const { refining } = require('./index');

/** @typedef {import('./cursor').Position} Position */
/** @typedef {import('./model').RecordEntry} RecordEntry */

/** Other processes go on appending to a rotated file until they notice. */
const LINGER_MS = 30_000;

/** @param {fs.BigIntStats | undefined} stats */
const identityOf = (stats) => (stats ? `${stats.dev}:${stats.ino}` : '');

/** @param {string} file */
function openIfThere(file) {
  try {
    return fs.openSync(file, 'r');
  } catch (/** @type {any} */ error) {
    if (error.code === 'ENOENT') return undefined;
    throw new InputError(`cannot read ${file}: ${causeOf(error)}`);
  }
}

/** Leaves out FILE.1 and so on where FILE is there, since its follower finds them. @param {string[]} files */
function withoutRotated(files) {
  return files.filter(
    (file) => !/\.\d+$/.test(file) || !files.includes(file.replace(/\.\d+$/, '')),
  );
}

class Follower {
  #file;
  #options;
  #wants;
  #refine;
  /** @type {RecordEntry[]} */
  #refined = [];
  /** By file identity, oldest first. @type {Map<string, InstanceType<typeof Cursor>>} */
  #cursors = new Map();
  /** The identities that FILE, FILE.1 and so on had at the last look. FILE's is first. @type {string[]} */
  #listed = [];

  /**
   * @param {string} file
   * @param {import('./model').ReadOptions} options
   * @param {Position[] | 'live'} start Where an earlier run got to, or `live` to pass over the
   *   files that were rotated already.
   */
  constructor(file, options, start) {
    this.#file = file;
    this.#options = options;
    this.#wants = recordFilter(options);
    this.#refine = refining(options, (/** @type {any} */ record) => this.#refined.push(record));
    this.#look(start);
  }

  /** Whether the log or any of its rotated files is there. */
  get exists() {
    return this.#cursors.size > 0;
  }

  /** Whether all that was read so far is something other than records. */
  get foreign() {
    return this.exists && [...this.#cursors.values()].every((cursor) => cursor.foreign);
  }

  /** Where to start another time. */
  positions() {
    return [...this.#cursors.values()].flatMap((cursor) => cursor.position ?? []);
  }

  /**
   * Yields the records that are new, oldest file first. Calling `done` moves positions() past one.
   * @param {boolean} last Whether this is the last poll, so that an unfinished record stays so.
   * @returns {Generator<{ record: RecordEntry, done: () => void }>}
   */
  *poll(last) {
    this.#noticeRotation();
    for (const [identity, cursor] of this.#cursors) {
      for (let found = cursor.read(); found; found = cursor.read())
        yield* this.#offer(cursor, found);
      const gone = !this.#listed.includes(identity) || cursor.deleted;
      const retired = gone && performance.now() - cursor.grewAt > LINGER_MS;
      if (last || retired) yield* this.#offer(cursor, cursor.end());
      const skipped = cursor.takeSkipped();
      if (skipped) this.#options.onWarning?.(skipped);
      if (retired) this.#drop(identity);
    }
  }

  close() {
    for (const identity of this.#cursors.keys()) this.#drop(identity);
  }

  /** @param {InstanceType<typeof Cursor>} cursor @param {{ record: RecordEntry, end: Position }[]} found */
  *#offer(cursor, found) {
    for (const { record: raw, end } of found) {
      this.#refine(raw);
      const record = this.#refined.pop();
      const done = () => {
        cursor.position = end;
      };
      if (record) yield { record, done };
    }
  }

  /** @param {string} identity */
  #drop(identity) {
    this.#cursors.get(identity)?.close();
    this.#cursors.delete(identity);
  }

  #noticeRotation() {
    const live = this.#cursors.get(this.#listed[0]);
    const known = this.positions();
    const stats = fs.statSync(this.#file, { bigint: true, throwIfNoEntry: false });
    if (live?.truncated) this.#drop(this.#listed[0]);
    else if (live && identityOf(stats) === this.#listed[0]) return;
    else if (live) live.grewAt = performance.now();
    this.#look(known);
  }

  /** Opens whichever of FILE, FILE.1 and so on are new. @param {Position[] | 'live'} start */
  #look(start) {
    /** @type {Map<string, InstanceType<typeof Cursor>>} */
    const opened = new Map();
    this.#listed = [];
    // Files move from lower numbers to higher, so in this order a rotation cannot hide one. It can
    // leave a gap of one for a moment.
    for (let age = 0, missing = 0; missing < 2; age++) {
      const file = age === 0 ? this.#file : `${this.#file}.${age}`;
      const fd = openIfThere(file);
      missing = fd === undefined ? missing + 1 : 0;
      const identity = fd === undefined ? '' : identityOf(fs.fstatSync(fd, { bigint: true }));
      this.#listed.push(identity);
      if (fd === undefined) continue;
      if (this.#cursors.has(identity) || opened.has(identity)) {
        fs.closeSync(fd);
      } else {
        const known = start !== 'live' ? start : age === 0 ? [] : 'end';
        opened.set(identity, new Cursor(fd, file, this.#wants, known));
      }
    }
    for (const [identity, cursor] of [...opened].reverse()) this.#cursors.set(identity, cursor);
  }
}

module.exports = { Follower, withoutRotated };
