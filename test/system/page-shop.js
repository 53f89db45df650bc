// The application whose logs page-traffic.js collects. Arguments: windowprof's path, the log, and the
// address of the service that it calls.

const { execFileSync } = require('node:child_process');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');

const [library, file, upstream] = process.argv.slice(2);
const windowprof = require(library);

const PRICING_MS = 150;

function priceItems() {
  let price = 0;
  for (const end = Date.now() + PRICING_MS; Date.now() < end; ) {
    for (let i = 0; i < 1e5; i++) price += Math.sqrt(i);
  }
  return price;
}

function buildReport() {
  let sum = 0;
  for (const end = Date.now() + 400; Date.now() < end; ) {
    for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i);
  }
  return sum;
}

function planRoutes() {
  let length = 0;
  for (const end = Date.now() + 1300; Date.now() < end; ) {
    for (let i = 0; i < 1e5; i++) length += Math.sqrt(i);
  }
  return length;
}

function exportRows() {
  const rows = [];
  for (const end = Date.now() + 400; Date.now() < end; ) {
    for (let i = 0; i < 2e4; i++) rows[i] = { i, cells: [i, `row ${i}`] };
  }
  return rows.length;
}

async function ask(ms) {
  const response = await fetch(`${upstream}/${ms}`);
  return await response.text();
}

async function loadPrices() {
  for (let call = 1; call <= 12; call++) await ask(call === 10 ? 350 : 10);
}

async function listOrders() {
  await sleep(600);
  return 'orders';
}

const ROUTES = {
  '/home': () => 'home',
  '/checkout': priceItems,
  '/report': buildReport,
  '/export': exportRows,
  '/plan': planRoutes,
  '/prices': loadPrices,
  '/orders': listOrders,
};

const CHORES = {
  hang: planRoutes,
  'native hang': () => execFileSync('sleep', ['1.3']),
};

async function handle(request, response) {
  const result = await ROUTES[request.url]();
  response.end(String(result));
}

const server = http.createServer(handle).listen(0, '127.0.0.1', async () => {
  // Loading fetch is slow, and is no part of any test.
  await ask(0);
  const limits = { slowMs: 120, stallMs: 300, hangMs: 800, maxRecordsPerMinute: 600 };
  windowprof.start({ file, attribute: true, ...limits });
  process.send(server.address().port);
});

process.on('message', (chore) => {
  CHORES[chore]();
  process.send('done');
});
process.on('disconnect', () => windowprof.stop().then(() => process.exit()));
