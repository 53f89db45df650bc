// The words for a wait: `SERVICE ADDRESS DETAIL`. Only what has the
// look of an address or a name gets through.

/** @import { Dialect } from './sql' */

const SOCKET_PATH = /^\/[\w./-]{1,60}$/;
const COMMAND = /^[A-Z][A-Z_.]{0,31}$/i;

const NAME = /^[A-Z_][\w.$-]{0,63}$/i;
const GRPC_METHOD = /^\/[A-Z_][\w.]{0,99}\/[A-Z_]\w{0,63}$/i;

/** The two waits that are the client's doing. */
const CLIENT = { upload: 'client upload', download: 'client download' };

/** @param {unknown} host @param {unknown} port */
function addressOf(host, port) {
  if (typeof host !== 'string' || !/^[\w.:%-]{1,100}$/.test(host)) return '';
  const name = host.includes(':') ? `[${host}]` : host;
  return port === undefined ? name : `${name}:${port}`;
}

/** Where a socket leads, by name if it was given one. @param {any} socket */
const peerOf = (socket) => addressOf(socket._host ?? socket.remoteAddress, socket.remotePort);

/** @param {any} socket */
const describeSocket = (socket) => `socket ${peerOf(socket)}`.trim();

/** @param {string} service @param {unknown} host Or the path of a socket. @param {unknown} port @param {string} [detail] */
function callTo(service, host, port, detail = '') {
  const isPath = typeof host === 'string' && SOCKET_PATH.test(host);
  const address = isPath ? host : addressOf(host, Number(port) || undefined);
  return `${service} ${address && `${address} ${detail}`}`.trim();
}

/** @param {string} service @param {unknown} host @param {unknown} port */
const poolOf = (service, host, port) => `pool ${callTo(service, host, port)}`;

/** An application sends the same few statements again and again. */
const MAX_REMEMBERED = 128;
const MAX_REMEMBERED_LENGTH = 1024;

/** The verb and the table, by statement. @type {Record<Dialect, Map<string, string>>} */
const remembered = { postgres: new Map(), mysql: new Map() };

/** The parser is loaded when words are first asked for. @type {typeof import('./sql') | undefined} */
let parser;

/** @param {unknown} sql @param {Dialect} dialect */
function detailOf(sql, dialect) {
  parser ??= require('./sql');
  if (typeof sql !== 'string' || sql.length > MAX_REMEMBERED_LENGTH)
    return parser.describeSql(sql, dialect);
  const known = remembered[dialect];
  let detail = known.get(sql);
  if (detail === undefined) {
    if (known.size >= MAX_REMEMBERED) known.clear();
    detail = parser.describeSql(sql, dialect);
    known.set(sql, detail);
  }
  return detail;
}

/** @param {Dialect} service @param {unknown} host @param {unknown} port @param {unknown} sql */
const sqlCall = (service, host, port, sql) => callTo(service, host, port, detailOf(sql, service));

/** @param {unknown} host @param {unknown} port @param {unknown} command */
function redisCall(host, port, command) {
  const name = typeof command === 'string' && COMMAND.test(command) ? command.toUpperCase() : '';
  return callTo('redis', host, port, name);
}

/** @param {unknown} host @param {unknown} port @param {string[]} names A command, and its collection. */
const mongoCall = (host, port, names) =>
  callTo('mongodb', host, port, names.filter((name) => NAME.test(name)).join(' '));

/** @param {unknown} authority @param {unknown} path */
function grpcCall(authority, path) {
  const address = /^[\w.:[\]-]{1,100}$/.test(String(authority)) ? authority : '';
  return `grpc ${address && `${address} ${GRPC_METHOD.test(String(path)) ? path : ''}`}`.trim();
}

module.exports = {
  CLIENT,
  GRPC_METHOD,
  addressOf,
  callTo,
  describeSocket,
  grpcCall,
  mongoCall,
  poolOf,
  redisCall,
  sqlCall,
};
