const fastify = require('fastify');
const windowprof = require('windowprof');
const { loadOrders, renderOrderHistory } = require('./demo/work');

windowprof.start({ file: 'slow.log', slowMs: 250 });

const app = fastify();

app.addHook('onRequest', async (request) => {
  const { slowMs } = request.routeOptions.config;
  windowprof.annotate(request, { slowMs, tags: { reqId: request.id } });
});
app.addHook('onClose', () => windowprof.stop());

app.get('/customers/:name/orders', async () => {
  await loadOrders();
  renderOrderHistory();
  return 'done';
});

// A long poll is slow on purpose.
app.get('/updates', { config: { slowMs: false } }, async () => {
  await loadOrders();
  return [];
});

app.listen({ port: process.env.PORT ?? 3000, host: '127.0.0.1' }).then(() => {
  console.log(`listening on port ${app.server.address().port}`);
});
