const express = require('express');
const windowprof = require('windowprof');
const { loadOrders, renderOrderHistory } = require('./demo/work');

windowprof.start({ file: 'slow.log', slowMs: 250 });

const app = express();

app.use((req, _res, next) => {
  windowprof.annotate(req, { tags: { tenant: req.get('x-tenant') ?? 'none' } });
  next();
});

app.get('/customers/:name/orders', async (_req, res) => {
  await loadOrders();
  renderOrderHistory();
  res.send('done');
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`listening on port ${server.address().port}`);
});
