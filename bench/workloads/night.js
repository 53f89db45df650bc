// A fleet's log of one night.

const fs = require('node:fs');

const PRINT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
const START = Date.parse('2026-12-25T22:00:00Z');
const RUNS = 200;
const ROUTES = 50;
const FUNCTIONS = 7;
/** Each record has its own request and one that was rate-limited. */
const REQUESTS_PER_RECORD = 2;

/** @param {number} i */
function record(i) {
  const run = i % RUNS;
  const number = Math.floor(i / RUNS) + 1;
  const route = number % ROUTES;
  const label = `GET /route${route}/:id`;
  const id = `run${run}x-${number}`;
  const slow = REQUESTS_PER_RECORD * Math.ceil(number / ROUTES);
  const ms = 500 + (i % 499);
  const like = `run${run}x-${number > ROUTES ? number - ROUTES : number}`;
  const header = {
    windowprof: 1,
    id,
    start: new Date(START + i * 30).toISOString(),
    ms,
    trigger: 'slow',
    label,
    tags: { release: `1.${run % 2}`, user: `user-${i}` },
    spent: { js: ms - 20, gc: 0, native: 0, compile: 0, idle: 20, unsampled: 0 },
    http: { method: 'GET', status: 200, traceId: i.toString(16).padStart(32, '0'), lagMs: 0 },
    pid: 1000 + run,
    host: `web-${run}`,
    route: { requests: slow * 100, slow, slowMs: slow * 750, typicalMs: 20 },
    folded: [{ label, requests: 1, ms: 750, relation: 'limit', like }],
  };
  const work = `work${i % FUNCTIONS} (lib/route${route}.js:${10 + (i % FUNCTIONS)}:3)`;
  const stacks = `[${label}];handle (lib/app.js:12:16);${work} ${ms - 20}\n[${label}];(idle) 20\n`;
  const comment = (value) => `#${JSON.stringify(value).replaceAll(' ', '\\u0020')}\n`;
  return comment(header) + stacks + comment({ end: id, timeline: [0, ms - 20, 1, 20] });
}

function writeLog(file, records) {
  const fd = fs.openSync(file, 'w');
  for (let from = 0; from < records; from += 1000) {
    const length = Math.min(1000, records - from);
    fs.writeSync(fd, Array.from({ length }, (_, i) => record(from + i)).join(''));
  }
  fs.closeSync(fd);
}

module.exports = { PRINT_PEAK, REQUESTS_PER_RECORD, writeLog };
