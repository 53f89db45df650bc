const express = require('express');
const { Counter, register } = require('prom-client');
const windowprof = require('windowprof');
const { renderOrderHistory } = require('./demo/work');

windowprof.start({ file: 'slow.log', slowMs: 250 });

const slowRequests = new Counter({
  name: 'slow_requests_total',
  help: 'Slow requests, by why they were slow',
  labelNames: ['cause'],
});

// The causes of the latest records, by id.
const causes = new Map();

windowprof.on('record', (record) => {
  const { cause } = windowprof.explain(record);
  causes.set(record.id, cause);
  if (causes.size > 1000) causes.delete(causes.keys().next().value);

  if (record.trigger === 'slow' && !record.afterMs) slowRequests.inc({ cause });
  for (const { requests, relation, like } of record.folded ?? []) {
    if (relation === 'inside') continue; // A tracked call within the request counted above.
    // Requests that the rate limit refused have an earlier record's cause, not this one's.
    const theirs = relation === 'limit' ? (causes.get(like) ?? 'limit') : cause;
    slowRequests.inc({ cause: theirs }, requests);
  }
});

const app = express();

app.get('/history', (_req, res) => {
  renderOrderHistory();
  res.send('done');
});

app.get('/stock', async (_req, res) => {
  await new Promise((resolve) => setTimeout(resolve, 600));
  res.send('done');
});

app.get('/metrics', async (_req, res) => {
  res.type(register.contentType).send(await register.metrics());
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`listening on port ${server.address().port}`);
});
