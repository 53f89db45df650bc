// Gives what an outbound socket reads to the request that it serves, or to nobody. Left alone, a
// pooled socket's callbacks run for ever in the context of the request that opened it.
//
// Node refreshes a socket's idle timer before each write and each read, by `_unrefTimer`. That
// returns before any callback runs, so wrapping it adds no frame to the application's stack traces.

const { executionAsyncId } = require('node:async_hooks');
const { Socket } = require('node:net');
const { now } = require('../clock');
const { nearestOpen } = require('../requests/family');
const { Wait } = require('../requests/waits/call');
const { describeExchange, noteSent } = require('../requests/waits/wire');

/** @import { Call, Kind } from '../requests/waits/call' */
/** @import { Line } from '../requests/waits/lines' */
/** @import { Work } from '../requests/work' */

/** What is written to a socket that no driver tells of. It is open until the next read. @type {Kind} */
const QUESTION = {
  role: 'call',
  describe: describeExchange,
  isOpen: ({ subject }) => !subject.destroyed,
};

/** How long replies cannot be told apart, after several requests had questions open at once. */
const MIXED_MS = 1000;

/** The methods of a handle that take the bytes. They never throw, and never call back at once. */
const WRITES = ['writeBuffer', 'writev', 'writeUtf8String', 'writeLatin1String'];

class Conversation {
  /** @param {Sockets} sockets @param {Work | undefined} work @param {number} bytesRead */
  constructor(sockets, work, bytesRead) {
    this.sockets = sockets;
    this.serves = work;
    /** The last question, whose reply may come in many pieces. @type {Call | undefined} */
    this.call = undefined;
    /** From a driver that knows better than the writes tell. @type {Pick<Line, 'head'> | undefined} */
    this.line = undefined;
    /** Whether more than one request has written to it. */
    this.isShared = false;
    this.mixedUntil = 0;
    this.unanswered = false;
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
  /** The socket that no driver has told of that read last. @type {Socket | undefined} */
  lastRead;
  /** Hears of each such read, before it is handed over. @type {Set<() => void>} */
  onUntold = new Set();

  /** The sockets whose writes are being looked at, by handle. @type {WeakMap<object, Socket>} */
  #tapped = new WeakMap();
  /** One for each kind of handle. @type {Set<object>} */
  #fronts = new Set();
  #host;
  #owners;
  #calls;

  /**
   * @param {import('./registry').Registry} host @param {import('./contexts').Owners} owners
   * @param {import('../requests/waits/calls').Calls | undefined} calls
   */
  constructor(host, owners, calls) {
    this.#host = host;
    this.#owners = owners;
    this.#calls = calls;
    const original = /** @type {any} */ (Socket.prototype)._unrefTimer;
    if (typeof original !== 'function') return;
    const onActivity = host.guard((/** @type {any} */ socket) => this.#onActivity(socket));
    /** @this {any} */
    function _unrefTimer() {
      if (!this.server) onActivity(this);
      return original.call(this);
    }
    host.define('sockets', Socket.prototype, '_unrefTimer', { value: _unrefTimer });
  }

  /** Gives each of a socket's reads to the call at the head of a line, or with no line goes by the writes again. @param {object} socket @param {Conversation['line']} line */
  serve(socket, line) {
    const conversation = this.#conversationOf(socket);
    // The driver's own stamp stands for it.
    if (conversation.call?.isOpen) Wait.of(conversation.call).count = 0;
    if (conversation.call) conversation.call.ended = true;
    conversation.untap?.();
    conversation.serves = conversation.call = conversation.untap = conversation.handle = undefined;
    conversation.bytesRead = /** @type {Socket} */ (socket).bytesRead;
    conversation.line = line;
  }

  /** The same, for a driver that says so at each call. @param {Line} line @param {object | undefined} socket TLS and a reconnection replace it. */
  carry(line, socket) {
    if (socket === line.socket) return;
    if (line.socket) this.serve(line.socket, undefined);
    line.socket = socket;
    if (socket) this.serve(socket, line);
  }

  /** @param {any} socket */
  #conversationOf(socket) {
    let conversation = conversations.get(socket);
    if (conversation?.sockets !== this) {
      conversation?.untap?.();
      conversation = new Conversation(this, this.#owners.current(), socket.bytesRead);
      conversations.set(socket, conversation);
      void socket.remoteAddress; // It is kept once it has been asked for, and gone once the socket closes.
    }
    return conversation;
  }

  /** @param {any} socket */
  #onActivity(socket) {
    if (socket._isStdio || socket.connecting) return;
    const writes = socket.writableLength > 0;
    const conversation = this.#conversationOf(socket);
    if (!conversation.line) this.#onUntold(socket, conversation, writes);
    else if (!writes) this.#calls?.onRead(conversation.line.head, socket);
  }

  /** @param {any} socket @param {Conversation} conversation @param {boolean} writes */
  #onUntold(socket, conversation, writes) {
    const { bytesRead } = socket;
    const { call, serves } = conversation;
    if (bytesRead === conversation.bytesRead && writes) return this.#onWrite(socket, conversation);
    // With no new bytes, it is the end that was read.
    if (bytesRead === conversation.bytesRead && !conversation.unanswered && conversation.readId < 0)
      return;
    if (call && this.#calls) {
      call.ended = true;
      this.#calls.onRead(call, socket);
    } else {
      this.#owners.enter(nearestOpen(serves));
    }
    conversation.bytesRead = bytesRead;
    conversation.readId = executionAsyncId();
    conversation.unanswered = false;
    this.lastRead = socket;
    for (const listener of this.onUntold) listener();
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
    if (!this.#calls || (call && unanswered && conversation.serves === serves)) return;
    if (call) call.ended = true;
    conversation.call =
      conversation.serves &&
      this.#calls.stamp(QUESTION, socket, undefined, socket.writableLength >> 4);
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
      const call = socket && this.#conversationOf(socket).call;
      if (socket) noteSent(call, socket, bytes);
      // What speaks a database's protocol from the application's own files is a driver in a bundle.
      if (call?.caller?.isDirect && !call.what?.startsWith('socket')) call.caller = null;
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
