// Follows outbound calls, by origin only: for the header's `waits`, and for the words of a wait. And
// the steps of making a connection, whichever library asks for it.

const { nextTick, now } = require('../clock');
const { isTimeOut } = require('../requests/waits/sample');
const { Wait } = require('../requests/waits/call');
const { addressOf, grpcCall } = require('../requests/waits/words');

/** @import { Call, Kind } from '../requests/waits/call' */
/** @import { Calls } from '../requests/waits/calls' */
/** @import { ClientRequest } from 'node:http' */

/** Only the Host header has the port. @param {ClientRequest} request */
function originOf(request) {
  const host = String(request.getHeader('host') ?? '');
  return `${request.protocol}//${/^[\w.:[\]-]+$/.test(host) ? host : request.host}`;
}

/** @param {unknown} url */
const withoutUser = (url) => String(url).replace(/^(\w+:\/\/)(?:[^/?#]*@)?([^/?#]*).*$/s, '$1$2');

/** Its `subject` is the agent, where there is one. @type {Kind} */
const QUEUED = {
  role: 'pool',
  describe: (_, origin) => `pool ${origin}`,
  // Its sockets are kept by origin, and only a full one has a queue.
  inUse(agent, origin) {
    const isIt = (/** @type {ClientRequest[]} */ queue) =>
      queue.length > 0 && originOf(queue[0]) === origin;
    return Object.entries(agent?.requests ?? {}).flatMap(
      ([name, queue]) => (isIt(queue) && agent.sockets[name]) || [],
    );
  },
};

/** @type {Kind} */
const EXCHANGE = {
  role: 'call',
  describe: (_, origin) => origin,
  isOpen: ({ subject }) => !subject.destroyed,
};

/** @type {Kind} */
const STREAM = {
  ...EXCHANGE,
  isOpen: ({ subject }) => !subject.destroyed && !subject._readableState.ended,
};

/** Its `detail` is the address that is being tried. Only a socket that looks a name up first has `_host`. @type {Kind} */
const CONNECTING = {
  role: 'connect',
  describe: ({ _host }, address) =>
    (address || !_host ? `connect ${address ?? ''}` : `dns ${addressOf(_host, undefined)}`).trim(),
  isOpen: ({ subject }) =>
    !subject.destroyed && (subject.connecting || subject.secureConnecting === true),
};

/** @param {import('./registry').Registry} host @param {Calls} calls @param {any} socket It does not yet know where it will connect. */
function followConnecting(host, calls, socket) {
  let step = calls.stamp(CONNECTING, socket);
  if (!step.work) return;
  host.attach('clients', socket, 'connectionAttempt', (ip, port) => {
    const address = addressOf(socket._host ?? ip, port);
    if (socket._host && !step.detail) {
      step.ended = true;
      step = calls.stampFor(step.work, CONNECTING, socket, undefined, step);
    }
    step.detail = address;
  });
}

/**
 * Returns the handlers of the channels with which a call begins.
 * @param {import('./registry').Registry} host @param {import('../engine/activities').Activities} table
 * @param {import('./contexts').Owners | null} owners @param {Calls | undefined} calls
 * @param {import('./sockets').Sockets | null} sockets
 */
function followClients(host, table, owners, calls, sockets) {
  /** Null once it has ended. @type {WeakMap<object, { slot: number, origin: string, head: Call | undefined } | null>} */
  const open = new WeakMap();
  /** The wait for one of undici's pools that has just ended, whose call is about to be made from another context. */
  const handed = { over: /** @type {Call | undefined} */ (undefined) };

  /** It first waits for a socket. @param {object} request @param {string} origin @param {unknown} agent */
  function begin(request, origin, agent) {
    const { over } = handed;
    const head = over
      ? calls?.stampFor(over.work, QUEUED, agent, origin, over)
      : calls?.stamp(QUEUED, agent, origin, origin.length);
    const slot = table.open(now(), (over?.work ?? owners?.current())?.owner ?? 0, origin);
    open.set(request, { slot, origin, head });
  }

  /** @param {object} request @param {any} socket */
  function onSocket(request, socket) {
    const state = open.get(request);
    if (!state?.head || !calls) return;
    if (socket.connecting || socket.secureConnecting) {
      const event = socket.encrypted ? 'secureConnect' : 'connect';
      const detach = host.attach(
        'clients',
        socket,
        event,
        () => detach() ?? onSocket(request, socket),
        'prependListener',
      );
      return void calls.taken(socket, state.head);
    }
    state.head.ended = true;
    state.head = calls.stampFor(state.head.work, EXCHANGE, socket, state.origin, state.head);
    calls.taken(socket, state.head, state.head.start);
    sockets?.serve(socket, state);
  }

  /** @param {object} request @param {unknown} [error] */
  function end(request, error) {
    const state = open.get(request);
    if (!state) return;
    open.set(request, null);
    table.end(state.slot, now());
    if (state.head) state.head.ended = true;
    if (state.head?.work && isTimeOut(error)) Wait.of(state.head).timedOut = true;
  }

  /** @param {{ request: ClientRequest }} message */
  function onClientRequest({ request }) {
    if (open.has(request) || request.destroyed) return;
    begin(request, originOf(request), /** @type {any} */ (request).agent);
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
      nextTick(() => response?.complete && end(request));
      host.attach('clients', response, 'end', () => end(request), 'prependListener');
    },
  });

  return {
    handed,
    /** @param {any} message */
    'net.client.socket': ({ socket }) => calls && followConnecting(host, calls, socket),
    /** @param {any} message */
    'undici:request:create'({ request }) {
      // An upgraded call never reports an end.
      if (!request.upgrade && request.method !== 'CONNECT')
        begin(request, withoutUser(request.origin), undefined);
    },
    // Node 20 has only the second, which comes once the call has a socket.
    'http.client.request.created': onClientRequest,
    'http.client.request.start': onClientRequest,
    /** @param {any} message */
    'http2.client.stream.created'({ stream, headers }) {
      const { ':scheme': scheme, ':authority': authority, ':path': path } = headers;
      const isGrpc = String(headers['content-type']).startsWith('application/grpc');
      const what = isGrpc ? grpcCall(authority, path) : withoutUser(`${scheme}://${authority}`);
      calls?.stamp(STREAM, stream, what, what.length);
    },
  };
}

module.exports = { followClients };
