// A handler that does next to nothing, which is the worst case for any cost per request.

const fastify = require('fastify');

async function createServer(onServed) {
  const app = fastify();
  app.get('/users/:id', async (request) => {
    onServed();
    return { id: request.params.id, name: 'Ada', admin: false };
  });
  await app.ready();
  return app.server;
}

module.exports = { createServer };
