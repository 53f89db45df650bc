const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { parseEnv } = require('node:util');
const { EXAMPLES, Example, assertRecord } = require('./example');
const { parseLog } = require('../support/log');
const { newFolder } = require('../support/scenario');

const CLI = path.join(__dirname, '../../lib/tools/cli/main.js');
const ROUTE = 'GET /customers/:name/orders';
const guilty = 'renderOrderHistory';

describe('the recipes', { concurrency: 2 }, () => {
  it('Express: the route and the tenant', async (t) => {
    const example = new Example(t, 'express.js');
    await example.request('/customers/ada/orders', { headers: { 'x-tenant': 'acme' } });
    const [record] = await example.awaitSlowRecords(1);
    assertRecord(record, { label: ROUTE, tags: { tenant: 'acme' }, guilty });
  });

  it('Fastify: the route and the request id, and no long poll', async (t) => {
    const example = new Example(t, 'fastify.js');
    await example.request('/updates');
    await example.request('/customers/ada/orders');
    const [record] = await example.awaitSlowRecords(1);
    assertRecord(record, { label: ROUTE, tags: { reqId: 'req-2' }, guilty });
  });

  it('Koa: the route in place of the path', async (t) => {
    const example = new Example(t, 'koa.js');
    await example.request('/customers/ada/orders');
    const [record] = await example.awaitSlowRecords(1);
    assertRecord(record, { label: ROUTE, tags: { service: 'shop' }, guilty });
  });

  it('GraphQL: the operation and the client', async (t) => {
    const example = new Example(t, 'graphql.js');
    const answer = await example.request('/graphql', {
      method: 'POST',
      headers: { 'x-client': 'ios' },
      body: JSON.stringify({ query: 'query OrderHistory { orderHistory }' }),
    });
    assert.deepEqual(JSON.parse(answer), { data: { orderHistory: 'done' } });
    const [record] = await example.awaitSlowRecords(1);
    assertRecord(record, { label: 'query OrderHistory', tags: { client: 'ios' }, guilty });
  });

  it('a queue worker: only the job that is slow for its kind', async (t) => {
    const example = new Example(t, 'queue-worker.js');
    assert.deepEqual(await example.closed, [0, null]);
    const [record, ...others] = example.slowRecords();
    assertRecord(record, { label: 'job reindex', tags: { job: 2 }, guilty: 'scoreDocuments' });
    assert.deepEqual(others, []);
  });

  it('cluster: both workers in one log', async (t) => {
    const example = new Example(t, 'cluster.js', { env: { NODE_CLUSTER_SCHED_POLICY: 'rr' } });
    await Promise.all([example.request('/orders/17'), example.request('/orders/18')]);
    const records = await example.awaitSlowRecords(2);
    records.sort((a, b) => a.tags.worker - b.tags.worker);
    assertRecord(records[0], { label: 'GET /orders/:id', tags: { worker: 1 }, guilty });
    assertRecord(records[1], { label: 'GET /orders/:id', tags: { worker: 2 }, guilty });
    assert.notEqual(records[0].pid, records[1].pid);
  });

  const skip = process.platform === 'win32' && 'Windows has no SIGTERM';
  it('a container: a verdict on standard output and its record on a volume, despite a SIGTERM', {
    skip,
  }, async (t) => {
    const env = parseEnv(fs.readFileSync(path.join(EXAMPLES, 'container.env'), 'utf8'));
    env.WINDOWPROF_FILE = path.join(newFolder(), 'shop.log');
    const example = new Example(t, 'container.js', { env, cwd: EXAMPLES });
    await example.request('/orders/17');
    example.child.kill('SIGTERM');
    assert.deepEqual(await example.closed, [0, null]);

    const lines = example.stdout.split('\n').filter((line) => line.startsWith('{'));
    const line = lines.map((line) => JSON.parse(line)).find(({ trigger }) => trigger === 'slow');
    const tags = { service: 'shop', release: '1.4.2' };
    assert.deepEqual([line.label, line.tags, line.requests], ['GET /orders/:id', tags, 1]);
    const records = parseLog(fs.readFileSync(env.WINDOWPROF_FILE, 'utf8'));
    assertRecord(
      records.find(({ id }) => id === line.id),
      { label: line.label, tags, guilty },
    );
    const shown = execFileSync(process.execPath, [
      CLI,
      'list',
      env.WINDOWPROF_FILE,
      '--id',
      line.id,
    ]);
    assert.ok(String(shown).includes(line.verdict));
  });
});
