// About a millisecond of ordinary work: parse, filter, sort, render and hash.

const { createHash } = require('node:crypto');
const http = require('node:http');
const express = require('express');

const STORED_ORDERS = JSON.stringify(
  Array.from({ length: 400 }, (_, id) => ({
    id,
    item: `<item ${(id * 7919) % 1000}> & parts`,
    cents: (id * 104_729) % 50_000,
    state: ['paid', 'sent', 'void'][id % 3],
  })),
);

const escapeHtml = (text) => text.replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function renderOrder({ item, cents }) {
  return `<tr><td>${escapeHtml(item)}</td><td>${(cents / 100).toFixed(2)}</td></tr>`;
}

function createServer(onServed) {
  const app = express();
  app.use(express.json());
  app.get('/users/:id', async (request, response) => {
    const orders = JSON.parse(await STORED_ORDERS).filter(({ state }) => state !== 'void');
    const rows = orders.sort((a, b) => b.cents - a.cents).map(renderOrder);
    const digest = createHash('sha256').update(rows.join('')).digest('hex');
    onServed();
    response.json({ id: request.params.id, digest, top: rows.slice(0, 5) });
  });
  return http.createServer(app);
}

module.exports = { createServer };
