// Labels on real frameworks, from end to end. test/system/labels.test.js has every framework's hang.

const assert = require('node:assert/strict');
const { pathToFileURL } = require('node:url');
const { checkEveryRecord } = require('../support/every-record');
const { scenario } = require('../support/scenario');
const { test } = require('../support/test');

const summary = (records) => records.map(({ label, http }) => `${label} ${http.status}`);

for (const name of ['express4', 'express']) {
  test(`${name}: routes, mounts, errors and 404s`, async () => {
    const expected = {
      'GET /users/ada?x=1': 'GET /users/:name 200',
      'GET /orgs/acme/teams/red': 'GET /orgs/:org/teams/:team 200',
      'GET /orgs/acme': 'GET /orgs/:org 200',
      'GET /orgs/orgs/deep/blue/': 'GET /orgs/:org/deep/:colour 200',
      'GET /other/teams/red': 'GET /other/teams/:team 200',
      'GET /orgs/acme/fails/now': 'GET /orgs/:org/fails/:when 500',
      'GET /shops/corner/items/pen': 'GET /shops/:shop/items/:item 200',
      'GET /shops/17/fails/now': 'GET /shops/:shop/fails/:when 500',
      'GET /missing/17': 'GET /:id/:id 404',
      'GET /users/%E0%A4%A': 'GET /users/:name 500',
    };
    const { records } = await scenario(
      async ({ wp, serve, request }, { name, lines }) => {
        const express = require(name);
        const ok = (_, res) => res.end();
        const fails = (_req, _res, next) => next(new Error('no'));
        const router = express
          .Router()
          .get('/', ok)
          .get('/teams/:team', ok)
          .get('/fails/:when', fails);
        router.use('/deep/:colour', express.Router().get('/', ok));
        const app = express()
          .get('/users/:name', ok)
          .use('/orgs/:org', router)
          .use('/other', router);
        app.use('/shops/:shop', express().get('/items/:item', ok).get('/fails/:when', fails));
        app.use((_error, _req, res, _next) => res.status(500).end());
        const port = await serve(app);
        wp.start({ slowMs: 0, stallMs: false });
        for (const line of lines) await request(port, line);
      },
      { data: { name, lines: Object.keys(expected) } },
    );
    assert.deepEqual(summary(records), Object.values(expected));
  });
}

test('fastify: routes, prefixes, errors and 404s', async () => {
  const { records } = await scenario(async ({ wp, request }) => {
    const app = require('fastify')();
    app.get('/users/:name', async () => 'ok');
    app.get('/named', async (req) => {
      wp.annotate(req, { label: 'by hand' });
      return 'ok';
    });
    app.register(
      async (scope) => scope.get('/fails/:when', () => Promise.reject(new Error('no'))),
      { prefix: '/orgs/:org' },
    );
    await app.listen({ host: '127.0.0.1', port: 0 });
    wp.start({ slowMs: 0, stallMs: false });
    for (const path of ['/users/ada?x=1', '/named', '/orgs/acme/fails/now', '/missing/17']) {
      await request(app.server.address().port, `GET ${path}`);
    }
    await app.close();
  });
  assert.deepEqual(summary(records), [
    'GET /users/:name 200',
    'by hand 200',
    'GET /orgs/:org/fails/:when 500',
    'GET /:id/:id 404',
  ]);
});

test('koa with no router: a masked path, or what annotate says', async () => {
  const { records } = await scenario(async ({ wp, serve, request }) => {
    const app = new (require('koa'))();
    app.silent = true;
    app.use((ctx) => {
      if (ctx.path === '/named') wp.annotate(ctx, { label: 'by context' });
      if (ctx.path === '/fails') throw new Error('no');
      if (ctx.path !== '/missing') ctx.body = 'ok';
    });
    const port = await serve(app.callback());
    wp.start({ slowMs: 0, stallMs: false });
    for (const path of ['/users/17', '/named', '/fails', '/missing'])
      await request(port, `GET ${path}`);
  });
  assert.deepEqual(summary(records), [
    'GET /users/:id 200',
    'by context 200',
    'GET /fails 500',
    'GET /missing 404',
  ]);
});

test('hono: annotate takes the context', async () => {
  const { records } = await scenario(
    async ({ wp, serve, request }, { hono }) => {
      const app = new (await import(hono)).Hono();
      app.get('/users/:name', (c) => {
        wp.annotate(c, { tags: { plan: 'free' } });
        return c.text('ok');
      });
      wp.start({ slowMs: 0, stallMs: false });
      await request(
        await serve(
          require('@hono/node-server').getRequestListener((req, env) => app.fetch(req, env)),
        ),
        'GET /users/ada',
      );
    },
    { data: { hono: pathToFileURL(require.resolve('hono')).href } },
  );
  assert.deepEqual(summary(records), ['GET /users/:name 200']);
  assert.deepEqual(records[0].tags, { plan: 'free' });
});

test('a first request that hangs has its template in every record', () =>
  checkEveryRecord('Fastify 5', { late: true, attribute: true }));
