// Follows every HTTP request that this thread serves, through Node's diagnostics channels.

const { now } = require('../clock');
const { Stamp } = require('../host/stamp');
const { subscribe } = require('./channels');
const { followStreams } = require('./http2');
const { incomingOf } = require('./labels');
const { Http1Request, Http2Request } = require('./request');

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Labels } from './labels' */
/** @import { Workload } from './workload' */
/** @typedef {import('node:net').Socket & { server?: object }} Socket */
/** @typedef {{ request: IncomingMessage, response: ServerResponse, socket: Socket, server?: object }} Exchange */

/** @type {HttpRequests | null} */
let following = null;

/**
 * A socket's open requests. An abort is seen as the socket's close: that takes no listener for each
 * request, and an aborted pipelined response may never close. A connection can outlast a run of the
 * profiler, so this and its one listener belong to no run.
 */
class Connection {
  /** The oldest. Responses finish in the order of their requests. @type {Http1Request | null} */
  first = null;
  /** Those that have met its server. @type {Labels | undefined} */
  labels;

  /** @param {Http1Request} work */
  add(work) {
    let last = this.first;
    while (last?.behind) last = last.behind;
    if (last) last.behind = work;
    else this.first = work;
  }

  /** Takes the oldest off. @param {Http1Request} first */
  shift(first) {
    this.first = first.behind;
    first.behind = null;
  }
}

class Connections extends Stamp {
  #connection = new Connection();

  /** @param {object} socket */
  static of(socket) {
    return #connection in socket ? socket.#connection : undefined;
  }

  /** @param {Socket} socket */
  static open(socket) {
    socket.on('close', onConnectionClose);
    return new Connections(socket).#connection;
  }
}

/** @this {Socket} */
function onConnectionClose() {
  const connection = Connections.of(this);
  while (connection?.first) {
    const work = connection.first;
    connection.shift(work);
    following?.end(work, true);
  }
}

/**
 * A body arrives in callbacks of the connection, which know nothing of the request. Each of them
 * starts by getting `push`. A wrapper would show in the application's stack traces, and this does not.
 * @type {PropertyDescriptor & ThisType<any>}
 */
const NOTICED_PUSH = {
  configurable: true,
  get() {
    following?.onBody(this);
    return Object.getPrototypeOf(this).push;
  },
  set(value) {
    Object.defineProperty(this, 'push', {
      value,
      configurable: true,
      enumerable: true,
      writable: true,
    });
  },
};

class HttpRequests {
  /** @type {WeakMap<object, Http2Request>} */
  #streams = new WeakMap();
  /** @type {WeakSet<object>} */
  #sessions = new WeakSet();
  #workload;
  #labels;
  #stops;

  /** @param {Workload} workload @param {Labels} labels @param {(error: unknown) => void} onError */
  constructor(workload, labels, onError) {
    this.#workload = workload;
    this.#labels = labels;
    following = this;
    this.#stops = [
      subscribe(
        {
          'http.server.request.start': (exchange) => this.#onStart(exchange),
          'http.server.response.finish': (exchange) => this.#onFinish(exchange),
        },
        onError,
      ),
      followStreams((started) => this.#onStream(started), onError),
    ];
  }

  stop() {
    for (const stop of this.#stops) stop();
    following = null;
  }

  /** @param {unknown} req Node's request or stream, or a framework's wrapper around it. */
  find(req) {
    return this.#workOf(incomingOf(req));
  }

  /** @param {Http1Request | Http2Request} work @param {boolean} aborted */
  end(work, aborted) {
    work.aborted = aborted;
    this.#workload.end(work, aborted);
  }

  /** @param {any} incoming A piece of whose body is about to be pushed. */
  onBody(incoming) {
    const work = this.#workOf(incoming);
    if (!work) return;
    this.#workload.owners?.enter(work);
    const from = work.receivedAt || work.start;
    this.#workload.waits?.watcher.onBody(work, incoming.socket ?? incoming, from);
    work.receivedAt = now();
  }

  /** @param {any} incoming */
  #workOf(incoming) {
    // Node clears `socket` when the body is abandoned.
    let work = Connections.of(Object(incoming?.socket ?? incoming?.client))?.first;
    while (work && work.incoming !== incoming) work = work.behind;
    const found = work ?? this.#streams.get(incoming);
    return found?.state === 'ended' ? undefined : found;
  }

  /** @param {Exchange} exchange */
  #onStart({ request, response, socket, server }) {
    if (this.#workload.paused) return;
    const work = new Http1Request(request, response, this.#labels);
    const connection = Connections.of(socket) ?? Connections.open(socket);
    if (connection.labels !== this.#labels) {
      connection.labels = this.#labels;
      connection.first = null; // Any were an earlier run's.
      this.#labels.meet(server);
    }
    connection.add(work);
    this.#begin(work, request);
  }

  /** @param {Exchange} exchange */
  #onFinish({ request, socket }) {
    const connection = Connections.of(socket);
    const work = connection?.first;
    if (!work || work.incoming !== request) return;
    connection.shift(work);
    this.end(work, Boolean(socket.errored)); // A write that fails finishes the response too.
  }

  /** @param {import('./http2').Started} started */
  #onStream({ stream, headers }) {
    if (this.#workload.paused || this.#streams.has(stream) || stream.destroyed) return;
    if (stream.id === undefined || stream.id % 2 === 0) return; // Even: pushed.
    const session = /** @type {any} */ (stream.session);
    if (!this.#sessions.has(session)) {
      this.#sessions.add(session);
      this.#labels.meet(session.server);
    }
    const work = new Http2Request(stream, headers, this.#labels);
    this.#streams.set(stream, work);
    stream.on('close', () => this.end(work, stream.aborted || Boolean(stream.rstCode)));
    this.#begin(work, stream);
  }

  /** @param {Http1Request | Http2Request} work @param {object} body */
  #begin(work, body) {
    this.#workload.begin(work);
    const { owners } = this.#workload;
    if (!owners) return;
    owners.enter(work);
    if (work.method !== 'GET' && work.method !== 'HEAD')
      Object.defineProperty(body, 'push', NOTICED_PUSH);
  }
}

module.exports = { HttpRequests };
