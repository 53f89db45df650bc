// What a callback was waiting for, as far as Node's own resource tells.

/** The two waits that are the client's doing. */
const CLIENT = { upload: 'client upload', download: 'client download' };

/** The resources whose work is done by libuv's thread pool, by class. */
const POOLED = new Map([
  ['FSReqCallback', 'fs'],
  ['FSReqPromise', 'fs'],
  ['FileHandleCloseReq', 'fs'],
  ['Zlib', 'zlib'],
  ['BrotliEncoder', 'brotli'],
  ['BrotliDecoder', 'brotli'],
  ['ZstdCompress', 'zstd'],
  ['ZstdDecompress', 'zstd'],
]);

const OTHERS = new Map([
  ['Timeout', 'timer'],
  ['QueryReqWrap', 'dns'],
  ['GetNameInfoReqWrap', 'dns'],
  ['PipeConnectWrap', 'connect'],
  ['Process', 'child process'],
  ['Worker', 'worker thread'],
]);

/** @param {unknown} host */
const isHost = (host) => typeof host === 'string' && /^[\w.:%-]{1,100}$/.test(host);

/** @param {unknown} host @param {unknown} port */
function addressOf(host, port) {
  if (!isHost(host)) return '';
  const name = String(host).includes(':') ? `[${host}]` : String(host);
  return port === undefined ? name : `${name}:${port}`;
}

/** Where a socket leads, by name if it was given one. @param {any} socket */
function peerOf(socket) {
  return addressOf(socket._host ?? socket.remoteAddress, socket.remotePort);
}

/** By native handle, since a socket that connects again gets another. @type {WeakMap<object, string>} */
const described = new WeakMap();

/** @param {any} socket */
function describeSocket(socket) {
  const key = socket._handle ?? socket;
  let what = described.get(key);
  if (what === undefined) {
    what = `socket ${peerOf(socket)}`.trim();
    described.set(key, what);
  }
  return what;
}

/** @param {string} kind Its class. @param {any} resource @returns {string | undefined} */
function describeResource(kind, resource) {
  if (kind === 'GetAddrInfoReqWrap') return `dns ${addressOf(resource.hostname, undefined)}`.trim();
  if (kind === 'TCPConnectWrap')
    return `connect ${addressOf(resource.address, resource.port)}`.trim();
  const pooled = POOLED.get(kind) ?? /^(\w+)Job$/.exec(kind)?.[1].toLowerCase();
  return pooled ? `thread pool ${pooled}` : OTHERS.get(kind);
}

module.exports = { CLIENT, addressOf, describeResource, describeSocket, peerOf };
