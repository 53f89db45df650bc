// Labels for the protocols in which many operations share one route: GraphQL, tRPC and gRPC. They are
// read from the request itself, so any server library will do. Clients choose these names, so only
// so many are ever used.

const { GRPC_METHOD } = require('../waits/words');

const MAX_NAMES = 200;
const NAME = /^[A-Za-z_][\w.,:/ -]{0,99}$/;
const GRPC_UNIMPLEMENTED = 12;

/** The first so many names, and `(other)` for the rest and for what looks like no name. */
class Vocabulary {
  /** @type {Set<string>} */
  #names = new Set();

  /** @param {string} name */
  admit(name) {
    if (this.#names.size < MAX_NAMES && NAME.test(name) && !/\d{4}/.test(name))
      this.#names.add(name);
    return this.#names.has(name) ? name : '(other)';
  }
}

/** As much of a request as is read for its label. */
const MAX_READ = 16_384;

/** Only a request to such a path is taken for GraphQL by its query string. @param {string} path */
const isGraphqlPath = (path) => path.includes('graphql');

/** Strings and comments are matched only to be passed over. Each also ends with the text, so that none is tried twice. */
const GRAPHQL_TOKENS = /"""[\s\S]*?(?:"""|$)|"(?:[^"\\]|\\[\s\S]?)*"?|#.*|\w+|[{}(@]/g;

/** The type and name of the operation that is to run. @param {any} request `query` and `operationName`. */
function graphqlOperation({ query, operationName }) {
  if (typeof query !== 'string') return undefined;
  let [depth, type, name] = [0, '', ''];
  for (const [token] of query.slice(0, MAX_READ).matchAll(GRAPHQL_TOKENS)) {
    const opens =
      depth === 0 && /^[{(@]$/.test(token) && /^(?:query|mutation|subscription)$/.test(type);
    if (opens && /^\w/.test(name) && (!operationName || name === operationName))
      return { type, name };
    depth += Number(token === '{') - Number(token === '}');
    [type, name] = [name, token];
  }
}

/** A JSON string under one of the two keys that name an operation. The text may end inside it. */
const GRAPHQL_KEYS = /"(query|operationName)"\s*:\s*"((?:[^"\\]|\\u\w{4}|\\[^u])*)/g;

/** Whether a body is worth keeping for its label. @param {unknown} chunk Its first piece. @returns {chunk is Buffer | string} */
const mayNameOperation = (chunk) =>
  typeof chunk === 'string' ? chunk[0] === '{' : Buffer.isBuffer(chunk) && chunk[0] === 0x7b;

/** @param {any} req @param {string} path @param {string} target @param {Buffer | string | undefined} body */
function graphqlRequest(req, path, target, body) {
  const search = target.indexOf('?');
  if (!body)
    return search >= 0 && isGraphqlPath(path)
      ? Object.fromEntries(new URLSearchParams(target.slice(search)))
      : {};
  const parsed = Object.getOwnPropertyDescriptor(req, 'body')?.value;
  if (typeof parsed?.query === 'string') return parsed;
  const text =
    typeof body === 'string' ? body.slice(0, MAX_READ) : body.toString('utf8', 0, MAX_READ);
  try {
    if (body.length < MAX_READ) return JSON.parse(text);
  } catch {
    // It came in several pieces.
  }
  const found = [...text.matchAll(GRAPHQL_KEYS)].reverse();
  return Object.fromEntries(
    found.map(([, key, value]) => [
      key,
      value.replace(/\\(.)/g, (_, c) => ('nr'.includes(c) ? '\n' : c === 't' ? ' ' : c)),
    ]),
  );
}

class Operations {
  #graphql = new Vocabulary();
  #trpc = new Vocabulary();
  #grpc = new Vocabulary();

  /** @param {any} req @param {any} outgoing @param {string} path @param {string} target @param {Buffer | string | undefined} body */
  of(req, outgoing, path, target, body) {
    const status = outgoing?.headersSent ? outgoing.statusCode : 200;
    if (status === 404) return undefined;
    const operation = status !== 400 && graphqlOperation(graphqlRequest(req, path, target, body));
    if (operation) return `${operation.type} ${this.#graphql.admit(operation.name)}`;
    // tRPC's standalone server has no prefix, but says what it is in `vary`.
    const procedures =
      /\/trpc\/([^/]+)$/.exec(path)?.[1] ??
      (outgoing?._header?.includes('trpc-accept') && path.slice(path.lastIndexOf('/') + 1));
    return procedures
      ? `trpc ${this.#trpc.admit([...new Set(procedures.split(/,|%2C/i))].sort().join())}`
      : undefined;
  }

  /** @param {string} path @param {number | undefined} status */
  ofGrpc(path, status) {
    const name =
      GRPC_METHOD.test(path) && status !== GRPC_UNIMPLEMENTED
        ? this.#grpc.admit(path.slice(1))
        : '(other)';
    return `grpc ${name === '(other)' ? name : path}`;
  }
}

module.exports = { Operations, Vocabulary, mayNameOperation };
