// Cuts a stream of bytes at line ends, and passes over holes.

const MAX_LINE_BYTES = 16 * 1024 * 1024;
const LINE_FEED = 10;

/** A writer that keeps its offset through a truncation leaves NULs before it, and so can a crash. */
const HOLE = Buffer.alloc(16);
const BLOCK_OF_HOLE = Buffer.alloc(4096);

/** @param {Buffer} bytes @param {number} at */
function endOfHole(bytes, at) {
  while (BLOCK_OF_HOLE.equals(bytes.subarray(at, at + BLOCK_OF_HOLE.length)))
    at += BLOCK_OF_HOLE.length;
  while (bytes[at] === 0) at++;
  return at;
}

/**
 * @typedef {object} Receiver
 * @property {(bytes: Buffer) => void} onLines Whole lines. The buffer is only lent.
 * @property {() => void} onTooLong As soon as a line is known to be, and perhaps again.
 * @property {(size: number, lostLine: boolean) => void} onGap Bytes that no line will have.
 */

class LineCutter {
  #receiver;
  /** The start of a line whose end has not come yet. @type {Buffer[]} */
  #partial = [];
  #partialSize = 0;
  /** Whether anything came since the start, or since the last hole. */
  #hadText = false;

  /** @param {Receiver} receiver */
  constructor(receiver) {
    this.#receiver = receiver;
  }

  /** @param {Buffer} chunk The next bytes. It is not kept. */
  push(chunk) {
    for (let start = 0; start < chunk.length; ) {
      const hole = chunk.indexOf(HOLE, start);
      if (hole !== start) this.#cut(chunk.subarray(start, hole < 0 ? chunk.length : hole));
      if (hole < 0) return;
      start = endOfHole(chunk, hole);
      this.#receiver.onGap(this.dropUnfinished() + start - hole, this.#hadText);
      this.#hadText = false;
    }
  }

  /** The last line needs no line feed. */
  end() {
    if (this.#partialSize > 0) this.#cut(Buffer.of(LINE_FEED));
  }

  /** Returns how many bytes it had. */
  dropUnfinished() {
    const size = this.#partialSize;
    this.#partial = [];
    this.#partialSize = 0;
    return size;
  }

  /** @param {Buffer} bytes */
  #cut(bytes) {
    this.#hadText = true;
    const end = bytes.lastIndexOf(LINE_FEED) + 1;
    let start = 0;
    if (end > 0 && this.#partialSize > 0) {
      start = bytes.indexOf(LINE_FEED) + 1;
      this.#hold(bytes.subarray(0, start));
      const line = Buffer.concat(this.#partial);
      const size = this.dropUnfinished();
      if (size <= MAX_LINE_BYTES) this.#receiver.onLines(line);
      else this.#receiver.onGap(size, true);
    }
    if (end > start) this.#receiver.onLines(bytes.subarray(start, end));
    this.#hold(bytes.subarray(end));
  }

  /** @param {Buffer} bytes */
  #hold(bytes) {
    this.#partialSize += bytes.length;
    if (this.#partialSize > MAX_LINE_BYTES) this.#receiver.onTooLong();
    else if (bytes.length > 0) this.#partial.push(Buffer.from(bytes));
  }
}

module.exports = { LineCutter, LINE_FEED };
