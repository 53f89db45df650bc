const cluster = require('node:cluster');
const http = require('node:http');
const windowprof = require('windowprof');
const { loadOrders, renderOrderHistory } = require('./demo/work');

const WORKERS = 2;

async function handle(_req, res) {
  await loadOrders();
  renderOrderHistory();
  res.end('done');
}

if (cluster.isPrimary) {
  let ready = 0;
  cluster.on('listening', (_worker, { port }) => {
    if (++ready === WORKERS) console.log(`listening on port ${port}`);
  });
  for (let count = 0; count < WORKERS; count++) cluster.fork();
} else {
  windowprof.start({ file: 'slow.log', slowMs: 250, tags: { worker: cluster.worker.id } });
  http.createServer(handle).listen(process.env.PORT ?? 3000, '127.0.0.1');
}
