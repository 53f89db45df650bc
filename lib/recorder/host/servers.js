// Follows every HTTP request that this thread serves, as Node's diagnostics channels announce them.

const { incomingOf } = require('../requests/labels/incoming');
const { mayNameOperation } = require('../requests/labels/operations');
const { Http1Request, Http2Request } = require('./request');
const { Stamp } = require('./stamp');

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Labels } from '../requests/labels' */
/** @import { Workload } from '../requests/workload' */
/** @typedef {{ request: IncomingMessage, response: ServerResponse, socket: import('node:net').Socket, server?: object }} Exchange */
/** @typedef {{ stream: import('node:http2').ServerHttp2Stream, headers: import('node:http2').IncomingHttpHeaders }} Started */

/**
 * A socket's open request. One that is pipelined behind another is rare, and is looked up by itself, so
 * that any number of them cost the same each.
 */
class Connection extends Stamp {
  /** @type {Http1Request | undefined} */
  #work;

  /** Returns whether there was room. @param {object} socket @param {Http1Request} work */
  static add(socket, work) {
    const connection = #work in socket ? socket : new Connection(socket);
    if (connection.#work?.incoming) return false;
    connection.#work = work;
    return true;
  }

  /** @param {object} socket @param {object} request */
  static workOf(socket, request) {
    return #work in socket && socket.#work?.incoming === request ? socket.#work : undefined;
  }
}

class Servers {
  /** HTTP/2's requests, and pipelined ones. @type {WeakMap<object, Http1Request | Http2Request>} */
  #others = new WeakMap();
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
    const work = this.#workOf(Object(incoming?.socket ?? incoming?.client), incoming);
    return work && work.index >= 0 ? work : undefined;
  }

  /** @param {Exchange} exchange */
  onStart({ request, response, socket, server }) {
    if (this.#workload.paused) return;
    if (server !== this.#lastMet) this.#meet(server);
    const work = new Http1Request(request, response, this.#labels);
    if (!Connection.add(socket, work)) this.#others.set(request, work);
    this.#begin(work, request);
  }

  /** @param {Exchange} exchange */
  onFinish({ request, socket }) {
    const work = this.#workOf(socket, request);
    // A write that fails finishes the response too.
    if (work) this.#workload.end(work, socket.errored ? 'aborted' : 'done');
  }

  /** HTTP/2's channel for a finish fires at the headers, so the stream's close is the end. @param {Started} started */
  onStream({ stream, headers }) {
    if (this.#workload.paused || this.#others.has(stream) || stream.destroyed) return;
    if (stream.id === undefined || stream.id % 2 === 0) return; // Even: pushed.
    const { server } = /** @type {any} */ (stream.session);
    if (server !== this.#lastMet) this.#meet(server);
    const work = new Http2Request(stream, headers, this.#labels);
    this.#others.set(stream, work);
    const onClose = () =>
      this.#workload.end(work, stream.aborted || stream.rstCode ? 'aborted' : 'done');
    this.#host.attach('servers', stream, 'close', onClose);
    if (work.isGrpc)
      this.#host.shadow('bodies', stream, 'write', {
        value: this.#host.wrap(stream.write, () => work.messages.out++),
      });
    this.#begin(work, stream);
  }

  /** @param {object} socket @param {object} request */
  #workOf(socket, request) {
    return Connection.workOf(socket, request) ?? this.#others.get(request);
  }

  /** @param {object | undefined} server */
  #meet(server) {
    this.#lastMet = server;
    if (!server || this.#met.has(server)) return;
    this.#met.add(server);
    this.#labels.meet(server);
  }

  /** @param {Http1Request | Http2Request} work @param {import('node:stream').Readable} body */
  #begin(work, body) {
    const workload = this.#workload;
    workload.begin(work);
    workload.owners?.enterNew(work);
    if (work.method !== 'GET' && work.method !== 'HEAD') this.#followBody(work, body);
  }

  /**
   * A body arrives in callbacks of the connection, which know nothing of the request. A prepended listener,
   * unlike one from on(), does not set the stream flowing.
   * @param {Http1Request | Http2Request} work @param {import('node:stream').Readable} body
   */
  #followBody(work, body) {
    const { owners } = this.#workload;
    let isFirst = true;
    const enter = () => work.index >= 0 && owners?.enter(work);
    /** @param {unknown} chunk */
    function onData(chunk) {
      enter();
      if (isFirst && work.index >= 0 && mayNameOperation(chunk)) work.body = chunk;
      isFirst = false;
      if (work instanceof Http2Request && Buffer.isBuffer(chunk)) work.countMessages(chunk);
    }
    this.#host.attach('bodies', body, 'data', onData, 'prependListener');
    if (owners) this.#host.attach('bodies', body, 'end', enter, 'prependListener');
  }
}

module.exports = { Servers };
