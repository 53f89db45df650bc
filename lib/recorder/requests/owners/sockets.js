// Gives what an outbound socket reads to the request that it serves, or to nobody. Left alone, a
// pooled socket's callbacks run for ever in the context of the request that opened it.
//
// Node refreshes a socket's idle timer before each write and each read, by `_unrefTimer`. That
// returns before any callback runs, so wrapping it adds no frame to the application's stack traces,
// as wrapping write() and push() would.

const { executionAsyncId } = require('node:async_hooks');
const { Socket } = require('node:net');
const { now } = require('../../clock');
const { nearestOpen } = require('../family');

/** @import { Work } from '../work' */

class Conversation {
  /** @type {Work | undefined} */
  serves;
  /**
   * `private`: only one request has written to it. `shared`: several have, in turn. `mixed`: several
   * have at once, so that no reply can be told from another. `told`: a driver says whom it serves.
   * @type {'private' | 'shared' | 'mixed' | 'told'}
   */
  use = 'private';
  unanswered = false;
  /** When it last read, or began a question. */
  activeAt = 0;
  /** The async id under which its reads call back. */
  readId = -1;
  bytesRead = 0;

  /** @param {Work | undefined} work */
  constructor(work) {
    this.serves = work;
  }

  /** @param {Work | undefined} writer */
  wrote(writer) {
    if (!this.unanswered) this.activeAt = now();
    if (this.use === 'private' && writer !== this.serves) this.use = 'shared';
    if (this.use === 'shared') {
      if (this.unanswered && writer !== this.serves && writer && this.serves) this.use = 'mixed';
      // A driver that writes from inside a read is sending the next of its queue, for whomever.
      const unknown = this.use === 'mixed' || executionAsyncId() === this.readId;
      this.serves = unknown ? undefined : writer;
    }
    this.unanswered = true;
  }

  /** @param {number} bytesRead */
  read(bytesRead) {
    this.bytesRead = bytesRead;
    this.readId = executionAsyncId();
    this.unanswered = false;
    this.activeAt = now();
  }
}

class Sockets {
  /** `from` is when the socket was last active, or 0. @type {(work: Work, socket: Socket, from: number) => void} */
  onRead = () => {};
  /** The outbound socket that read last. @type {Socket | undefined} */
  lastRead;

  /** @type {WeakMap<object, Conversation>} */
  #conversations = new WeakMap();
  #owners;
  #active = true;
  #restore = () => {};

  /** @param {import('./index').Owners} owners */
  constructor(owners) {
    this.#owners = owners;
    const prototype = /** @type {any} */ (Socket.prototype);
    const original = prototype._unrefTimer;
    if (typeof original !== 'function') return;

    const sockets = this;
    /** @this {any} */
    function _unrefTimer() {
      if (!this.server && !this._isStdio && sockets.#active) sockets.#onActivity(this);
      return original.call(this);
    }
    prototype._unrefTimer = _unrefTimer;
    this.#restore = () => {
      if (prototype._unrefTimer === _unrefTimer) prototype._unrefTimer = original;
    };
  }

  /** For a driver that knows better than the writes tell. @param {object} socket @param {Work | undefined} work */
  serve(socket, work) {
    const conversation = this.#conversationOf(socket);
    conversation.use = 'told';
    conversation.serves = work;
  }

  stop() {
    this.#active = false;
    this.#restore();
  }

  /** @param {any} socket */
  #conversationOf(socket) {
    let conversation = this.#conversations.get(socket);
    if (!conversation) {
      conversation = new Conversation(this.#owners.current());
      conversation.bytesRead = socket.bytesRead;
      this.#conversations.set(socket, conversation);
    }
    return conversation;
  }

  /** @param {any} socket */
  #onActivity(socket) {
    const conversation = this.#conversationOf(socket);
    const { bytesRead } = socket;
    if (socket.connecting) return;
    if (bytesRead === conversation.bytesRead && socket.writableLength > 0) {
      conversation.wrote(this.#owners.current());
    } else if (bytesRead !== conversation.bytesRead || conversation.activeAt > 0) {
      // With no new bytes, it is the end that was read.
      const work = nearestOpen(conversation.serves);
      this.#owners.enter(work);
      if (work) this.onRead(work, socket, conversation.activeAt);
      conversation.read(bytesRead);
      this.lastRead = socket;
    }
  }
}

module.exports = { Sockets };
