// Made-up logs for the page's tests, and a way to run the command on them.

const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { after } = require('node:test');
const zlib = require('node:zlib');

const CLI = path.join(__dirname, '../../lib/tools/cli/main.js');
const EPOCH = Date.parse('2026-03-02T10:00:00Z');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'windowprof-flame-'));
after(() => fs.rmSync(folder, { recursive: true }));

/** Writes a file in the tests' folder and returns its name. */
function write(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return name;
}

/** Runs `windowprof flame` in that folder. */
function flame(args, options) {
  return spawnSync(process.execPath, [CLI, 'flame', ...args], {
    cwd: folder,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    ...options,
  });
}

/** The rows that another command prints there with `--json`. */
function command(...args) {
  const options = { cwd: folder, encoding: 'utf8', stdio: 'pipe' };
  const lines = execFileSync(process.execPath, [CLI, ...args, '--json'], options).split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

const jsonLine = (value) =>
  `#${JSON.stringify(value).replaceAll(' ', '\\u0020').replaceAll(';', '\\u003b')}\n`;

/** One record of a log. `stacks` are pairs of frames after the label, and milliseconds. */
function record({ id, second = 0, stacks = [], timeline, ...rest }) {
  const weightOf = (wanted) =>
    stacks.reduce((sum, [frames, ms]) => sum + (frames.endsWith(wanted) ? ms : 0), 0);
  const [ms, idle, gc] = ['', '(idle)', '(garbage collector)'].map(weightOf);
  const header = {
    windowprof: 1,
    id,
    start: new Date(EPOCH + second * 1000).toISOString(),
    since: second * 1000,
    ms,
    trigger: 'slow',
    spent: { js: ms - idle - gc, gc, native: 0, compile: 0, idle, unsampled: 0 },
    pid: 4242,
    thread: 0,
    host: 'web-1',
    cwd: '/srv/app',
    intervalMs: 10,
    ...rest,
  };
  const root = `[${(header.label ?? header.trigger).replaceAll(';', ',')}]`;
  const lines = stacks.map(([frames, weight]) => `${root};${frames} ${weight}\n`);
  const order = timeline ?? stacks.flatMap(([, weight], index) => [index, weight]);
  return jsonLine(header) + lines.join('') + jsonLine({ end: id, timeline: order });
}

const EMIT = 'emit (node:events:467:44)';
const ROUTE = 'route (node_modules/router/index.js:20:3)';
const HANDLE = `${EMIT};${ROUTE};handle (lib/app.js:12:16)`;
const RENDER = `${HANDLE};render (lib/view.js:40:3)`;
const PDF = `${EMIT};${ROUTE};renderPdf (lib/pdf.js:7:1)`;

/** Five records, of 500, 300, 800, 400 and 0 ms. */
const INCIDENTS = [
  record({
    id: 'run-1',
    label: 'GET /users/:id',
    http: { method: 'GET', status: 200, lagMs: 0, traceId: 'abc123' },
    tags: { tenant: 'acme' },
    deopts: [{ frame: 'render (lib/view.js:40:3)', reason: 'wrong map', count: 2 }],
    stacks: [
      [RENDER, 300],
      [`${RENDER};stringify`, 100],
      ['(idle)', 80],
      ['(garbage collector)', 20],
    ],
    timeline: [2, 80, 0, 100, 3, 20, 0, 200, 1, 100],
  }),
  record({
    id: 'run-2',
    second: 20,
    label: 'GET /users/:id',
    blame: { own: 60, others: [{ label: 'POST /report', ms: 240 }] },
    also: [
      { trigger: 'slow', label: 'POST /report', ms: 250 },
      { trigger: 'stall', ms: 240 },
    ],
    stacks: [
      [`[other POST /report];${PDF}`, 240],
      [`[own];${RENDER}`, 60],
    ],
  }),
  record({
    id: 'run-3',
    second: 40,
    label: 'GET /prices',
    waits: [{ target: 'http://127.0.0.1:9000', at: 100, ms: 700, own: true }],
    stacks: [
      ['(idle)', 700],
      [HANDLE, 100],
    ],
    timeline: [1, 100, 0, 700],
  }),
  record({
    id: 'run-4',
    second: 60,
    trigger: 'stall',
    inFlight: [{ label: 'GET /health', ms: 390 }],
    stacks: [[PDF, 400]],
  }),
  record({ id: 'run-5', second: 80, trigger: 'hang', blocked: true, turnMs: 5000 }),
].join('');

/** The data that a page carries. */
function dataOf(html) {
  const [, base64] = /<script id="data"[^>]*>([^<]*)</.exec(html);
  return JSON.parse(zlib.gunzipSync(Buffer.from(base64, 'base64')));
}

module.exports = { folder, write, flame, command, dataOf, record, INCIDENTS };
