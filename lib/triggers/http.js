// Follows every HTTP request that this thread serves, through Node's diagnostics channels.

const { subscribe } = require('./channels');
const { Http1Request, Http2Request } = require('./request');

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Socket } from 'node:net' */
/** @typedef {{ request: IncomingMessage, response: ServerResponse, socket: Socket }} Exchange */

class HttpTrigger {
  /**
   * Each connection's open requests, oldest first. An abort is seen as the connection's close: that
   * takes no listener for each request, and an aborted pipelined response may never close.
   * @type {WeakMap<object, Http1Request[]>}
   */
  #connections = new WeakMap();
  /** @type {WeakMap<object, Http2Request>} */
  #streams = new WeakMap();
  #workload;
  #mask;

  /**
   * @param {import('./workload').Workload} workload @param {(methodAndTarget: string) => string} mask
   * @param {(error: unknown) => void} onError
   */
  constructor(workload, mask, onError) {
    this.#workload = workload;
    this.#mask = mask;
    this.stop = subscribe(
      {
        'http.server.request.start': (exchange) => this.#onStart(exchange),
        'http.server.response.finish': (exchange) => this.#onFinish(exchange),
        'http2.server.stream.start': ({ stream, headers }) => this.#onStream(stream, headers),
        'tracing:fastify.request.handler:start': ({ request, route }) => {
          const work = this.#workOf(request?.raw);
          if (work && typeof route?.url === 'string') work.route = route.url;
        },
      },
      onError,
    );
  }

  /** @param {any} req Node's request or stream, or a framework's wrapper around it. */
  find(req) {
    return this.#workOf(req) ?? this.#workOf(req?.raw) ?? this.#workOf(req?.req);
  }

  /** @param {any} incoming */
  #workOf(incoming) {
    const open = this.#connections.get(incoming?.socket);
    if (open) {
      for (const work of open) if (work.incoming === incoming) return work;
    }
    const work = this.#streams.get(incoming?.stream ?? incoming);
    return work?.state === 'ended' ? undefined : work;
  }

  /** @param {Exchange} exchange */
  #onStart({ request, response, socket }) {
    if (this.#workload.paused) return;
    const work = new Http1Request(request, response, this.#mask);
    this.#workload.begin(work);
    (this.#connections.get(socket) ?? this.#follow(socket)).push(work);
    this.#attribute(work, request);
  }

  /** @param {Socket} socket */
  #follow(socket) {
    /** @type {Http1Request[]} */
    const open = [];
    this.#connections.set(socket, open);
    socket.on('close', () => {
      for (const work of open.splice(0)) {
        work.aborted = true;
        this.#workload.end(work);
      }
    });
    return open;
  }

  /** @param {Exchange} exchange */
  #onFinish({ request, socket }) {
    const open = this.#connections.get(socket);
    // Responses finish in the order of their requests.
    const work = open?.[0];
    if (!open || work?.incoming !== request) return;
    // An array that shift() empties loses its storage, and the next push() makes a new one.
    if (open.length === 1) open.pop();
    else open.shift();
    work.aborted = Boolean(socket.errored); // A write that fails finishes the response too.
    this.#workload.end(work);
  }

  /** @param {import('node:http2').ServerHttp2Stream} stream @param {import('node:http2').IncomingHttpHeaders} headers */
  #onStream(stream, headers) {
    if (this.#workload.paused || stream.id === undefined || stream.id % 2 === 0) return; // Even: pushed.
    const work = new Http2Request(stream, headers);
    this.#workload.begin(work);
    this.#streams.set(stream, work);
    stream.on('close', () => {
      work.aborted = stream.aborted || Boolean(stream.rstCode);
      this.#workload.end(work);
    });
    this.#attribute(work, stream);
  }

  /**
   * A body arrives in callbacks of the connection, which know nothing of the request. Each of them
   * starts with a push().
   * @param {Http1Request | Http2Request} work @param {import('node:stream').Readable} body
   */
  #attribute(work, body) {
    const { attribution } = this.#workload;
    if (!attribution) return;
    attribution.enter(work);
    if (work.method === 'GET' || work.method === 'HEAD') return;
    const { push } = body;
    body.push = function (chunk, encoding) {
      if (work.state !== 'ended') attribution.enter(work);
      return push.call(this, chunk, encoding);
    };
  }
}

module.exports = { HttpTrigger };
