// Express, Knex and a real PostgreSQL: two quick queries for each request. Some routes first
// wait for a timer, which is the dearest kind of wait to follow, since no driver tells of it.

const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');
const { requireSystem } = require('../harness/system');

function connect() {
  const connection = process.env.BENCH_POSTGRES;
  return requireSystem('knex')({ client: 'pg', connection, pool: { min: 8, max: 8 } });
}

async function createTables() {
  const knex = connect();
  await knex.raw(`
    CREATE TABLE users AS SELECT id, 'user ' || id AS name FROM generate_series(1, 100) id;
    CREATE TABLE orders AS SELECT id, id % 100 AS user_id, id * 7 AS cents FROM generate_series(1, 1000) id;
    CREATE INDEX ON users (id);
    CREATE INDEX ON orders (user_id);
    ANALYZE`);
  await knex.destroy();
}

function createServer(onServed) {
  const knex = connect();
  const app = express();
  async function showUser(request, response) {
    const user = await knex('users').where({ id: request.params.id }).first();
    const orders = await knex('orders').where({ user_id: user.id });
    onServed();
    response.json({ user, orders });
  }
  const after = (lengthOf) => async (request, response) => {
    const ms = lengthOf(count++);
    if (ms > 0) await sleep(ms);
    await showUser(request, response);
  };
  let count = 0;
  app.get('/users/:id', showUser);
  app.get(
    '/waiting/:id',
    after((n) => 100 + (n % 201)),
  );
  app.get(
    '/outage/:id',
    after((n) => (n % 5 === 0 ? 600 + (n % 301) : 0)),
  );
  app.get('/report', async (_, response) =>
    response.json((await knex.raw('select pg_sleep(0.7)')).rows),
  );
  return http.createServer(app);
}

module.exports = { createServer, createTables };
