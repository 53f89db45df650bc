const http = require('node:http');
const { loadOrders, renderOrderHistory } = require('./demo/work');

const server = http.createServer(async (_req, res) => {
  await loadOrders();
  renderOrderHistory();
  res.end('done');
});

server.listen(process.env.PORT ?? 3000, process.env.HOST ?? '127.0.0.1', () => {
  console.log(`listening on port ${server.address().port}`);
});

// An orderly exit writes the records that are still pending.
process.on('SIGTERM', () => server.close());
