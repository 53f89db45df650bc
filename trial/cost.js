// An application's CPU for an ordinary request: with no profiler, with @datadog/pprof and with windowprof.
// The three run at the same time on one core, so a noisy machine slows them alike.

const fs = require('node:fs');
const { median, repeat } = require('../bench/harness/statistics');
const { row } = require('../bench/harness/table');
const { Server, atOnce } = require('./world');

const PROFILERS = [
  [],
  ['--require', require.resolve('./datadog')],
  ['--require', require.resolve('windowprof/register')],
];
const VISITORS = 4;
const WARM_UP_MS = 40_000;
const SLICES = 9;
const SLICE_MS = 2000;

/** Of all its threads, in milliseconds. */
function cpuOf({ child: { pid } }) {
  const read = (thread) =>
    Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10);
  return fs.readdirSync(`/proc/${pid}/task`).reduce((ns, thread) => ns + read(thread), 0) / 1e6;
}

/** Each server gets the same requests. Returns each one's CPU for a request. */
async function load(application, servers, ms) {
  const before = servers.map(cpuOf);
  const end = Date.now() + ms;
  let count = 0;
  await atOnce(VISITORS, async () => {
    while (Date.now() < end) {
      const i = count++;
      await Promise.all(servers.map((server) => application.visit(server, i)));
    }
  });
  return servers.map((server, i) => (cpuOf(server) - before[i]) / count);
}

async function measureCost(application, world, rounds) {
  const results = await repeat(rounds, async () => {
    const servers = [];
    for (const flags of PROFILERS) {
      const before = ['taskset', '-c', '0', process.execPath, ...flags];
      servers.push(await Server.start(application, world, before, { WINDOWPROF_FILE: 'cost.log' }));
    }
    await load(application, servers, WARM_UP_MS);
    const slices = await repeat(SLICES, () => load(application, servers, SLICE_MS));
    await Promise.all(servers.map((server) => server.stop()));
    const over = (i) => median(slices.map((costs) => (costs[i] / costs[0] - 1) * 100));
    return { ms: median(slices.map(([none]) => none)), datadog: over(1), ours: over(2) };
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
