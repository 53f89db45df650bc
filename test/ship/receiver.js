// A loopback stand-in for an OTLP receiver, whose answers a test chooses.

const { once } = require('node:events');
const http = require('node:http');
const { buffer } = require('node:stream/consumers');
const zlib = require('node:zlib');

const plain = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** `answer(request)` returns `[status, headers, body]`, `'lose'` to take it and never say so, or nothing to accept. */
async function startReceiver(answer = () => {}) {
  const state = { requests: [], logs: [], totals: {}, resource: undefined };
  function take({ resourceLogs, resourceMetrics }) {
    const [{ resource, scopeLogs, scopeMetrics }] = resourceLogs ?? resourceMetrics;
    state.resource = plain(resource.attributes);
    for (const record of scopeLogs?.[0].logRecords ?? [])
      state.logs.push({ ...record, attributes: plain(record.attributes) });
    for (const { name, sum } of scopeMetrics?.[0].metrics ?? []) {
      for (const { attributes, asInt, asDouble } of sum.dataPoints) {
        const { 'windowprof.label': label, 'windowprof.cause': cause } = plain(attributes);
        state.totals[`${name} ${label} ${cause}`] = Number(asInt ?? asDouble);
      }
    }
  }
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request);
    state.requests.push(request);
    const reply = answer(request);
    if (!reply || reply === 'lose')
      take(JSON.parse(request.headers['content-encoding'] ? zlib.gunzipSync(body) : body));
    if (reply === 'lose') return request.socket.destroy();
    const [status, headers, text] = reply ?? [200, {}, '{}'];
    response.writeHead(status, headers).end(text);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  });
}

module.exports = { startReceiver };
