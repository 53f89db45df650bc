// Writes through process.stdout or process.stderr, which also carry the output of worker threads.

const { setTimeout } = require('../../clock');
const { LineClaim, PIPE_BUF } = require('./claim');

/** @typedef {{ chunk: string | Uint8Array, encoding: BufferEncoding }} Part */
/** @typedef {(error?: Error | null) => void} Done */

/** @param {Part} part */
const sizeOf = ({ chunk, encoding }) =>
  typeof chunk === 'string' ? Buffer.byteLength(chunk, encoding) : chunk.length;

/** @param {Part} part */
const endsLine = ({ chunk }) => chunk[chunk.length - 1] === (typeof chunk === 'string' ? '\n' : 10);

/**
 * Node sends a backlog in one write, which a full pipe cuts anywhere. These runs of whole lines are
 * small enough not to be cut, unless one line is too long.
 * @param {Part[]} parts
 */
function inRuns(parts) {
  /** @type {Part[][]} */
  const runs = [];
  let runSize = Infinity;
  for (let from = 0, to = 0; from < parts.length; from = to) {
    let size = 0;
    do size += sizeOf(parts[to++]);
    while (to < parts.length && !endsLine(parts[to - 1]));
    if (runSize + size > PIPE_BUF) {
      runs.push([]);
      runSize = 0;
    }
    for (let i = from; i < to; i++) runs[runs.length - 1].push(parts[i]);
    runSize += size;
  }
  return runs;
}

/** How often a backlog looks whether the record that it has let go first is out. */
const YIELD_MS = 5;

class FollowedStream {
  #claim;
  #isRoomWanted;
  /** The largest write that the system never cuts. */
  #uncutBytes;

  /** What the stream's own methods of these names are to be replaced with. @type {Record<string, Function>} */
  methods = {};

  /** @param {NodeJS.WriteStream} stream @param {number} descriptor @param {import('../../engine/native').Addon} addon */
  constructor(stream, descriptor, addon) {
    this.#claim = new LineClaim(addon, descriptor, () => stream.writableLength > 0);
    this.#claim.settle(stream.writableLength > 0);
    this.#isRoomWanted = () =>
      !this.#claim.held && !this.#claim.leaving && addon.wantsRoom(descriptor);
    const handle = /** @type {any} */ (stream)._handle;
    // A signal cuts a write to a terminal, and TCP takes any part of one. A file has no handle.
    this.#uncutBytes = handle ? (handle.constructor.name === 'Pipe' ? PIPE_BUF : 0) : Infinity;

    const write = stream._write.bind(stream);
    const writev = stream._writev?.bind(stream);
    /** @type {typeof write} */
    this.methods._write = (chunk, encoding, done) =>
      this.#send([{ chunk, encoding }], (sent) => write(chunk, encoding, sent), done);
    if (writev) {
      /** @type {typeof writev} */
      this.methods._writev = (parts, done) => this.#sendRuns(inRuns(parts).values(), writev, done);
    }
  }

  leave() {
    this.#claim.leave();
  }

  /** One write of the application's. @param {Part[]} parts @param {(sent: Done) => void} write @param {Done} done */
  #send(parts, write, done) {
    let finishes = !this.#claim.held;
    let size = 0;
    for (const part of parts) {
      if (part.chunk.length > 0) finishes = endsLine(part);
      size += sizeOf(part);
    }
    if (!finishes || size > this.#uncutBytes) this.#claim.take();
    let hadToWait = false;
    write((error) => {
      this.#claim.settle(!finishes && !error);
      if (hadToWait && !error) this.#afterRecords(done);
      else done(error);
    });
    hadToWait = true;
    if (this.#claim.leaving) this.#claim.settle(false);
  }

  /** A backlog would take all the room that a slow reader makes, and no record would ever fit. @param {Done} done */
  #afterRecords(done) {
    // From a tick, since what the application's callback throws is not ours to catch.
    if (this.#isRoomWanted())
      setTimeout(() => process.nextTick(() => this.#afterRecords(done)), YIELD_MS);
    else done();
  }

  /** @param {Iterator<Part[]>} runs @param {(parts: Part[], sent: Done) => void} writev @param {Done} done */
  #sendRuns(runs, writev, done) {
    // A loop, and not recursion, while the writes finish at once: there may be thousands.
    for (let run = runs.next(); !run.done; run = runs.next()) {
      const parts = run.value;
      let wentAtOnce = false;
      let returned = false;
      this.#send(
        parts,
        (sent) => writev(parts, sent),
        (error) => {
          if (error) done(error);
          else if (returned) this.#sendRuns(runs, writev, done);
          else wentAtOnce = true;
        },
      );
      returned = true;
      if (!wentAtOnce) return;
    }
    done();
  }
}

module.exports = { FollowedStream };
