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

/** Whether a request's body is worth keeping for its label. Apollo's own server answers at the root. @param {string} target */
const namesOperation = (target) => target === '/' || target.includes('graphql');

/** The type and name of the operation that is to run. @param {any} request `query` and `operationName`. */
function graphqlOperation({ query, operationName }) {
  if (typeof query !== 'string') return undefined;
  let depth = 0;
  // Strings and comments are matched only to be passed over.
  const tokens =
    /"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|#.*|[{}]|\b(query|mutation|subscription)\s+(\w+)(?=\s*[{(@])/g;
  for (const [token, type, name] of query.slice(0, 16_384).matchAll(tokens)) {
    depth += Number(token === '{') - Number(token === '}');
    if (name && depth === 0 && (!operationName || name === operationName)) return { type, name };
  }
}

/** @param {any} req @param {string} target @param {Buffer | undefined} body */
function graphqlRequest(req, target, body) {
  const search = target.indexOf('?');
  if (!body && search >= 0) return Object.fromEntries(new URLSearchParams(target.slice(search)));
  try {
    return JSON.parse(String(body)) ?? {};
  } catch {
    return Object.getOwnPropertyDescriptor(req, 'body')?.value ?? {}; // It was longer than what is kept.
  }
}

class Operations {
  #graphql = new Vocabulary();
  #trpc = new Vocabulary();
  #grpc = new Vocabulary();

  /** @param {any} req @param {any} outgoing @param {string} path @param {string} target @param {Buffer | undefined} body */
  of(req, outgoing, path, target, body) {
    const status = outgoing?.headersSent ? outgoing.statusCode : 200;
    if (status === 404) return undefined;
    if ((body || path !== '/') && namesOperation(path) && status !== 400) {
      const operation = graphqlOperation(graphqlRequest(req, target, body));
      return operation && `${operation.type} ${this.#graphql.admit(operation.name)}`;
    }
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

module.exports = { Operations, Vocabulary, namesOperation };
