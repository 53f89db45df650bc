const { json } = require('node:stream/consumers');
const { buildSchema, execute, parse, validate } = require('graphql');
const Koa = require('koa');
const windowprof = require('windowprof');
const { loadOrders, renderOrderHistory } = require('./demo/work');

windowprof.start({ file: 'slow.log', slowMs: 250 });

const schema = buildSchema('type Query { orderHistory: String }');
const rootValue = {
  async orderHistory() {
    await loadOrders();
    renderOrderHistory();
    return 'done';
  },
};

const app = new Koa().use(async (ctx) => {
  const { query, operationName, variables } = await json(ctx.req);
  const document = parse(query);
  const errors = validate(schema, document);
  windowprof.annotate(ctx, { tags: { client: ctx.get('x-client') } });
  ctx.body = errors.length
    ? { errors }
    : await execute({ schema, document, rootValue, operationName, variableValues: variables });
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`listening on port ${server.address().port}`);
});
