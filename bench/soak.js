// Whether memory stays flat. Two servers, one of them profiled, get the same light load.
//
//   node bench/soak.js [MINUTES]     default: 30

const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { median } = require('./harness/statistics');
const { STEADY_HEAP, Subject, withSubjects } = require('./harness/subject');

const MB = 1024 * 1024;
const ALLOWED_GROWTH_MB = 2;
const REQUEST_EVERY_MS = 60;
const PARTS = 10;
const WARM_UP_PARTS = 3;
const READINGS_PER_PART = 20;

/** Every path is new, and so is every label. Returns a function that ends the load. */
function startLoad(ports) {
  let sent = 0;
  const timer = setInterval(() => {
    sent++;
    const route = sent % 50 === 0 ? 'slow' : sent % 10 === 0 ? 'wasm' : 'script';
    const path = `/${route}/${sent.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])}`;
    for (const port of ports)
      http.get({ host: '127.0.0.1', port, path }, (reply) => reply.resume());
  }, REQUEST_EVERY_MS);
  return () => clearInterval(timer);
}

/** The median RSS of each server in MB, over the next `ms`. */
async function watch(servers, ms) {
  const readings = servers.map(() => []);
  for (let count = 0; count < READINGS_PER_PART; count++) {
    await sleep(ms / READINGS_PER_PART);
    for (const [i, server] of servers.entries()) readings[i].push((await server.call('rss')) / MB);
  }
  return readings.map(median);
}

async function soak([control, profiled], minutes) {
  const partMs = (minutes * 60_000) / PARTS;
  const historyMs = Math.min(60_000, Math.round(partMs * 2)); // Full before the warm-up ends.
  const endLoad = startLoad([
    await control.call('start'),
    await profiled.call('start', { historyMs, maxFileMb: 8 }),
  ]);
  const excess = [];
  console.log('minute  control MB  profiled MB  difference');
  for (let part = 1; part <= PARTS; part++) {
    const [without, withProfiler] = await watch([control, profiled], partMs);
    excess.push(withProfiler - without);
    const row = [(part * minutes) / PARTS, without, withProfiler, withProfiler - without];
    console.log(row.map((value, i) => value.toFixed(1).padStart([6, 12, 13, 12][i])).join(''));
  }
  endLoad();
  const counts = await profiled.call('counts');
  await sleep(1000); // For the requests that are still open.
  return { counts, growth: excess.at(-1) - excess[WARM_UP_PARTS] };
}

async function main() {
  const minutes = Number(process.argv[2] ?? 30);
  if (!(minutes >= 1)) throw new Error('usage: node bench/soak.js [MINUTES], at least 1');
  const servers = [0, 1].map(() => new Subject('churn.js', { flags: STEADY_HEAP }));
  const { counts, growth } = await withSubjects(servers, () => soak(servers, minutes));
  console.log(`Node ${process.version}`, counts);
  console.log(`Growth after warm-up, beyond the control's: ${growth.toFixed(1)} MB`);
  const faults = [
    growth > ALLOWED_GROWTH_MB && `RSS grew by more than ${ALLOWED_GROWTH_MB} MB`,
    counts.unwritten + counts.dropped + counts.writeErrors > 0 && 'records were lost',
    (counts.samples === 0 || counts.records === 0) && 'nothing was recorded',
  ].filter(Boolean);
  console.log(faults.length > 0 ? `FAILED: ${faults.join(', ')}` : 'Passed');
  process.exitCode = faults.length > 0 ? 1 : 0;
}

main();
