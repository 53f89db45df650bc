// A handler that makes 400 promises and little else, which is the worst case for promise hooks.

const { setTimeout: sleep } = require('node:timers/promises');
const fastify = require('fastify');

const FIELDS = Array.from({ length: 100 }, (_, id) => ({ id }));

const load = async ({ id }) => id + 1;
const resolveField = async (field) => ({ id: field.id, value: await load(field) });

async function createServer(onServed) {
  const app = fastify();
  app.get('/users/:id', async () => {
    const fields = await Promise.all(FIELDS.map(resolveField));
    onServed();
    return fields;
  });
  app.get('/report', async () => await sleep(700, 'done'));
  await app.ready();
  return app.server;
}

module.exports = { createServer };
