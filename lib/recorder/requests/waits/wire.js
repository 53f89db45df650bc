// The words for a question on a socket that no driver tells of, from the first bytes that were sent.
// So a driver that is bundled, or older or newer than its file knows, still has its service.

const { describeSocket, mongoCall, redisCall, sqlCall } = require('./words');

const MAX_READ = 16_384;
const MAX_STATEMENTS = 256;
const MAX_REMEMBERED = 512;

const PARSE = 0x50;
const MONGO_MESSAGE = 2013;
const MYSQL_COMMANDS = { query: 0x03, prepare: 0x16, execute: 0x17 };

/** PostgreSQL's prepared statements, by socket and name. @type {WeakMap<object, Map<string, Buffer>>} */
const prepared = new WeakMap();

/** The NUL-terminated text at `at`, and where the next field begins. @param {Buffer} bytes @param {number} at @returns {[string, number]} */
function field(bytes, at) {
  const end = bytes.indexOf(0, at);
  return end < 0
    ? [bytes.toString('utf8', at), bytes.length]
    : [bytes.toString('utf8', at, end), end + 1];
}

/** A letter and a length. Text has no NUL, and no message is as long as 256 MB. @param {Buffer} bytes */
const isPostgres = (bytes) =>
  bytes.length > 6 &&
  'QPB'.includes(String.fromCharCode(bytes[0])) &&
  bytes[1] < 9 &&
  bytes.readUInt32BE(1) > 4;

/** @param {Buffer} bytes @param {object} socket @returns {string | undefined} */
function postgresStatement(bytes, socket) {
  const [first, next] = field(bytes, 5);
  if (bytes[0] === PARSE) return field(bytes, next)[0];
  if (bytes[0] !== 0x42) return first;
  const parse = prepared.get(socket)?.get(field(bytes, next)[0]);
  return parse && postgresStatement(parse, socket);
}

/** The commands whose value is a collection. Others have a user, a role or a database there. */
const ON_COLLECTIONS =
  /^(?:aggregate|collMod|count|create|createIndexes|delete|distinct|drop|dropIndexes|find|findAndModify|insert|killCursors|listIndexes|mapReduce|update)$/;

/** A command's first key is its name. @param {Buffer} bytes */
function mongoNames(bytes) {
  if (bytes[20] !== 0) return [];
  const [command, next] = field(bytes, 26);
  return bytes[25] === 2 && ON_COLLECTIONS.test(command)
    ? [command, field(bytes, next + 4)[0]]
    : [command];
}

/** @param {import('./call').Call | undefined} question @param {object} socket @param {any} data As a handle's write takes it. */
function noteSent(question, socket, data) {
  const first = Array.isArray(data) ? (data[0]?.chunk ?? data[0]) : data;
  if (question)
    question.detail ??= first?.length > MAX_READ ? Buffer.from(first.slice(0, MAX_READ)) : first;
  if (first?.[0] !== PARSE || !Buffer.isBuffer(first) || !isPostgres(first)) return;
  const statements = prepared.get(socket) ?? new Map();
  prepared.set(socket, statements);
  if (statements.size >= MAX_STATEMENTS) statements.delete(statements.keys().next().value);
  // A name that is cut would read as another.
  const head =
    first.length > MAX_REMEMBERED
      ? first.subarray(0, first.lastIndexOf(0x20, MAX_REMEMBERED) + 1)
      : first;
  if (head.length > 5) statements.set(field(first, 5)[0], Buffer.from(head));
}

/** @param {any} socket @param {unknown} sent */
function describeExchange(socket, sent) {
  const [host, port] = [socket._host ?? socket.remoteAddress, socket.remotePort];
  const bytes =
    typeof sent === 'string'
      ? Buffer.from(sent.slice(0, 100))
      : Buffer.isBuffer(sent)
        ? sent.subarray(0, MAX_READ)
        : Buffer.alloc(0);
  const length = /** @type {Buffer | undefined} */ (sent)?.length;
  const command = /^\*\d+\r\n\$\d+\r\n([\w.]*)/.exec(bytes.toString('latin1', 0, 60));
  if (command) return redisCall(host, port, command[1]);
  if (bytes.length > 30 && bytes.readUInt32LE(12) === MONGO_MESSAGE)
    return mongoCall(host, port, mongoNames(bytes));
  if (
    bytes.length > 5 &&
    (bytes.readUInt32LE(0) + 4 === length || (length === MAX_READ && bytes[3] === 0)) &&
    Object.values(MYSQL_COMMANDS).includes(bytes[4])
  ) {
    // MySQL 8 puts two bytes for its query attributes before the text.
    const sql =
      bytes[4] === MYSQL_COMMANDS.execute
        ? undefined
        : bytes.toString('utf8', bytes[5] === 0 ? 7 : 5);
    return sqlCall('mysql', host, port, sql);
  }
  return isPostgres(bytes)
    ? sqlCall('postgres', host, port, postgresStatement(bytes, socket))
    : describeSocket(socket);
}

module.exports = { describeExchange, noteSent };
