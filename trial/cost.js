// An application's CPU for an ordinary request: with no profiler, with @datadog/pprof and with windowprof.
// The three take short turns on one core, so each is saturated, and a noisy machine slows them alike.

const fs = require('node:fs');
const { median, repeat } = require('../bench/harness/statistics');
const { row } = require('../bench/harness/table');
const { Server, atOnce } = require('./world');

const PROFILERS = [
  [],
  ['--require', require.resolve('./datadog')],
  ['--require', require.resolve('windowprof/register')],
];
const VISITORS = 8;
const WARM_UP_MS = 15_000;
const TURNS = 31;
const TURN_MS = 150;

/** Of all its threads, in milliseconds. */
function cpuOf({ child: { pid } }) {
  const read = (thread) =>
    Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10);
  return fs.readdirSync(`/proc/${pid}/task`).reduce((ns, thread) => ns + read(thread), 0) / 1e6;
}

/** Returns the server's CPU for a request. */
async function load(application, server, ms) {
  const before = cpuOf(server);
  const end = Date.now() + ms;
  let count = 0;
  await atOnce(VISITORS, async () => {
    while (Date.now() < end) await application.visit(server, count++);
  });
  return (cpuOf(server) - before) / count;
}

/** Gives each server a turn, from the one at `first` on. Returns their costs in their own order. */
async function takeTurns(application, servers, ms, first) {
  const costs = [];
  for (let i = first; i < first + servers.length; i++)
    costs[i % servers.length] = await load(application, servers[i % servers.length], ms);
  return costs;
}

async function measureCost(application, world, rounds) {
  const results = await repeat(rounds, async () => {
    const servers = [];
    for (const flags of PROFILERS) {
      const before = ['taskset', '-c', '0', process.execPath, ...flags];
      servers.push(await Server.start(application, world, before, { WINDOWPROF_FILE: 'cost.log' }));
    }
    // In short turns too, since V8 shrinks the heap of a process that has long been idle.
    let turn = 0;
    const next = () => takeTurns(application, servers, TURN_MS, turn++);
    await repeat(WARM_UP_MS / TURN_MS, next);
    const turns = await repeat(TURNS, next);
    await Promise.all(servers.map((server) => server.stop()));
    const over = (i) => median(turns.map((costs) => (costs[i] / costs[0] - 1) * 100));
    return { ms: median(turns.map(([none]) => none)), datadog: over(1), ours: over(2) };
  });
  const each = (pick) => results.map(pick);
  row(
    'CPU for a request, with no profiler',
    each(({ ms }) => ms),
    'ms',
  );
  row(
    '@datadog/pprof',
    each(({ datadog }) => datadog),
    '%',
  );
  row(
    'windowprof',
    each(({ ours }) => ours),
    '%',
  );
  row(
    'windowprof over @datadog/pprof',
    each(({ ours, datadog }) => ours - datadog),
    '%',
    { atMost: 3 },
  );
}

module.exports = { measureCost };
