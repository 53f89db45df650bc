// Hears of servers, requests and outbound calls from the start, and passes them on. What it passes them to is
// loaded only at the first.

/** @typedef {ReturnType<typeof import('./index').followRequests>} Requests */

/** The channels with which an outbound call begins. */
const CALLS = /** @type {const} */ ([
  'net.client.socket',
  'undici:request:create',
  'http.client.request.created',
  'http.client.request.start',
  'http2.client.stream.created',
]);

/** Node's channel for an HTTP/2 server's streams came in 22.17 and 24.2. */
function announcesStreams() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return major > 24 || minor >= ({ 22: 17, 24: 2 }[major] ?? Infinity);
}

/** @param {import('./registry').Registry} host @param {() => Requests} requests */
function followArrivals(host, requests) {
  /** @type {Requests['servers'] | undefined} */
  let servers;
  host.subscribe('servers', {
    'http.server.request.start'(exchange) {
      servers ??= requests().servers;
      servers.onStart(exchange);
    },
    'http.server.response.finish': (exchange) => servers?.onFinish(exchange),
    'http2.server.stream.start': (started) => requests().servers.onStream(started),
    // Loading, and reading the routes, take some milliseconds that are better spent before a request.
    'tracing:net.server.listen:asyncEnd'({ server }) {
      if (server.listenerCount('request') + server.listenerCount('stream') > 0)
        requests().labels.expect(server);
    },
  });
  host.subscribe(
    'clients',
    Object.fromEntries(CALLS.map((name) => [name, (message) => requests().clients[name](message)])),
  );
  if (announcesStreams()) return;

  const heard = new WeakSet();
  host.subscribe('servers', {
    'net.server.socket'({ socket: { server } }) {
      if (typeof server?.updateSettings !== 'function' || heard.has(server)) return;
      heard.add(server);
      host.listen('servers', server, 'stream', onStream, 'prependListener');
    },
  });
  /** @param {import('./servers').Started['stream']} stream @param {import('./servers').Started['headers']} headers */
  function onStream(stream, headers) {
    requests().servers.onStream({ stream, headers });
  }
}

module.exports = { followArrivals };
