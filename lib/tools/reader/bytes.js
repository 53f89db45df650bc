// A file or standard input as a stream of UTF-8.

const fs = require('node:fs');
const { finished } = require('node:stream/promises');
const { InputError } = require('./errors');

const CHUNK_BYTES = 1024 * 1024;
/** Compressed bytes at a time. They can become a thousand times as many. */
const GZIP_STEP_BYTES = 32 * 1024;
const MARK_BYTES = 4;

/** @typedef {AsyncIterable<Buffer>} Chunks Each is overwritten by the next: copy it to keep it. */

/**
 * One buffer is filled while the other is used. Fresh ones would cost more than the reading.
 * @param {string} file
 */
async function* readChunks(file) {
  const buffers = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];
  const handle = await fs.promises.open(file);
  try {
    let reading = handle.read(buffers[0], 0, CHUNK_BYTES, null);
    for (let turn = 1; ; turn++) {
      const { buffer, bytesRead } = await reading;
      if (bytesRead === 0) return;
      reading = handle.read(buffers[turn % 2], 0, CHUNK_BYTES, null);
      // Its failure is thrown above, if the next chunk is ever asked for.
      reading.catch(() => {});
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

/**
 * The first chunk, long enough for a byte order mark if the file is, and all the chunks again.
 * @param {Chunks} chunks
 * @returns {Promise<[Buffer, Chunks]>}
 */
async function peek(chunks) {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < MARK_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all() {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [head, all()];
}

/**
 * A pipeline would drop what it still held when it met damage. This yields that first, and then
 * throws zlib's error.
 * @param {Chunks} chunks
 */
async function* gunzip(chunks) {
  const stream = require('node:zlib').createGunzip({ chunkSize: CHUNK_BYTES });
  /** @type {Buffer[]} */
  const output = [];
  stream.on('data', (data) => output.push(data));
  let wake = () => {};
  const ended = finished(stream, { writable: false }).finally(() => wake());
  ended.catch(() => {});
  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length && stream.readable; at += GZIP_STEP_BYTES) {
        await new Promise((resolve) => {
          wake = () => resolve(undefined);
          stream.write(chunk.subarray(at, at + GZIP_STEP_BYTES), wake);
        });
        yield* output.splice(0);
      }
      if (!stream.readable) break;
    }
    stream.end();
    await ended.catch(() => {});
    yield* output;
    await ended;
  } finally {
    stream.destroy();
  }
}

/** @param {Chunks} chunks @param {string} encoding @param {string} file */
async function* decode(chunks, encoding, file) {
  const decoder = encoding.startsWith('UTF-16') ? new TextDecoder(encoding) : undefined;
  for await (const chunk of chunks) {
    if (!decoder)
      throw new InputError(`cannot read ${file}: its text is ${encoding}, not UTF-8 or UTF-16`);
    yield Buffer.from(decoder.decode(chunk, { stream: true }));
  }
}

/** The first bytes of a file that is not UTF-8, longest first. */
const MARKS = [
  ['fffe0000', 'UTF-32'],
  ['0000feff', 'UTF-32'],
  ['fffe', 'UTF-16LE'],
  ['feff', 'UTF-16BE'],
  ['1f8b', 'gzip'],
];

/** @param {Buffer} head */
function encodingOf(head) {
  const start = head.toString('hex', 0, MARK_BYTES);
  return MARKS.find(([mark]) => start.startsWith(mark))?.[1];
}

/**
 * @param {string} file Or `-`.
 * @param {(bytes: number, size: number) => void} onProgress
 * @returns {Promise<[Buffer, Chunks]>} The first chunk, and all of them.
 */
async function openBytes(file, onProgress) {
  const size = file === '-' ? 0 : fs.statSync(file).size;
  const source = file === '-' ? process.stdin : readChunks(file);
  async function* counted() {
    let bytes = 0;
    for await (const chunk of source) {
      bytes += chunk.length;
      onProgress(bytes, size);
      yield chunk;
    }
  }
  let opened = await peek(counted());
  if (encodingOf(opened[0]) === 'gzip') opened = await peek(gunzip(opened[1]));
  const encoding = encodingOf(opened[0]);
  return encoding ? peek(decode(opened[1], encoding, file)) : opened;
}

/** Whether bytes can be appended to a file and read as they are. @param {string} file */
function isAppendable(file) {
  if (file === '-') return false;
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return !stats;
  const head = Buffer.alloc(MARK_BYTES);
  const fd = fs.openSync(file, 'r');
  try {
    fs.readSync(fd, head);
  } finally {
    fs.closeSync(fd);
  }
  return !encodingOf(head);
}

module.exports = { openBytes, isAppendable };
