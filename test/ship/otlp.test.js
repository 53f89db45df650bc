const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { collapsed, record, startCli, write } = require('../reader/helpers');
const { startPyroscope } = require('./pyroscope');
const { startReceiver } = require('./receiver');

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const COUNT = 'windowprof.slow_requests GET /users/:id code';
const ship = (t, args, env) => startCli(t, ['ship', ...args], env).exited;

async function receiver(t, answer) {
  const started = await startReceiver(answer);
  t.after(started.stop);
  return started;
}

describe('ship --otlp', { concurrency: 3 }, () => {
  test('sends each verdict with its trace and stack, and totals by route and cause', async (t) => {
    const server = await receiver(t);
    const folded = [{ label: 'job', requests: 4, ms: 2400, relation: 'turn' }];
    const file = write(
      collapsed(record({ folded, http: { method: 'GET', status: 200, traceId: TRACE } })),
    );
    const { status } = await ship(t, [file, '--otlp', server.url, '--service', 'shop']);
    const [own, other] = server.logs;
    assert.deepEqual(
      [status, own.traceId, other.traceId, server.resource['service.name']],
      [0, TRACE, undefined, 'shop'],
    );
    assert.match(own.body.stringValue, /^86% in render/);
    assert.match(own.attributes['code.stacktrace'], /^render .*\nhandle /);
    assert.deepEqual(
      [own.attributes['http.route'], own.attributes['http.response.status_code']],
      ['/users/:id', '200'],
    );
    assert.deepEqual(server.totals, {
      [COUNT]: 1,
      'windowprof.slow_requests job code': 4,
      'windowprof.slow_time GET /users/:id code': 0.5,
      'windowprof.slow_time job code': 2.4,
    });
  });

  test('follows the standard variables', async (t) => {
    const server = await receiver(t);
    await ship(t, [write(collapsed(record())), '--otlp'], {
      OTEL_EXPORTER_OTLP_ENDPOINT: `${server.url}/base/`,
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${server.url}/exactly`,
      OTEL_EXPORTER_OTLP_HEADERS: 'Authorization=Bearer%20a=b, x-team=shop',
      OTEL_EXPORTER_OTLP_METRICS_COMPRESSION: 'gzip',
      OTEL_SERVICE_NAME: 'shop',
      OTEL_RESOURCE_ATTRIBUTES: 'service.name=other,region=eu%2C1',
    });
    assert.deepEqual(
      server.requests
        .map(({ url, headers }) => [url, headers.authorization, headers['content-encoding']])
        .sort(),
      [
        ['/base/v1/metrics', 'Bearer a=b', 'gzip'],
        ['/exactly', 'Bearer a=b', undefined],
      ],
    );
    assert.deepEqual([server.resource['service.name'], server.resource.region], ['shop', 'eu,1']);
  });

  test('names a variable that is wrong, and never its value', async (t) => {
    for (const [name, value] of Object.entries({
      HEADERS: 'sesame',
      TIMEOUT: 'sesame',
      PROTOCOL: 'grpc',
      ENDPOINT: 'sesame',
    })) {
      const server = await receiver(t);
      const env = {
        OTEL_EXPORTER_OTLP_ENDPOINT: server.url,
        [`OTEL_EXPORTER_OTLP_${name}`]: value,
      };
      const { status, stderr } = await ship(t, [write(collapsed(record())), '--otlp'], env);
      assert.deepEqual(
        [status, stderr.includes(name), stderr.includes('sesame')],
        [2, true, false],
      );
    }
  });

  test('a lost answer and a restart count no request twice', async (t) => {
    let asked = 0;
    const server = await receiver(t, ({ url }) =>
      url === '/v1/metrics' && asked++ === 0 ? 'lose' : undefined,
    );
    const file = write(collapsed(record(), record()));
    await ship(t, [file, '--otlp', server.url]);
    fs.appendFileSync(file, collapsed(record()));
    await ship(t, [file, '--otlp', server.url]);
    await ship(t, [file, '--otlp', server.url]);
    assert.deepEqual([server.totals[COUNT], server.logs.length, asked], [3, 3, 3]);
  });

  for (const [reply, tries, status] of [
    [[429, { 'retry-after': '1' }], 2, 0],
    [[503], 2, 0],
    [[500], 1, 1],
    [[400], 1, 1],
    [[401], 1, 2],
    [[200, {}, '{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"too old"}}'], 1, 1],
  ]) {
    test(`${reply[0]} is tried ${tries} times, and the metrics go on`, async (t) => {
      let asked = 0;
      const server = await receiver(t, ({ url }) =>
        url === '/v1/logs' && asked++ === 0 ? reply : undefined,
      );
      const ran = await ship(t, [write(collapsed(record(), record())), '--otlp', server.url]);
      assert.deepEqual([asked, ran.status, server.totals[COUNT]], [tries, status, 2]);
    });
  }

  test('each destination keeps its own progress', async (t) => {
    const [first, second, pyroscope] = [
      await receiver(t),
      await receiver(t),
      await startPyroscope(t),
    ];
    const file = write(collapsed(record()));
    for (const where of [
      ['--otlp', first.url],
      ['--url', pyroscope.url],
      ['--otlp', second.url],
      ['--otlp', first.url],
    ])
      await ship(t, [file, ...where, '--service', 'shop']);
    assert.deepEqual([first.logs.length, second.logs.length, pyroscope.accepted.length], [1, 1, 1]);
  });

  test('the routes in metrics are bounded', async (t) => {
    const server = await receiver(t);
    const records = Array.from({ length: 230 }, (_, i) => record({ label: `job ${i}` }));
    await ship(t, [write(collapsed(...records)), '--otlp', server.url]);
    assert.deepEqual(
      [Object.keys(server.totals).length, server.totals['windowprof.slow_requests (other) code']],
      [402, 30],
    );
  });
});
