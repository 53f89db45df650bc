// `npm run demo`: sends the example shop fast and slow requests while `windowprof tail` explains
// each record, then writes the page. The optional argument is the folder for the log and the page.

const { execFileSync, fork, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { startDatabase } = require('./database');

const root = path.join(__dirname, '../..');
const cli = path.join(root, 'lib/tools/cli/main.js');
const output = path.resolve(process.argv[2] ?? path.join(root, 'demo-output'));
const log = path.join(output, 'slow.log');
const page = path.join(output, 'report.html');

/** Long enough for an incident's record to be written and shown before the next one begins. */
const CALM_MS = 600;

const INCIDENTS = {
  'A request waits for a query, while others keep the server busy': async (shop) => {
    let waiting = true;
    const orders = shop.request('GET', '/orders').then(() => {
      waiting = false;
    });
    while (waiting) await shop.request('GET', '/home');
    await orders;
  },
  'A request is slow in its own code': (shop) => shop.request('GET', '/customers/1042/orders'),
  'A quick request is stuck behind a neighbour that blocks the loop': async (shop) => {
    const victim = shop.request('GET', '/cart');
    await sleep(40);
    await Promise.all([victim, shop.request('POST', '/invoices')]);
  },
  'A request waits for another service': (shop) => shop.request('POST', '/checkout'),
  'A regular expression backtracks': (shop) => shop.request('GET', `/search?q=${'a'.repeat(14)}!`),
  'A request spends its time in a native call': (shop) => shop.request('POST', '/login'),
  'Work outside any request stalls the loop': (shop) => shop.chore('reload catalogue'),
  'A tracked job is slow': (shop) => shop.chore('rebuild index'),
  'The loop hangs, and is logged before it recovers': (shop) => shop.chore('plan deliveries'),
  'A request keeps the garbage collector busy': (shop) => shop.request('GET', '/export'),
  'A pool has leaked, and requests are logged while they are stuck on it': async (shop) => {
    for (let leaked = 0; leaked < 3; leaked++) await shop.request('POST', '/refund');
    // These are never answered.
    for (let stuck = 0; stuck < 20; stuck++) shop.request('GET', '/orders').catch(() => {});
    await sleep(2500);
  },
};

async function startPaymentProvider() {
  const server = http.createServer((_, res) => setTimeout(() => res.end(), 680));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}/charges`;
}

async function startShop(payments, database) {
  const child = fork(path.join(__dirname, 'server.js'), [log, payments, database], { cwd: root });
  const [port] = await once(child, 'message');
  return {
    url: `http://127.0.0.1:${port}`,
    async request(method, target) {
      const response = await fetch(this.url + target, { method });
      if (!response.ok) throw new Error(`${method} ${target} answered ${response.status}`);
    },
    async chore(name) {
      child.send(name);
      await once(child, 'message');
    },
    async stop() {
      child.disconnect();
      await once(child, 'exit');
    },
  };
}

/** Sends fast requests, which leave nothing in the log. Returns how many. */
async function browse(shop) {
  let sent = 0;
  for (const end = performance.now() + CALM_MS; performance.now() < end; ) {
    await shop.request('GET', `/products/${++sent}`);
  }
  return sent;
}

async function main() {
  fs.mkdirSync(output, { recursive: true });
  fs.rmSync(log, { force: true });
  const shop = await startShop(await startPaymentProvider(), await startDatabase());
  const shown = path.relative('.', log);
  console.log(`The shop listens on ${shop.url}.\n\n$ windowprof tail ${shown}\n`);
  const tail = spawn(process.execPath, [cli, 'tail', log], { stdio: 'inherit' });
  process.on('exit', () => tail.kill());

  let fast = await browse(shop);
  for (const [title, cause] of Object.entries(INCIDENTS)) {
    console.log(`# ${title}`);
    await cause(shop);
    fast += await browse(shop);
  }
  await shop.stop();
  await sleep(CALM_MS);
  tail.kill();

  console.log(`${fast} fast requests were served between these incidents.\n`);
  console.log(`$ windowprof flame ${shown} -o ${path.relative('.', page)}`);
  execFileSync(process.execPath, [cli, 'flame', log, '-o', page], { stdio: 'inherit' });
}

main();
