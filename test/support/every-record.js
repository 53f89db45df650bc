// Makes an application of some framework leave each kind of record, and checks the labels in them.

const assert = require('node:assert/strict');
const path = require('node:path');
const { scenario } = require('./scenario');

/** Runs in the process under test. Its very first request hangs. */
async function serveAndAsk({ wp, log, request, serve, sleep, spin, until }, data) {
  const ROUTE = '/customers/:name/orders';
  async function work() {
    const deadline = Date.now() + 20_000;
    while (!/"hang".*"inFlight":\[\{/.test(log()) && Date.now() < deadline) spin(50);
    await sleep(150);
    spin(150); // A stall of its own: the last one's record has only what came after the hang's.
    await sleep(150);
    return 'ok';
  }

  async function express(name) {
    const framework = require(name);
    const orders = framework().get('/orders', async (_req, res) => res.end(await work()));
    return serve(framework().use('/customers/:name', orders));
  }

  async function fastify(name) {
    const app = require(name)().get(ROUTE, work);
    await app.ready();
    return serve(app.server);
  }

  async function hono(load) {
    const [{ Hono }, server] = [await load('hono'), await load('@hono/node-server')];
    const app = new Hono().get(ROUTE, async (c) => c.text(await work()));
    return serve(server.createAdaptorServer({ fetch: (req, env) => app.fetch(req, env) }));
  }

  async function nest(platform, adapter) {
    const load = (name) => importFrom(data.systemPackage, name);
    await load('reflect-metadata');
    const { Controller, Get, Module } = await load('@nestjs/common');
    class Customers {
      orders() {
        return work();
      }
    }
    const { prototype } = Customers;
    Get(':name/orders')(prototype, 'orders', Object.getOwnPropertyDescriptor(prototype, 'orders'));
    Controller()(Customers);
    class Shop {}
    Module({ controllers: [Customers] })(Shop);
    const { NestFactory } = await load('@nestjs/core');
    const app = await NestFactory.create(Shop, new (await load(platform))[adapter](), {
      logger: false,
    });
    await app.setGlobalPrefix('customers').listen(0, '127.0.0.1');
    return app.getHttpServer().unref().address().port;
  }

  /** The scenario's folder has no packages, so a module is found from another file. */
  function importFrom(file, name) {
    const found = require('node:module').createRequire(file).resolve(name);
    return import(
      require('node:url').pathToFileURL(
        name === '@hono/node-server' ? found.replace(/cjs$/, 'mjs') : found,
      )
    );
  }

  const frameworks = {
    'Express 4': () => express('express4'),
    'Express 5': () => express('express'),
    'Fastify 4': () => fastify('fastify4'),
    'Fastify 5': () => fastify('fastify'),
    'Hono, imported': () => hono((name) => importFrom(data.rootPackage, name)),
    'Hono, required': () => hono(require),
    'Nest on Express': () => nest('@nestjs/platform-express', 'ExpressAdapter'),
    'Nest on Fastify': () => nest('@nestjs/platform-fastify', 'FastifyAdapter'),
    Koa() {
      const router = new (require('@koa/router'))().get(ROUTE, async (ctx) => {
        ctx.body = await work();
      });
      return serve(new (require('koa'))().use(router.routes()).callback());
    },
  };

  const start = () =>
    wp.start({ slowMs: 100, stallMs: 100, hangMs: 250, attribute: data.attribute });
  if (!data.late) start();
  const port = await frameworks[data.framework]();
  if (data.late) start();
  await sleep(0);
  await request(port, 'GET /customers/someone/orders');
  await until(() => log().includes('"trigger":"slow"'));
  await wp.stop();
}

/** `label` is in the records of every kind, and the parameter's value, `someone`, is in none. */
function assertLabelled(records, label, { attribute }) {
  assert.doesNotMatch(JSON.stringify(records), /someone/);
  const labelsOf = (list = []) => list.map((entry) => entry.label);
  const having = (trigger, labels) =>
    records.some((record) => record.trigger === trigger && labels(record).includes(label));
  assert.ok(
    having('slow', (record) => [record.label]),
    'no slow record has the label',
  );
  assert.ok(
    having('hang', (record) => labelsOf(record.inFlight)),
    'no hang has it in flight',
  );
  if (!attribute) return;
  const blames = (record) => labelsOf(record.blame?.others).includes(label);
  assert.ok(
    records.some((record) => record.trigger === 'hang' && blames(record)),
    'no hang blames it',
  );
  assert.ok(
    records.some((record) => record.trigger === 'stall' && blames(record)),
    'no stall blames it',
  );
}

/** `late` starts the profiler when the server is already listening. */
async function checkEveryRecord(framework, { late, attribute }) {
  const rootPackage = path.join(__dirname, '../../package.json');
  const systemPackage = path.join(__dirname, '../system/package.json');
  const data = { framework, late, attribute, rootPackage, systemPackage };
  const { records } = await scenario(serveAndAsk, { data });
  assertLabelled(records, 'GET /customers/:name/orders', { attribute });
}

module.exports = { assertLabelled, checkEveryRecord };
