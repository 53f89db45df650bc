// What a record says about an HTTP request. None of it is worked out until the request proves slow.

const { traceIdOf } = require('./trace');
const { CLIENT } = require('../requests/waits/words');
const { Work } = require('../requests/work');

const REQUEST_ID = /^[\w.:=+/@|-]{1,128}$/;
const STREAMED = /^text\/event-stream/i;

/** @import { Labels } from '../requests/labels' */
/** @import { Ending } from '../requests/work' */

/** getHeader() misses what was given to writeHead(), but the text that was sent has it all. @param {any} response @returns {string | undefined} */
const headOf = (response) => response?._header;

/** @template {import('node:stream').Readable} Incoming @template Outgoing */
class Request extends Work {
  /**
   * The application may rewrite the method and the URL, so they are kept.
   * @param {string} method @param {string} target @param {Incoming} incoming
   * @param {Outgoing | null} outgoing @param {Labels} labels
   */
  constructor(method, target, incoming, outgoing, labels) {
    super();
    this.method = method;
    this.target = target;
    /** @type {Incoming | null} */
    this.incoming = incoming;
    this.outgoing = outgoing;
    this.labels = labels;
    /** The start of its body, where that names it. @type {Buffer | string | undefined} */
    this.body = undefined;
  }

  /** @param {import('../engine/activities').Activities} table */
  enlist(table) {
    this.slot = table.openRequest(this.start, this.owner, this.method, this.target);
  }

  name() {
    return (
      this.label ??
      this.labels.of(this.incoming, this.outgoing, this.method, this.target, this.body)
    );
  }

  rawName() {
    return `${this.method} ${this.target}`;
  }

  letGo() {
    this.tags = this.body = undefined;
    this.incoming = this.outgoing = null;
  }

  /** @param {NodeJS.Dict<string | string[]>} headers @param {number | undefined} status @param {Ending} ending */
  describe(headers, status, ending) {
    const requestId = headers['x-request-id'];
    return {
      method: this.method.slice(0, 32),
      status,
      aborted: ending === 'aborted' || undefined,
      open: ending === 'open' || undefined,
      traceId: traceIdOf(headers.traceparent, this.outgoing),
      requestId:
        typeof requestId === 'string' && REQUEST_ID.test(requestId) ? requestId : undefined,
    };
  }
}

/** @extends {Request<import('node:http').IncomingMessage, import('node:http').ServerResponse>} */
class Http1Request extends Request {
  /**
   * @param {import('node:http').IncomingMessage} incoming @param {import('node:http').ServerResponse} outgoing
   * @param {Labels} labels
   */
  constructor(incoming, outgoing, labels) {
    super(incoming.method ?? '', incoming.url ?? '', incoming, outgoing, labels);
  }

  /** Node clears `socket` when the body is abandoned. */
  isAbandoned() {
    return (
      (this.incoming?.socket ?? /** @type {any} */ (this.incoming)?.client)?.destroyed === true
    );
  }

  stuckOnClient() {
    const { incoming, outgoing } = this;
    if (outgoing?.writableEnded || outgoing?.writableNeedDrain) return CLIENT.download;
    // Unless somebody has read all that came, it is not the client that holds things up.
    const starved =
      incoming &&
      !incoming.complete &&
      incoming.readableLength === 0 &&
      incoming.readableFlowing !== null;
    return starved ? CLIENT.upload : undefined;
  }

  isStream() {
    const sent = headOf(this.outgoing);
    if (typeof sent === 'string')
      return /^HTTP\/1\.1 101 |\ncontent-type: *text\/event-stream/i.test(sent);
    return STREAMED.test(String(this.outgoing?.getHeader('content-type')));
  }

  /** @param {Ending} ending */
  http(ending) {
    // A pipelined response has no socket before its turn, and nothing of it is sent.
    const sent =
      this.outgoing?.headersSent && (this.outgoing.socket || this.outgoing.writableFinished);
    const status = sent || ending === 'done' ? this.outgoing?.statusCode : undefined;
    const length = /\ncontent-length: *(\d{1,15})\r/i.exec(headOf(this.outgoing) ?? '')?.[1];
    return {
      ...this.describe(this.incoming?.headers ?? {}, status, ending),
      bytes: length && this.method !== 'HEAD' ? Number(length) : undefined,
    };
  }
}

/** @extends {Request<import('node:http2').ServerHttp2Stream, null>} */
class Http2Request extends Request {
  #headers;
  /** For gRPC: how many messages have been seen each way. */
  messages = { in: 0, out: 0 };
  /** How far into the next piece of the body a message begins. */
  #untilMessage = 0;

  /**
   * @param {import('node:http2').ServerHttp2Stream} stream
   * @param {import('node:http2').IncomingHttpHeaders} headers @param {Labels} labels
   */
  constructor(stream, headers, labels) {
    super(headers[':method'] ?? '', headers[':path'] ?? '', stream, null, labels);
    this.#headers = headers;
    this.isGrpc = String(headers['content-type']).startsWith('application/grpc');
  }

  name() {
    return (
      this.label ??
      (this.isGrpc ? this.labels.ofGrpc(this.target, this.#grpcStatus()) : super.name())
    );
  }

  /** A gRPC message begins with a flag and its length. Two are enough to tell a stream. @param {Buffer} chunk */
  countMessages(chunk) {
    let at = this.#untilMessage;
    for (; this.isGrpc && this.messages.in < 2 && at + 5 <= chunk.length; this.messages.in++)
      at += 5 + chunk.readUInt32BE(at + 1);
    this.#untilMessage = at < chunk.length ? Infinity : at - chunk.length;
  }

  stuckOnClient() {
    return this.incoming?.writableNeedDrain ? CLIENT.download : undefined;
  }

  isStream() {
    if (this.isGrpc) return this.messages.out > 1 || this.messages.in > 1;
    return this.method === 'CONNECT' || STREAMED.test(String(this.#sent('content-type')));
  }

  /** @param {string} header */
  #sent(header) {
    const sent = Object.entries(this.incoming?.sentHeaders ?? {});
    return sent.find(([name]) => name.toLowerCase() === header)?.[1];
  }

  /** @param {Ending} ending */
  http(ending) {
    const status = this.incoming?.headersSent ? Number(this.incoming.sentHeaders?.[':status']) : 0;
    return {
      ...this.describe(this.#headers, status || undefined, ending),
      grpcStatus: this.#grpcStatus(),
      bytes: Number(this.#sent('content-length')) || undefined,
    };
  }

  letGo() {
    super.letGo();
    this.#headers = {};
  }

  /** A call that fails at once has it in its headers. */
  #grpcStatus() {
    const status = Number(
      this.incoming?.sentTrailers?.['grpc-status'] ?? this.incoming?.sentHeaders?.['grpc-status'],
    );
    return this.isGrpc && Number.isInteger(status) ? status : undefined;
  }
}

module.exports = { Http1Request, Http2Request, Request };
