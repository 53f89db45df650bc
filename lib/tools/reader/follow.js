// Follows a log by name, through rotation by renaming or by copying and truncating.

const fs = require('node:fs');
const path = require('node:path');
const { Cursor } = require('./cursor');
const { causeOf, InputError } = require('./errors');
const { identityOf, targetOf } = require('./files');
const { recordFilter } = require('./filters');
const { refining } = require('./index');
const { Seen } = require('./seen');
const { Shortened } = require('./shortened');

/** @typedef {import('./cursor').Position} Position */
/** @typedef {import('./model').RecordEntry} RecordEntry */

/** Other processes go on appending to a rotated file until they notice. */
const LINGER_MS = 30_000;

/** @param {string} file */
function openIfThere(file) {
  try {
    return fs.openSync(file, 'r');
  } catch (/** @type {any} */ error) {
    if (error.code === 'ENOENT') return undefined;
    throw new InputError(`cannot read ${file}: ${causeOf(error)}`);
  }
}

/**
 * Leaves out other names for one log, and FILE.1 and so on where FILE is there, since its follower
 * finds them.
 * @param {string[]} files
 */
function withoutRotated(files) {
  const targets = files.map(targetOf);
  /** @param {string} file @param {string[]} others */
  const isRotated = (file, others) =>
    /\.\d+$/.test(file) && others.includes(file.replace(/\.\d+$/, ''));
  return files.filter(
    (file, i) =>
      targets.indexOf(targets[i]) === i &&
      !isRotated(file, files) &&
      !isRotated(targets[i], targets),
  );
}

class Follower {
  #file;
  #options;
  #wants;
  #refine;
  #seen;
  #shortened = new Shortened();
  /** Where each cursor goes once its latest record is done, until then. @type {WeakMap<object, { end: Position }>} */
  #offered = new WeakMap();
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
    this.#seen = options.seen ?? new Seen();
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
    this.#shortened.warnOnce(this.#options.onWarning);
  }

  close() {
    for (const identity of this.#cursors.keys()) this.#drop(identity);
  }

  /** @param {InstanceType<typeof Cursor>} cursor @param {{ record: RecordEntry, end: Position }[]} found */
  *#offer(cursor, found) {
    for (const { record: raw, end } of found) {
      if (this.#seen.repeats(raw.header)) {
        this.#passOver(cursor, end);
        continue;
      }
      this.#refine(raw);
      const record = this.#refined.pop();
      if (!record) continue;
      this.#shortened.add(record);
      const offer = { end };
      this.#offered.set(cursor, offer);
      const done = () => {
        cursor.position = offer.end;
        if (this.#offered.get(cursor) === offer) this.#offered.delete(cursor);
      };
      yield { record, done };
    }
  }

  /**
   * Another run will not know that a record was a repeat, so it is done with the one before it.
   * @param {InstanceType<typeof Cursor>} cursor
   * @param {Position} end
   */
  #passOver(cursor, end) {
    const waiting = this.#offered.get(cursor);
    if (waiting) waiting.end = end;
    else cursor.position = end;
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
    /** Returns whether it is there. @param {string} file @param {Position[] | 'end'} known */
    const open = (file, known) => {
      const fd = openIfThere(file);
      const identity = fd === undefined ? '' : identityOf(fs.fstatSync(fd, { bigint: true }));
      this.#listed.push(identity);
      if (fd === undefined) return false;
      if (this.#cursors.has(identity) || opened.has(identity)) fs.closeSync(fd);
      else opened.set(identity, new Cursor(fd, file, this.#wants, known));
      return true;
    };
    open(this.#file, start === 'live' ? [] : start);
    // The recorder rotates a link's target, and another program may rotate the link.
    for (const name of new Set([targetOf(this.#file), path.resolve(this.#file)])) {
      // Files move from lower numbers to higher, so in this order a rotation cannot hide one. It
      // can leave a gap of one for a moment.
      for (let age = 1, missing = 0; missing < 2; age++) {
        missing = open(`${name}.${age}`, start === 'live' ? 'end' : start) ? 0 : missing + 1;
      }
    }
    for (const [identity, cursor] of [...opened].reverse()) this.#cursors.set(identity, cursor);
  }
}

module.exports = { Follower, withoutRotated };
