// Follows every HTTP request that this thread serves, as Node's diagnostics channels announce them.

const { now } = require('../clock');
const { incomingOf } = require('../requests/labels/incoming');
const { namesOperation } = require('../requests/labels/operations');
const { Http1Request, Http2Request } = require('../requests/request');
const { Stamp } = require('./stamp');

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Labels } from '../requests/labels' */
/** @import { Workload } from '../requests/workload' */
/** @typedef {{ request: IncomingMessage, response: ServerResponse, socket: import('node:net').Socket, server?: object }} Exchange */
/** @typedef {{ stream: import('node:http2').ServerHttp2Stream, headers: import('node:http2').IncomingHttpHeaders }} Started */

/** Enough of a body to have the name of a GraphQL operation. */
const MAX_BODY_BYTES = 16_384;

/** A socket's oldest request. Responses finish in the order of their requests. */
class Connection extends Stamp {
  /** @type {Http1Request | null} */
  #first = null;

  /** @param {object} socket @param {Http1Request} work */
  static add(socket, work) {
    if (!(#first in socket)) new Connection(socket);
    const connection = /** @type {Connection} */ (socket);
    let last = connection.#first;
    while (last?.behind) last = last.behind;
    // One that has ended and is still there was an earlier run's.
    if (last && last.index >= 0) last.behind = work;
    else connection.#first = work;
  }

  /** Takes the oldest off, if it is this one. @param {object} socket @param {object} request */
  static shift(socket, request) {
    const work = #first in socket ? socket.#first : null;
    if (work?.incoming !== request) return undefined;
    /** @type {Connection} */ (socket).#first = work.behind;
    work.behind = null;
    return work;
  }

  /** @param {object} socket */
  static first(socket) {
    return #first in socket ? socket.#first : null;
  }
}

class Servers {
  /** @type {WeakMap<object, Http2Request>} */
  #streams = new WeakMap();
  /** The servers whose routes have been looked at in the last second, and the last of them. */
  #met = new WeakSet();
  /** @type {object | undefined} */
  #lastMet;
  #host;
  #workload;
  #labels;

  /** @param {import('./registry').Registry} host @param {Workload} workload @param {Labels} labels */
  constructor(host, workload, labels) {
    this.#host = host;
    this.#workload = workload;
    this.#labels = labels;
    workload.onTidy = () => {
      this.#met = new WeakSet();
      this.#lastMet = undefined;
    };
  }

  /** @param {unknown} req Node's request or stream, or a framework's wrapper around it. */
  find(req) {
    const incoming = incomingOf(req);
    // Node clears `socket` when the body is abandoned.
    let work = Connection.first(Object(incoming?.socket ?? incoming?.client));
    while (work && work.incoming !== incoming) work = work.behind;
    const found = work ?? this.#streams.get(incoming);
    return found && found.index >= 0 ? found : undefined;
  }

  /** @param {Exchange} exchange */
  onStart({ request, response, socket, server }) {
    if (this.#workload.paused) return;
    if (server !== this.#lastMet) this.#meet(server);
    const work = new Http1Request(request, response, this.#labels);
    Connection.add(socket, work);
    this.#begin(work, request);
  }

  /** @param {Exchange} exchange */
  onFinish({ request, socket }) {
    const work = Connection.shift(socket, request);
    // A write that fails finishes the response too.
    if (work) this.#workload.end(work, socket.errored ? 'aborted' : 'done');
  }

  /** HTTP/2's channel for a finish fires at the headers, so the stream's close is the end. @param {Started} started */
  onStream({ stream, headers }) {
    if (this.#workload.paused || this.#streams.has(stream) || stream.destroyed) return;
    if (stream.id === undefined || stream.id % 2 === 0) return; // Even: pushed.
    const { server } = /** @type {any} */ (stream.session);
    if (server !== this.#lastMet) this.#meet(server);
    const work = new Http2Request(stream, headers, this.#labels);
    this.#streams.set(stream, work);
    const onClose = () =>
      this.#workload.end(work, stream.aborted || stream.rstCode ? 'aborted' : 'done');
    this.#host.attach('servers', stream, 'close', onClose);
    if (work.isGrpc) this.#notice(stream, 'write', () => void work.messages.out++);
    this.#begin(work, stream);
  }

  /** @param {object | undefined} server */
  #meet(server) {
    this.#lastMet = server;
    if (!server || this.#met.has(server)) return;
    this.#met.add(server);
    this.#labels.meet(server);
  }

  /** @param {Http1Request | Http2Request} work @param {any} body */
  #begin(work, body) {
    const workload = this.#workload;
    workload.begin(work);
    workload.owners?.enterNew(work);
    if (work.method !== 'GET' && work.method !== 'HEAD') this.#followBody(work, body);
  }

  /** A body arrives in callbacks of the connection, which know nothing of the request. @param {Http1Request | Http2Request} work @param {any} body */
  #followBody(work, body) {
    const { owners, waits } = this.#workload;
    const keeps = namesOperation(work.target);
    const grpc = work instanceof Http2Request && work.isGrpc ? work : undefined;
    if (!owners && !keeps && !grpc) return;
    let receivedAt = work.start;
    let untilMessage = 0;
    this.#notice(body, 'push', (_, [chunk]) => {
      if (work.index < 0) return;
      owners?.enter(work);
      if (keeps && chunk) work.body ??= chunk.subarray(0, MAX_BODY_BYTES);
      if (grpc && chunk) {
        // A message begins with a flag and its length.
        for (; untilMessage + 5 <= chunk.length; grpc.messages.in++)
          untilMessage += 5 + chunk.readUInt32BE(untilMessage + 1);
        untilMessage = untilMessage < chunk.length ? Infinity : untilMessage - chunk.length;
      }
      if (work.age) waits?.onBody(work, body.socket ?? body, receivedAt);
      receivedAt = now();
    });
  }

  /** @param {any} stream @param {string} method @param {import('./registry').Listener} listener */
  #notice(stream, method, listener) {
    const host = this.#host;
    host.shadow('bodies', stream, method, {
      value: host.notice('bodies', stream[method], listener),
    });
  }
}

module.exports = { Servers };
