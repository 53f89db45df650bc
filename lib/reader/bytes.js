// A file or standard input as a stream of UTF-8.

const fs = require('node:fs');
const { pipeline, Readable } = require('node:stream');

const CHUNK_BYTES = 1024 * 1024;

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
 * The first chunk, of at least two bytes if there are that many, and all the chunks again.
 * @param {Chunks} chunks
 * @returns {Promise<[Buffer, Chunks]>}
 */
async function peek(chunks) {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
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

/** @param {Chunks} chunks @returns {Chunks} */
function gunzip(chunks) {
  const zlib = require('node:zlib');
  async function* copies() {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  // Whoever iterates over the last stream gets the error.
  return pipeline(Readable.from(copies()), zlib.createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

/** @param {Chunks} chunks */
async function* fromUtf16(chunks) {
  const decoder = new TextDecoder('utf-16le');
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** What to undo, by a file's first two bytes: gzip, and what `>` writes in PowerShell. */
const WRAPPERS = new Map([
  ['1f8b', gunzip],
  ['fffe', fromUtf16],
]);

/** @param {Buffer} head */
const wrapperOf = (head) => WRAPPERS.get(head.toString('hex', 0, 2));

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
  for (const wrapper of WRAPPERS.values()) {
    if (wrapperOf(opened[0]) === wrapper) opened = await peek(wrapper(opened[1]));
  }
  return opened;
}

/** Whether bytes can be appended to a file and read as they are. @param {string} file */
function isAppendable(file) {
  if (file === '-') return false;
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return !stats;
  const head = Buffer.alloc(2);
  const fd = fs.openSync(file, 'r');
  try {
    fs.readSync(fd, head);
  } finally {
    fs.closeSync(fd);
  }
  return !wrapperOf(head);
}

module.exports = { openBytes, isAppendable };
