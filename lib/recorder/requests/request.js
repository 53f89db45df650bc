// What a record says about an HTTP request. None of it is worked out until the request proves slow.

const { traceIdOf } = require('./trace');
const { CLIENT } = require('./waits/resources');
const { Work } = require('./work');

const REQUEST_ID = /^[\w.:=+/@|-]{1,128}$/;

/** @import { Labels } from './labels' */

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
    this.aborted = false;
    /** When the latest piece of its body came, or 0. */
    this.receivedAt = 0;
  }

  /** @param {import('../engine/activities').Activities} table */
  enlist(table) {
    this.slot = table.openRequest(this.start, this.owner, this.method, this.target);
  }

  name() {
    return this.label ?? this.labels.of(this.incoming, this.outgoing, this.method, this.target);
  }

  rawName() {
    return `${this.method} ${this.target}`;
  }

  letGo() {
    super.letGo();
    this.incoming = this.outgoing = null;
  }

  /** @param {NodeJS.Dict<string | string[]>} headers @param {number | undefined} status */
  describe(headers, status) {
    const requestId = headers['x-request-id'];
    return {
      method: this.method.slice(0, 32),
      status,
      aborted: this.aborted || undefined,
      open: this.state !== 'ended' || undefined,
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
    /** The next request that is open on its connection. @type {Http1Request | null} */
    this.behind = null;
  }

  /** @param {unknown} handle */
  writesTo(handle) {
    return handle === /** @type {any} */ (this.outgoing?.socket)?._handle;
  }

  stuckOnClient() {
    const { incoming, outgoing } = this;
    if (outgoing?.writableEnded || outgoing?.writableNeedDrain) return { what: CLIENT.download };
    // Unless somebody has read all that came, it is not the client that holds things up.
    const starved =
      incoming &&
      !incoming.complete &&
      incoming.readableLength === 0 &&
      incoming.readableFlowing !== null;
    return starved ? { what: CLIENT.upload, from: this.receivedAt || this.start } : undefined;
  }

  /** getHeader() misses what was given to writeHead(), but the text that was sent has it all. */
  isStream() {
    const sent = /** @type {{ _header?: string } | null} */ (this.outgoing)?._header;
    if (typeof sent === 'string')
      return /^HTTP\/1\.1 101 |\ncontent-type: *text\/event-stream/i.test(sent);
    return /^text\/event-stream/i.test(String(this.outgoing?.getHeader('content-type')));
  }

  http() {
    // A pipelined response has no socket before its turn, and nothing of it is sent.
    const sent =
      this.outgoing?.headersSent && (this.outgoing.socket || this.outgoing.writableFinished);
    const finished = this.state === 'ended' && !this.aborted;
    return this.describe(
      this.incoming?.headers ?? {},
      sent || finished ? this.outgoing?.statusCode : undefined,
    );
  }
}

/** @extends {Request<import('node:http2').ServerHttp2Stream, null>} */
class Http2Request extends Request {
  #headers;

  /**
   * @param {import('node:http2').ServerHttp2Stream} stream
   * @param {import('node:http2').IncomingHttpHeaders} headers @param {Labels} labels
   */
  constructor(stream, headers, labels) {
    super(headers[':method'] ?? '', headers[':path'] ?? '', stream, null, labels);
    this.#headers = headers;
  }

  /** @param {any} handle */
  writesTo(handle) {
    return typeof handle?.id === 'function' && handle.id() === this.incoming?.id;
  }

  isStream() {
    const sent = Object.entries(this.incoming?.sentHeaders ?? {});
    const type = sent.find(([name]) => name.toLowerCase() === 'content-type')?.[1];
    return this.method === 'CONNECT' || /^text\/event-stream/i.test(String(type));
  }

  http() {
    const status = this.incoming?.headersSent ? Number(this.incoming.sentHeaders?.[':status']) : 0;
    return this.describe(this.#headers, status || undefined);
  }

  letGo() {
    super.letGo();
    this.#headers = {};
  }
}

module.exports = { Http1Request, Http2Request, Request };
