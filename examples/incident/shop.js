const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

const customers = Array.from({ length: 20_000 }, (_, id) => ({ id, region: id % 9 }));
const orders = Array.from({ length: 30_000 }, (_, id) => ({ customer: id % 20_000, cents: id }));

function salesByRegion() {
  const totals = {};
  for (const order of orders) {
    const { region } = customers.find(({ id }) => id === order.customer);
    totals[region] = (totals[region] ?? 0) + order.cents;
  }
  return totals;
}

async function readCart() {
  await sleep(40);
  return [];
}

async function handle(req, res) {
  res.end(JSON.stringify(req.url === '/report' ? salesByRegion() : await readCart()));
}

http.createServer(handle).listen(process.env.PORT ?? 3000, '127.0.0.1');
