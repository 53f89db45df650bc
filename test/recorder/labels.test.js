// The labels that each framework's routes give, asked for directly. frameworks.test.js has the same
// from end to end.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const http2 = require('node:http2');
const { test } = require('node:test');
const { incomingOf } = require('../../lib/recorder/requests/labels/incoming');
const { parseTemplate, patternsOfRegExp } = require('../../lib/recorder/requests/labels/patterns');
const { request } = require('../support/kit');
const { labelled, listen } = require('../support/labelled');

/** Checks the labels at the end, and those of `early` before the application has seen the request. */
async function check(run, port, ended, early = {}) {
  assert.deepEqual(await run.askAll(port, Object.keys(ended)), ended);
  assert.deepEqual(await run.askAll(port, Object.keys(early), 'early'), early);
}

const ok = (_req, res) => res.end();
const fails = (_req, _res, next) => next(new Error('no'));
const onError = (_error, _req, res, _next) => res.status(500).end();

for (const name of ['express4', 'express']) {
  const express = require(name);

  test(`${name}: any mount, a rewritten URL, and errors that leave the router`, async (t) => {
    const app = express();
    app.use((req, _res, next) => {
      req.url = req.url.replace(/^\/en\//, '/');
      next();
    });
    app.use('/private', (_req, res) => res.status(401).end());
    app.get('/private/:user', ok);
    app.use('/admin', express.Router().use('/:tenant', express().get('/item/:name', fails)));
    app.use('/blog/:author', express.Router().get('/:slug', ok).get('/:slug/fails', fails));
    const inner = express().use('/aisle/:aisle', express.Router().get('/:item', fails));
    app.use('/shops/:shop', express().use('/floor/:floor', inner));
    const twice = express.Router().get('/teams/:team', fails);
    app
      .use(['/orgs/:org', '/own'], twice)
      .use(/^\/v(\d+)/, twice)
      .use('/span/:from-:to', twice);
    app.get(['/one/:a', '/two/:b'], ok).get(/^\/old\/(\w+)$/, ok);
    app.use('/files/:owner', ok).use('/graphql', ok);
    const byHand = express.Router().get('/:page', ok).get('/:page/fails', fails);
    app.use('/wiki/:space', (req, res, next) => byHand(req, res, next));
    app.use(onError);
    const port = await listen(t, app);
    const known = {
      'GET /admin/north/item/pen': 'GET /admin/:tenant/item/:name',
      'GET /shops/corner/floor/top/aisle/left/pen':
        'GET /shops/:shop/floor/:floor/aisle/:aisle/:item',
      'GET /private/ada': 'GET /private/:user',
      'HEAD /blog/ada/hello/?x=1': 'HEAD /blog/:author/:slug',
      'GET /BLOG/ada/hello': 'GET /blog/:author/:slug',
      'GET http://example.org/blog/ada/hello': 'GET /blog/:author/:slug',
      'GET /orgs/acme/teams/red': 'GET /orgs/:org/teams/:team',
      'GET /own/teams/red': 'GET /own/teams/:team',
      'GET /v2/teams/red': 'GET /v:id/teams/:team',
      'GET /span/may-june/teams/red': 'GET /span/:from-:to/teams/:team',
      'GET /two/ada': 'GET /two/:b',
      'GET /old/ada': 'GET /^\\/old\\/(\\w+)$/',
      'POST /graphql': 'POST /graphql',
    };
    await check(
      labelled(t),
      port,
      {
        ...known,
        'GET /en/blog/ada/hello': 'GET /blog/:author/:slug',
        'GET /en/blog/ada/hello/fails': 'GET /blog/:author/:slug/fails',
        'GET /en/orgs/acme/teams/red': 'GET /orgs/:org/teams/:team',
        'GET /en/private/ada': 'GET /private/:user',
        'GET /wiki/ada/home': 'GET /wiki/:space/:page',
        'GET /wiki/ada/home/fails': 'GET /wiki/:space/:page/fails',
        'GET /files/ada/notes.txt': 'GET /files/:id/:id',
        'DELETE /two/ada': 'DELETE /two/:id',
        'GET /two/ada/typo': 'GET /two/:id/:id',
        'GET /en/two/ada/typo': 'GET /:id/two/:id/:id',
        'GET /missing/17': 'GET /:id/:id',
      },
      { ...known, 'GET /en/blog/ada/hello': 'GET /:id/blog/:id/:id' },
    );
  });

  test(`${name}: routes that come late, and applications that a listener picks`, async (t) => {
    const run = labelled(t);
    const port = await listen(t, (req, res) => app(req, res));
    const app = express().get('/first/:name', ok);
    await check(run, port, {}, { 'GET /first/ada': 'GET /first/:name' });
    app.post('/second/:name', ok);
    await check(run, port, {}, { 'POST /second/ada': 'POST /second/:name' });
    assert.deepEqual(run.declared, ['GET /first/:name', 'POST /second/:name']);

    const hosts = new Map([['test', express().use('/a/:b', express.Router().get('/:c', ok))]]);
    const other = await listen(t, (req, res) => hosts.get(req.headers.host)(req, res));
    await check(run, other, { 'GET /a/ada/pen': 'GET /a/:b/:c' });
    assert.ok(run.declared.includes('GET /a/:b/:c') && run.declared.includes('GET /first/:name'));
  });
}

test('a route that only a regular expression tells from another is not guessed', async (t) => {
  const app = require('express4')().get('/p/:year(\\d+)', ok).get('/p/:slug', ok).get('/p/new', ok);
  const run = labelled(t);
  await check(
    run,
    await listen(t, app),
    { 'GET /p/hello': 'GET /p/:slug' },
    { 'GET /p/hello': 'GET /p/:id' },
  );
  assert.deepEqual(run.declared, ['GET /p/new', 'GET /p/:year\t/p/:id', 'GET /p/:slug']);
});

for (const name of ['fastify4', 'fastify']) {
  test(`${name}: hooks, prefixes, constraints and a rewritten URL`, async (t) => {
    const app = require(name)({ rewriteUrl: (req) => req.url.replace(/^\/en\//, '/') });
    const answer = async () => 'ok';
    app.get('/auth/:user', { onRequest: async (_, reply) => reply.code(401).send() }, answer);
    app.get('/files/*', answer).get('/files/:name', answer).get('/files/new', answer);
    app.get('/v/:name', { constraints: { version: '1.0.0' } }, answer);
    app.get('/maybe/:name?', answer).get('/n/:id(^\\d+).png', answer);
    app.register(async (scope) => scope.get('/', answer), { prefix: '/orgs/:org' });
    await app.listen({ host: '127.0.0.1', port: 0 });
    t.after(() => app.close());
    const run = labelled(t);
    const { port } = app.server.address();
    const known = {
      'GET /auth/ada?x=1': 'GET /auth/:user',
      'GET /files/ada': 'GET /files/:name',
      'GET /files/ada/notes': 'GET /files/*',
      'GET /files/new': 'GET /files/new',
      'GET /v/ada': 'GET /v/:name',
      'GET /maybe': 'GET /maybe/:name?',
      'GET /n/7.png': 'GET /n/:id(^\\d+).png',
      'GET /orgs/acme': 'GET /orgs/:org',
    };
    const rest = { 'GET /en/auth/ada': 'GET /auth/:user', 'PUT /auth/ada': 'PUT /auth/:id' };
    await check(run, port, { ...known, ...rest }, known);
    assert.deepEqual(
      run.declared.filter((line) => line.startsWith('GET /files')),
      ['GET /files/new', 'GET /files/:name', 'GET /files/*'],
    );
  });
}

test('an HTTP/2 stream has its template while it is open and when it has closed', async (t) => {
  const { labels } = labelled(t);
  const app = require('fastify')({ http2: true });
  const found = [];
  const closed = new Promise((resolve) => {
    app.get('/users/:name', async (req) => {
      const stream = incomingOf(req);
      const label = (method) => found.push(labels.of(stream, null, method, '/users/ada'));
      labels.meet(app.server);
      label('GET');
      stream.on('close', () => resolve([label('GET'), label('ADA')]));
      return 'ok';
    });
  });
  const client = http2.connect(await app.listen({ host: '127.0.0.1', port: 0 }));
  await Promise.all([closed, once(client.request({ ':path': '/users/ada' }).resume(), 'end')]);
  client.close();
  await app.close();
  assert.deepEqual(found, ['GET /users/:name', 'GET /users/:name', 'OTHER /users/:id']);
});

test('koa: nested routers, a refusal before them, and a rewritten URL', async (t) => {
  const Router = require('@koa/router');
  const answer = (ctx) => {
    ctx.body = 'ok';
  };
  const teams = new Router().get('/teams/:team', answer);
  const router = new Router({ prefix: '/api' })
    .all('/{*rest}', (_ctx, next) => next())
    .get('/users/me', answer)
    .get('/users/:name', answer)
    .post('/private/:name', answer)
    .use('/orgs/:org', teams.routes());
  const app = new (require('koa'))();
  app.use((ctx, next) => {
    ctx.path = ctx.path.replace(/^\/en\//, '/');
    return ctx.method === 'POST' ? ctx.throw(401) : next();
  });
  app.use(router.routes()).use(new Router().get(/\.txt$/, answer).routes());
  const known = {
    'GET /api/users/me': 'GET /api/users/me',
    'GET /api/users/ada': 'GET /api/users/:name',
    'POST /api/private/ada': 'POST /api/private/:name',
    'GET /api/orgs/acme/teams/red': 'GET /api/orgs/:org/teams/:team',
    'GET /api/ada': 'GET /api/{*rest}',
    'GET /ada.txt': 'GET /\\.txt$/',
  };
  const rest = { 'GET /en/api/users/ada': 'GET /api/users/:name', 'GET /missing': 'GET /:id' };
  await check(labelled(t), await listen(t, app.callback()), { ...known, ...rest }, known);
});

for (const how of ['app.fetch', 'a function around it']) {
  test(`hono: served as ${how}`, async (t) => {
    const { Hono } = await import('hono');
    const load = how === 'app.fetch' ? (name) => import(name) : require;
    const { createAdaptorServer } = await load('@hono/node-server');
    const calls = [];
    const answer = (c) => c.text('ok');
    const app = new Hono();
    app.use(async (c, next) => {
      calls.push(incomingOf(c) instanceof http.IncomingMessage);
      await next();
    });
    app.use('/private/*', async (c, _next) => c.text('no', 401));
    app.get('/private/:name', answer).get('/p/:year{[0-9]{4}}', answer).get('/p/:slug', answer);
    app.route('/orgs/:org', new Hono().get('/teams/:team?', answer));
    const fetch = how === 'app.fetch' ? app.fetch : (req, env) => app.fetch(req, env);
    const port = await listen(t, createAdaptorServer({ fetch, overrideGlobalObjects: false }));
    const run = labelled(t);
    const { early } = await run.ask(port, 'GET /private/ada');
    assert.deepEqual(calls, [true]);
    // Nothing leads from `app.fetch` itself to the routes.
    if (how === 'app.fetch') return assert.equal(early, 'GET /private/:id');
    assert.equal(early, 'GET /private/:name');
    await check(run, port, {
      'GET /private/ada/notes': 'GET /private/*',
      'GET /p/2020': 'GET /p/:year{[0-9]{4}}',
      'HEAD /p/hello': 'HEAD /p/:slug',
      'GET /orgs/acme/teams': 'GET /orgs/:org/teams/:team?',
      'GET /missing/17': 'GET /:id/:id',
    });
  });
}

test('10,000 slugs make few labels, and leave room for other paths', (t) => {
  const { labels } = labelled(t);
  const word = (n) => [...String(n)].map((digit) => 'ghijklmnop'[digit]).join('');
  const label = (path, statusCode = 200) =>
    labels.of({}, { headersSent: true, statusCode }, 'GET', path);
  const count = (pathOf, status) =>
    new Set(Array.from({ length: 10_000 }, (_, n) => label(pathOf(word(n), n), status))).size;
  assert.equal(
    count((slug) => `/${slug}`, 404),
    101,
  );
  assert.equal(
    count((slug) => `/posts/${slug}/comments`),
    2,
  );
  assert.equal(label('/posts/another/comments'), 'GET /posts/:id/comments');
  assert.equal(label('/api/health'), 'GET /api/health');
  assert.ok(count((slug, n) => `/u/${word(n % 90)}/${slug}/${slug}`) < 400);
  assert.equal(label('/ready'), 'GET /ready');
  assert.equal(label('/api/health'), 'GET /api/health');
});

test("a server does not get the routes of an application that it doesn't call", async (t) => {
  const run = labelled(t);
  const app = require('express')().get('/:name', ok);
  await listen(t, (req, res) => app(req, res));
  await check(run, await listen(t, (_req, res) => res.end()), { 'GET /metrics': 'GET /metrics' });
});

test('reading the routes runs none of the application, and leaves nothing behind', async (t) => {
  const happened = [];
  const trap = () => happened.push('trap');
  const proxy = new Proxy(() => {}, { get: trap, getOwnPropertyDescriptor: trap, has: trap });
  const getters = Object.defineProperties({}, { routes: { get: trap }, routing: { get: trap } });
  const server = http.createServer((_req, res) => res.end(typeof proxy + typeof getters));
  const globals = Reflect.ownKeys(globalThis);
  const { labels } = labelled(t);
  queueMicrotask(() => happened.push('microtask'));
  labels.meet(server);
  assert.deepEqual(happened, []);
  assert.deepEqual(Reflect.ownKeys(globalThis), globals);
  assert.match(await request(await listen(t, server), 'GET /'), /functionobject$/);
});

test('a request that throws when it is read has a label, and one warning', (t) => {
  const run = labelled(t);
  const hostile = new Proxy({}, { get: () => assert.fail('read') });
  for (const _ of [1, 2]) assert.equal(run.labels.of(hostile, {}, 'GET', '/ada'), 'GET /*');
  assert.equal(run.errors.splice(0).length, 1);
  assert.equal(incomingOf(hostile), hostile);
  assert.equal(incomingOf(undefined), undefined);
});

test('templates and regular expressions become patterns', () => {
  const patterns = (...args) => parseTemplate(...args).patterns;
  assert.deepEqual(patterns('/a{/:b{.:c}}'), ['/a/:b.:c', '/a/:b', '/a']);
  assert.deepEqual(patterns('/:a(\\d+(x))?/:rest(.*)'), ['/:a/*rest', '/*rest']);
  assert.deepEqual(patterns('/f/:path{.+\\.png}', '{'), ['/f/*path']);
  assert.equal(patterns('/:a?'.repeat(40)).length, 16);
  // As Express 5.0 and 4.16 compile `/o{/:p}` and `/:tenant/*`.
  const keys = [{ name: 'p' }, { name: 0 }];
  assert.deepEqual(patternsOfRegExp(/^(?:\/o\/([^/]+)|\/o)(?:\/$)?(?=\/|$)/, keys), [
    '/o/:p',
    '/o',
  ]);
  assert.deepEqual(patternsOfRegExp(/^\/(?:([^/]+?))\/(.*)\/?(?=\/|$)/, keys), ['/:p/*']);
});
