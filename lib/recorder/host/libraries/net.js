// The steps of making a connection, whichever library asks for it.

const { subscribe } = require('../../requests/channels');
const { addressOf, peerOf } = require('../../requests/waits/resources');

/** @param {any} socket */
const describeConnect = (socket) => `connect ${peerOf(socket)}`.trim();

/** Only a socket that looks a name up has `_host`. @param {any} socket */
const describeFirstStep = (socket) =>
  socket._host ? `dns ${addressOf(socket._host, undefined)}`.trim() : describeConnect(socket);

/** @param {import('../../requests/waits/calls').Calls} calls @param {(error: unknown) => void} onError */
function follow(calls, onError) {
  /** @param {{ socket: any }} message It comes before the socket knows where it will connect. */
  function onSocket({ socket }) {
    const work = calls.current();
    if (!work) return;
    /** @type {import('../../requests/waits/calls').Call | undefined} */
    let step;
    /** @param {(socket: any) => string} [describe] */
    function next(describe) {
      calls.end(step);
      step = describe && calls.begin(work, describe, socket, 'connecting');
      if (step) step.socket = socket;
    }
    next(describeFirstStep);
    socket.once('lookup', () => next(describeConnect));
    socket.once('connect', () => next(socket.encrypted ? describeConnect : undefined));
    if (socket.encrypted) socket.once('secure', () => next());
    socket.once('close', () => next());
  }

  return subscribe({ 'net.client.socket': onSocket }, onError);
}

module.exports = { follow };
