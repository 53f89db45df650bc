// Hears of each stream that an HTTP/2 server gets. Node's channel for that came in 22.17 and 24.2,
// so a server is also listened to, from its next connection on.

const { guard, subscribe } = require('./channels');

/** @typedef {{ stream: import('node:http2').ServerHttp2Stream, headers: import('node:http2').IncomingHttpHeaders }} Started */

/** @type {((started: Started) => void) | null} */
let listening = null;

/**
 * A server can outlast a run of the profiler, so its one listener belongs to no run.
 * @param {Started['stream']} stream @param {Started['headers']} headers
 */
function onServerStream(stream, headers) {
  listening?.({ stream, headers });
}

/** @param {any} server */
const isHttp2Server = (server) => typeof server?.updateSettings === 'function';

/**
 * Returns a function that ends it.
 * @param {(started: Started) => void} onStream It may be told twice of one stream.
 * @param {(error: unknown) => void} onError
 */
function followStreams(onStream, onError) {
  listening = guard(onStream, onError);
  const unsubscribe = subscribe(
    {
      'http2.server.stream.start': onStream,
      'net.server.socket': ({ socket: { server } }) => {
        if (isHttp2Server(server) && server.listenerCount('stream', onServerStream) === 0)
          server.prependListener('stream', onServerStream);
      },
    },
    onError,
  );
  return () => {
    unsubscribe();
    listening = null;
  };
}

module.exports = { followStreams, isHttp2Server };
