// Drives `Labels` as the profiler does, with no sampler, log or timing in the way.

const { channel } = require('node:diagnostics_channel');
const { once } = require('node:events');
const http = require('node:http');
const { Labels } = require('../../lib/recorder/requests/labels');
const { request } = require('./kit');

/** Starts a `Labels` that ends with the test. */
function labelled(t) {
  const run = { declared: [], errors: [] };
  const labels = new Labels({
    declare: (templates) => Object.assign(run, { declared: templates }),
    onError: (error) => run.errors.push(error),
  });
  let onArrival;
  const onStart = ({ request: incoming, response, server }) => {
    const { method, url } = incoming;
    labels.meet(server);
    const label = () => labels.of(incoming, response, method, url);
    const early = label();
    onArrival?.(once(response, 'finish').then(() => ({ early, ended: label() })));
  };
  const starts = channel('http.server.request.start');
  starts.subscribe(onStart);
  t.after(() => {
    starts.unsubscribe(onStart);
    if (run.errors.length > 0) throw run.errors[0];
  });

  /** A request's labels before the application sees it, and when it has ended. */
  async function ask(port, line, headers) {
    const labelsOfRequest = new Promise((resolve) => {
      onArrival = resolve;
    });
    await request(port, line, headers);
    return labelsOfRequest;
  }

  /** Each line's label at `moment`, by line. */
  async function askAll(port, lines, moment = 'ended') {
    const found = {};
    for (const line of lines) found[line] = (await ask(port, line))[moment];
    return found;
  }

  return Object.assign(run, { labels, ask, askAll });
}

/** Takes a server or a request listener, and closes it with the test. */
async function listen(t, serverOrListener) {
  const server =
    typeof serverOrListener === 'function' ? http.createServer(serverOrListener) : serverOrListener;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return server.address().port;
}

module.exports = { labelled, listen };
