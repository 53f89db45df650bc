// Follows outbound calls, by origin only: for the header's `waits`, and for the words of a wait. And
// the steps of making a connection, whichever library asks for it.

const { now } = require('../clock');
const { addressOf, grpcCall, peerOf } = require('../requests/waits/words');

/** @import { Calls } from '../requests/waits/calls' */
/** @import { Wait } from '../requests/waits/wait' */
/** @import { ClientRequest } from 'node:http' */

/** Only the Host header has the port. @param {ClientRequest} request */
function originOf(request) {
  const host = String(request.getHeader('host') ?? '');
  return `${request.protocol}//${/^[\w.:[\]-]+$/.test(host) ? host : request.host}`;
}

/** @param {unknown} url */
const withoutUser = (url) => String(url).replace(/^(\w+:\/\/)(?:[^/?#]*@)?([^/?#]*).*$/s, '$1$2');

/** @param {string} origin */
const describeQueue = (origin) => `pool ${origin}`;

/** @param {any} socket */
const describeConnect = (socket) => `connect ${peerOf(socket)}`.trim();

/** Only a socket that looks a name up has `_host`. @param {any} socket */
const describeFirstStep = (socket) =>
  socket._host ? `dns ${addressOf(socket._host, undefined)}`.trim() : describeConnect(socket);

/** @param {import('./registry').Registry} host @param {Calls} calls @param {any} socket It does not yet know where it will connect. */
function followConnecting(host, calls, socket) {
  const work = calls.current();
  if (!work) return;
  /** @type {Wait | undefined} */
  let step;
  /** @param {(socket: any) => string} [describe] */
  function next(describe) {
    calls.end(step);
    step = describe && calls.begin(work, 'connecting', describe, socket);
    if (step) step.socket = socket;
    else for (const detach of listeners) detach();
  }
  const listeners = [
    host.attach('clients', socket, 'lookup', () => next(describeConnect)),
    host.attach('clients', socket, socket.encrypted ? 'secure' : 'connect', () => next()),
    host.attach('clients', socket, 'close', () => next()),
  ];
  next(describeFirstStep);
}

/**
 * Returns the handlers of the channels with which a call begins.
 * @param {import('./registry').Registry} host @param {import('../engine/activities').Activities} table
 * @param {import('./contexts').Owners | null} owners @param {Calls | undefined} calls
 */
function followClients(host, table, owners, calls) {
  /** Null once it has ended. @type {WeakMap<object, { slot: number, origin: string, call?: Wait } | null>} */
  const open = new WeakMap();

  /** It first waits for a socket. @param {object} request @param {string} origin */
  function begin(request, origin) {
    const work = calls?.handedOver?.work ?? owners?.current();
    if (calls) calls.handedOver = undefined;
    const slot = table.open(now(), work?.owner ?? 0, origin);
    open.set(request, { slot, origin, call: calls?.begin(work, 'pool', describeQueue, origin) });
  }

  /** @param {object} request @param {object} socket Perhaps still connecting. */
  function onSocket(request, socket) {
    const state = open.get(request);
    if (!state || !calls) return;
    const queued = state.call;
    if (queued) queued.socket = socket;
    calls.end(queued);
    state.call = calls.follow(queued, 'http', String, state.origin);
    if (state.call) state.call.socket = socket;
    calls.serve(socket, () => state.call);
  }

  /** @param {object} request @param {unknown} [error] */
  function end(request, error) {
    const state = open.get(request);
    if (!state) return;
    open.set(request, null);
    table.end(state.slot, now());
    calls?.end(state.call, error);
  }

  /** @param {{ request: ClientRequest }} message */
  function onClientRequest({ request }) {
    if (open.has(request) || request.destroyed) return;
    begin(request, originOf(request));
    if (request.socket) onSocket(request, request.socket);
    else host.attach('clients', request, 'socket', (socket) => onSocket(request, socket));
    host.attach('clients', request, 'close', () => end(request));
  }

  host.subscribe('clients', {
    'undici:client:sendHeaders': ({ request, socket }) => onSocket(request, socket),
    'undici:request:trailers': ({ request }) => end(request),
    'undici:request:error': ({ request, error }) => end(request, error),
    'http.client.request.error': ({ request, error }) => end(request, error),
    // This comes with the headers. A call whose short body nobody reads is over, but never closes.
    'http.client.response.finish': ({ request, response }) => {
      process.nextTick(() => response?.complete && end(request));
      host.attach('clients', response, 'end', () => end(request), 'prependListener');
    },
  });

  return {
    /** @param {any} message */
    'net.client.socket': ({ socket }) => calls && followConnecting(host, calls, socket),
    /** @param {any} message */
    'undici:request:create'({ request }) {
      // An upgraded call never reports an end.
      if (!request.upgrade && request.method !== 'CONNECT')
        begin(request, withoutUser(request.origin));
    },
    // Node 20 has only the second, which comes once the call has a socket.
    'http.client.request.created': onClientRequest,
    'http.client.request.start': onClientRequest,
    /** @param {any} message */
    'http2.client.stream.created'({ stream, headers }) {
      const { ':scheme': scheme, ':authority': authority, ':path': path } = headers;
      const isGrpc = String(headers['content-type']).startsWith('application/grpc');
      const call = isGrpc
        ? calls?.begin(calls.current(), 'http', grpcCall, authority, path)
        : calls?.begin(calls.current(), 'http', withoutUser, `${scheme}://${authority}`);
      if (!call) return;
      for (const event of ['end', 'close'])
        host.attach('clients', stream, event, () => calls?.end(call), 'prependListener');
    },
  };
}

module.exports = { followClients };
