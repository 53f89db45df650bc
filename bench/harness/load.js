// Load for a server on the loopback address. It is always bounded in time.

const { execFile } = require('node:child_process');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');

const run = promisify(execFile);

const HOST = '127.0.0.1';
const PATH = '/users/42?fields=all';
/** Warm-up is counted in requests, which under tracing takes a slow machine minutes. */
const LONGEST_SECONDS = 600;

/**
 * Runs `meanwhile()` while wrk, on `core`, sends each server as much as it can take.
 * `traffic` has the number of connections for each path.
 */
async function saturate(ports, core, meanwhile, traffic = { [PATH]: 16 }) {
  // As a batch job it does not preempt the server at every response.
  const wrk = `--cpu-list ${core} chrt --batch 0 wrk -t1 -d${LONGEST_SECONDS}s`.split(' ');
  const loads = ports.flatMap((port) =>
    Object.entries(traffic).map(([path, connections]) =>
      run('taskset', [...wrk, `-c${connections}`, `http://${HOST}:${port}${path}`]),
    ),
  );
  const ended = Promise.race(loads).then(() => Promise.reject(new Error('wrk ended too soon')));
  try {
    return await Promise.race([meanwhile(), ended]);
  } finally {
    for (const { child } of loads) child.kill();
  }
}

/**
 * A fixed rate, whatever the server does: a request that finds no free connection opens one.
 * Returns the latencies in milliseconds, to the first bytes. A response must come in one piece.
 */
async function pace(port, perSecond, seconds) {
  const total = perSecond * seconds;
  const latencies = [];
  const sentAt = new Map();
  const free = [];
  function connect() {
    const socket = net.connect({ host: HOST, port, noDelay: true });
    return socket.on('data', (response) => {
      latencies.push(performance.now() - sentAt.get(socket));
      if (response.toString('latin1', 9, 12) !== '200') throw new Error(`failed: ${response}`);
      free.push(socket);
    });
  }
  const start = performance.now();
  for (let sent = 0; latencies.length < total; await sleep(1)) {
    const elapsed = (performance.now() - start) / 1000;
    if (elapsed > seconds + 30) throw new Error('the server does not answer');
    for (; sent < Math.min(elapsed * perSecond, total); sent++) {
      const socket = free.pop() ?? connect();
      sentAt.set(socket, performance.now());
      socket.write(`GET ${PATH} HTTP/1.1\r\nHost: ${HOST}\r\n\r\n`);
    }
  }
  for (const socket of sentAt.keys()) socket.destroy();
  return latencies;
}

/** One client keeps a slow request open at all times. */
const WITH_ONE_SLOW = { [PATH]: 16, '/report': 1 };

module.exports = { WITH_ONE_SLOW, pace, saturate };
