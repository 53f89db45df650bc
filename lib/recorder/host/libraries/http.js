// Follows outbound HTTP calls, by origin only: for the header's `waits`, and for the words of a wait.

const { now } = require('../../clock');
const { subscribe } = require('../../requests/channels');

/** @import { Call, Calls } from '../../requests/waits/calls' */
/** @import { ClientRequest } from 'node:http' */

/** Only the Host header has the port. @param {ClientRequest} request */
function originOf(request) {
  const host = String(request.getHeader('host') ?? '');
  return `${request.protocol}//${/^[\w.:[\]-]+$/.test(host) ? host : request.host}`;
}

/** @param {string} origin */
const describe = (origin) => origin;

/** @param {string} origin */
const describeQueue = (origin) => `pool ${origin}`;

/**
 * Returns a function that ends it.
 * @param {import('../../engine/activities').Activities} table
 * @param {import('../../requests/owners').Owners | null} owners @param {Calls | undefined} calls
 * @param {(error: unknown) => void} onError
 */
function followHttpCalls(table, owners, calls, onError) {
  /** Null once it has ended. @type {WeakMap<object, { slot: number, origin: string, call?: Call } | null>} */
  const open = new WeakMap();

  /** It first waits for a socket. @param {object} request @param {string} origin */
  function begin(request, origin) {
    const work = owners?.current();
    const slot = table.open(now(), work?.owner ?? 0, origin);
    open.set(request, {
      slot,
      origin,
      call: calls?.begin(work, describeQueue, origin, 'connection'),
    });
  }

  /** @param {object} request @param {object} socket Perhaps still connecting. */
  function onSocket(request, socket) {
    const state = open.get(request);
    if (!state || !calls) return;
    const work = state.call?.work;
    if (state.call) state.call.socket = socket;
    calls.end(state.call);
    state.call = calls.begin(work, describe, state.origin, 'connection');
    if (state.call) state.call.socket = socket;
    calls.serve(socket, work);
  }

  /** @param {object} request */
  function end(request) {
    const state = open.get(request);
    if (!state) return;
    open.set(request, null);
    table.end(state.slot, now());
    calls?.end(state.call);
  }

  /** @param {{ request: ClientRequest }} message */
  function onClientRequest({ request }) {
    if (open.has(request) || request.destroyed) return;
    begin(request, originOf(request));
    if (request.socket) onSocket(request, request.socket);
    else request.once('socket', (socket) => onSocket(request, socket));
    request.on('close', () => end(request));
  }

  return subscribe(
    {
      'undici:request:create': ({ request }) => {
        // An upgraded call never reports an end.
        if (request.upgrade || request.method === 'CONNECT') return;
        begin(
          request,
          String(request.origin).replace(/^(\w+:\/\/)(?:[^/?#]*@)?([^/?#]*).*$/s, '$1$2'),
        );
      },
      'undici:client:sendHeaders': ({ request, socket }) => onSocket(request, socket),
      'undici:request:trailers': ({ request }) => end(request),
      'undici:request:error': ({ request }) => end(request),
      // Node 20 has only the second, which comes once the call has a socket.
      'http.client.request.created': onClientRequest,
      'http.client.request.start': onClientRequest,
      // This comes with the headers. A call whose short body nobody reads is over, but never closes.
      'http.client.response.finish': ({ request, response }) => {
        process.nextTick(() => response?.complete && end(request));
        response.prependListener('end', () => end(request));
      },
    },
    onError,
  );
}

module.exports = { followHttpCalls };
