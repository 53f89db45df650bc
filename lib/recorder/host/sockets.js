// Gives what an outbound socket reads to the request that it serves, or to nobody. Left alone, a
// pooled socket's callbacks run for ever in the context of the request that opened it.
//
// Node refreshes a socket's idle timer before each write and each read, by `_unrefTimer`. That
// returns before any callback runs, so wrapping it adds no frame to the application's stack traces.

const { executionAsyncId } = require('node:async_hooks');
const { Socket } = require('node:net');
const { now } = require('../clock');
const { nearestOpen } = require('../requests/family');

/** @import { Wait } from '../requests/waits/wait' */
/** @import { Work } from '../requests/work' */

/**
 * @typedef {object} Listener
 * @property {(work: Work, socket: Socket) => Wait | undefined} asked A question begins on a socket that no driver tells of.
 * @property {(question: Wait | undefined, socket: Socket, bytes: unknown) => void} sent
 * @property {(question: Wait) => void} confused No reply can be told to be its own.
 * @property {(work: Work | undefined, socket: Socket, call: Wait | undefined, from: number) => void} read
 *   `from` is when it last read, if there is no call.
 * @property {() => void} answering A socket to a client is about to be written to.
 */

/** How long replies cannot be told apart, after several requests had questions open at once. */
const MIXED_MS = 1000;

/** The methods of a handle that take the bytes. They never throw, and never call back at once. */
const WRITES = ['writeBuffer', 'writev', 'writeUtf8String', 'writeLatin1String'];

class Conversation {
  /** @param {Sockets} sockets @param {Work | undefined} work @param {number} bytesRead */
  constructor(sockets, work, bytesRead) {
    this.sockets = sockets;
    this.serves = work;
    /** What it is answering. @type {Wait | undefined} */
    this.call = undefined;
    /** The same, from a driver that knows better than the writes tell. @type {(() => Wait | undefined) | undefined} */
    this.answering = undefined;
    /** Whether more than one request has written to it. */
    this.isShared = false;
    this.mixedUntil = 0;
    this.unanswered = false;
    this.readAt = 0;
    /** The async id under which its reads call back. */
    this.readId = -1;
    this.bytesRead = bytesRead;
    /** The one whose writes are being looked at. @type {unknown} */
    this.handle = undefined;
    /** @type {(() => void) | undefined} */
    this.untap = undefined;
  }
}

/** A socket can outlast a run. @type {WeakMap<object, Conversation>} */
const conversations = new WeakMap();

class Sockets {
  /** @type {Listener | undefined} */
  listener;
  /** Whether it wants to hear of `answering`. */
  watching = false;
  /** The outbound socket that read last. @type {Socket | undefined} */
  lastRead;

  /** The sockets whose writes are being looked at, by handle. @type {WeakMap<object, Socket>} */
  #tapped = new WeakMap();
  /** One for each kind of handle. @type {Set<object>} */
  #fronts = new Set();
  #host;
  #owners;

  /** @param {import('./registry').Registry} host @param {import('./contexts').Owners} owners */
  constructor(host, owners) {
    this.#host = host;
    this.#owners = owners;
    const original = /** @type {any} */ (Socket.prototype)._unrefTimer;
    if (typeof original !== 'function') return;
    const sockets = this;
    const onActivity = host.guard((/** @type {any} */ socket) => this.#onActivity(socket));
    const onServing = host.guard(
      (/** @type {Socket} */ socket) => socket.writableLength > 0 && this.listener?.answering(),
    );
    /** @this {any} */
    function _unrefTimer() {
      if (!this.server) onActivity(this);
      else if (sockets.watching) onServing(this);
      return original.call(this);
    }
    host.define('sockets', Socket.prototype, '_unrefTimer', { value: _unrefTimer });
  }

  /** For a driver that knows which call the socket is answering at any moment. @param {object} socket @param {() => Wait | undefined} answering */
  serve(socket, answering) {
    const conversation = this.#conversationOf(socket);
    if (conversation.answering === answering) return;
    if (conversation.call) this.listener?.confused(conversation.call);
    conversation.untap?.();
    conversation.serves = conversation.call = conversation.untap = undefined;
    conversation.answering = answering;
  }

  /** @param {any} socket */
  #conversationOf(socket) {
    let conversation = conversations.get(socket);
    if (conversation?.sockets !== this) {
      conversation?.untap?.();
      conversation = new Conversation(this, this.#owners.current(), socket.bytesRead);
      conversations.set(socket, conversation);
    }
    return conversation;
  }

  /** @param {any} socket */
  #onActivity(socket) {
    if (socket._isStdio || socket.connecting) return;
    const writes = socket.writableLength > 0;
    const conversation = this.#conversationOf(socket);
    if (!conversation.answering) return this.#onUntold(socket, conversation, writes);
    if (writes) return;
    const call = conversation.answering();
    if (call) call.socket = socket;
    this.#onRead(socket, call?.work, call, conversation.readAt);
    if (call?.until !== 0) conversation.readAt = now();
  }

