// Finds Node's own request behind a framework's.

const { Readable } = require('node:stream');

/**
 * Node's request, or its HTTP/2 stream, behind Express's, Fastify's or Koa's request, or Koa's or
 * Hono's context. Anything else is given back as it is.
 * @param {any} req
 * @returns {any}
 */
function incomingOf(req) {
  try {
    const bindings = req?.env?.server ?? req?.env;
    const found = [req, req?.raw, bindings?.incoming, req?.req].find(isReadable) ?? req;
    return isReadable(found?.stream) && found.httpVersionMajor === 2 ? found.stream : found;
  } catch {
    return req; // A getter of the application's threw.
  }
}

/** @param {unknown} value */
const isReadable = (value) => value instanceof Readable;

module.exports = { incomingOf };
