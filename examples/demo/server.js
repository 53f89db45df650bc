// A small shop on plain node:http. run.js starts it with a log file and two services' URLs.

const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { Pool } = require('pg');
const windowprof = require('windowprof');
const work = require('./work');

const [file, payments, connectionString] = process.argv.slice(2);

windowprof.start({ file, slowMs: 300, hangMs: 1500, attribute: true, tags: { service: 'shop' } });

/** Work that belongs to no request. run.js says when, in place of a timer or a queue. */
const chores = {
  'reload catalogue': work.reloadCatalogue,
  'rebuild index': () => windowprof.track('rebuild index', work.rebuildIndex, { tags: { v: 2 } }),
  'plan deliveries': work.planDeliveries,
};

function pay() {
  return new Promise((resolve, reject) => {
    const call = http.request(payments, { method: 'POST' }, (res) =>
      res.resume().on('end', resolve),
    );
    call.on('error', reject).end();
  });
}

const pool = new Pool({ connectionString, max: 3 });

async function listOrders() {
  const { rows } = await pool.query("SELECT * FROM orders WHERE customer = 'ada'");
  return rows;
}

/** It gives its connection back only if there is something to refund. */
async function refund() {
  const client = await pool.connect();
  const { rows } = await client.query('SELECT * FROM payments');
  if (rows.length === 0) return;
  client.release();
}

const readCache = () => sleep(15);

async function readCart() {
  for (let item = 0; item < 8; item++) await readCache();
}

/** By method and first path segment. */
const routes = {
  'GET home': work.renderHome,
  'GET orders': listOrders,
  'GET products': readCache,
  'GET customers': work.renderOrderHistory,
  'GET cart': readCart,
  'GET search': (url) => work.validateQuery(url.searchParams.get('q')),
  'GET export': work.loadAllRows,
  'POST invoices': work.renderPdf,
  'POST checkout': pay,
  'POST refund': refund,
  'POST login': () => work.checkPassword('correct horse'),
};

async function handle(req, res) {
  const url = new URL(req.url, 'http://localhost');
  const route = routes[`${req.method} ${url.pathname.split('/')[1]}`];
  await route?.(url);
  res.writeHead(route ? 200 : 404).end();
}

const server = http.createServer(handle);
server.listen(0, '127.0.0.1', () => process.send(server.address().port));

process.on('message', async (chore) => {
  await chores[chore]();
  process.send('done');
});
process.on('disconnect', () => process.exit());
