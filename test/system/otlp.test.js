// `ship --otlp` against a real receiver, otel-tui, whose screen is read through tmux.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { test } = require('node:test');
const { collapsed, record, startCli, write } = require('../reader/helpers');
const { until } = require('../support/kit');
const { newFolder } = require('../support/scenario');
const { freePort } = require('./databases');

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';

test('otel-tui takes the verdicts and the metrics', async (t) => {
  const [http, grpc] = [await freePort(), await freePort()];
  const socket = path.join(newFolder(), 'tmux');
  const tmux = (...args) => execFileSync('tmux', ['-S', socket, ...args], { encoding: 'utf8' });
  const receiver = `otel-tui --host 127.0.0.1 --http ${http} --grpc ${grpc} --disable-internal-metrics`;
  const pid = Number(
    tmux(
      'new-session',
      '-d',
      '-x',
      '320',
      '-y',
      '60',
      '-P',
      '-F',
      '#{pane_pid}',
      `exec ${receiver}`,
    ),
  );
  // It would outlive tmux, which ends with it.
  t.after(() => process.kill(pid, 'SIGKILL'));

  const crash = record({
    trigger: 'crash',
    error: { name: 'TypeError' },
    tags: { release: 1.5, canary: true },
  });
  const file = write(
    collapsed(record({ http: { method: 'GET', status: 200, traceId: TRACE } }), crash),
  );
  const args = ['ship', file, '--otlp', `http://127.0.0.1:${http}`, '--service', 'shop'];
  const { status, stderr } = await startCli(t, args, { OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip' })
    .exited;
  assert.equal(status, 0, stderr);
  assert.match(stderr, /sent 2 verdicts; sent 1 count\n$/);

  for (const texts of [
    ['shop', 'windowprof.slow_requests', 'windowprof.slow_time'],
    [TRACE, '86% in render', 'uncaught TypeError'],
  ]) {
    await until(() => tmux('capture-pane', '-p').includes('Logs'));
    tmux('send-keys', 'Tab');
    await until(() => texts.every((text) => tmux('capture-pane', '-p').includes(text)));
  }
});