  /** @param {any} socket @param {Conversation} conversation @param {boolean} writes */
  #onUntold(socket, conversation, writes) {
    const { bytesRead } = socket;
    if (bytesRead === conversation.bytesRead && writes) return this.#onWrite(socket, conversation);
    // With no new bytes, it is the end that was read.
    if (
      bytesRead === conversation.bytesRead &&
      !conversation.unanswered &&
      conversation.readAt === 0
    )
      return;
    this.#onRead(socket, conversation.serves, conversation.call, conversation.readAt);
    conversation.readAt = now();
    conversation.bytesRead = bytesRead;
    conversation.readId = executionAsyncId();
    conversation.unanswered = false;
    conversation.call = undefined;
  }

  /** @param {Socket} socket @param {Work | undefined} served @param {Wait | undefined} call @param {number} from */
  #onRead(socket, served, call, from) {
    const work = nearestOpen(served);
    // Entering costs more than all else here. A promise's job has its context anyway, and one piece
    // of a reply is too little work to matter, unless it would be put down to somebody else.
    if (!call?.promise || call.pieces++ > 0 || work?.family?.watch || this.#owners.current())
      this.#owners.enter(work);
    this.lastRead = socket;
    this.listener?.read(work, socket, call, from);
  }

  /** @param {any} socket @param {Conversation} conversation */
  #onWrite(socket, conversation) {
    const writer = this.#owners.current();
    const { serves, unanswered, call } = conversation;
    conversation.isShared ||= writer !== serves;
    if (conversation.isShared) {
      const time = now();
      if (unanswered && writer !== serves && (conversation.mixedUntil > time || (writer && serves)))
        conversation.mixedUntil = time + MIXED_MS;
      // A driver that writes from inside a read is sending the next of its queue, for whomever.
      const unknown = conversation.mixedUntil > time || executionAsyncId() === conversation.readId;
      conversation.serves = unknown ? undefined : writer;
    }
    conversation.unanswered = true;
    if (!this.listener || (call && conversation.serves === serves)) return;
    if (call) this.listener.confused(call);
    conversation.call = conversation.serves && this.listener.asked(conversation.serves, socket);
    if (socket._handle !== conversation.handle) this.#tap(socket, conversation);
  }

  /** @param {any} socket @param {Conversation} conversation */
  #tap(socket, conversation) {
    const handle = socket._handle;
    conversation.untap?.();
    conversation.handle = handle;
    if (!handle) return;
    this.#tapped.set(handle, socket);
    conversation.untap = this.#host.front(
      'sockets',
      handle,
      this.#frontOf(Object.getPrototypeOf(handle)),
    );
  }

  /** @param {any} prototype Of a kind of handle. */
  #frontOf(prototype) {
    const known = [...this.#fronts].find((front) => Object.getPrototypeOf(front) === prototype);
    if (known) return known;
    const tell = this.#host.guard((/** @type {object} */ handle, /** @type {unknown} */ bytes) => {
      const socket = this.#tapped.get(handle);
      if (socket) this.listener?.sent(this.#conversationOf(socket).call, socket, bytes);
    });
    const front = Object.create(prototype);
    for (const name of WRITES.filter((name) => prototype[name])) {
      /** @this {object} @param {unknown[]} args */
      const value = function (...args) {
        tell(this, args[1]);
        return Reflect.apply(prototype[name], this, args);
      };
      this.#host.shadow('sockets', front, name, { value });
    }
    this.#fronts.add(front);
    return front;
  }
}

module.exports = { Sockets };
