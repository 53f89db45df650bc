// Stands in for PostgreSQL, so that the demo needs no server. It speaks just enough of the protocol
// for the real pg driver, finds no rows, and is slow for one table.

const { once } = require('node:events');
const net = require('node:net');

const ORDERS_MS = 790;

/** A letter, a length that counts itself, and the body. */
function message(letter, body) {
  const head = Buffer.alloc(5, letter);
  head.writeUInt32BE(body.length + 4, 1);
  return Buffer.concat([head, Buffer.from(body)]);
}

const READY = message('Z', 'I');
const WELCOME = Buffer.concat([message('R', '\0\0\0\0'), READY]);
const NO_ROWS = Buffer.concat([message('C', 'SELECT 0\0'), READY]);

function converse(socket) {
  socket.on('error', () => {});
  socket.once('data', () => {
    socket.write(WELCOME);
    socket.on('data', (query) => {
      if (query.toString('latin1', 0, 1) !== 'Q') return; // A goodbye has no reply.
      setTimeout(() => socket.write(NO_ROWS), query.includes('FROM orders') ? ORDERS_MS : 0);
    });
  });
}

/** Returns its URL. */
async function startDatabase() {
  const server = net.createServer(converse);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `postgres://shop@127.0.0.1:${server.address().port}/shop`;
}

module.exports = { startDatabase };
