// Vendure, a shop: NestJS and GraphQL, and TypeORM on PostgreSQL. It is a dependency of the shop's own file.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { startPostgres } = require('../../test/system/databases');
const { ABSENT, atOnce, inTurn, sql } = require('../world');

const PRODUCTS = 500;
const SIZES = ['S', 'M', 'L', 'XL'];

const settings = (world, port) => ({
  VENDURE_DISABLE_TELEMETRY: 'true',
  DATABASE_URL: world.url,
  WEBHOOK: world.webhook,
  PORT: port,
});

function catalogue() {
  const head =
    'name,slug,description,assets,facets,optionGroups,optionValues,sku,price,taxCategory,stockOnHand,trackInventory,variantAssets,variantFacets';
  const rows = Array.from({ length: PRODUCTS }, (_, n) =>
    SIZES.map(
      (size, i) =>
        `${i ? ',,,,,' : `Shirt ${n},shirt-${n},${'text '.repeat(40)},,,size`},${size},s${n}${size},10,standard,5,false,,`,
    ),
  );
  return [head, ...rows.flat()].join('\n');
}

const CUSTOMERS = `
  insert into customer ("firstName", "lastName", "emailAddress")
    select 'first', md5(n::text), n || '@example.com' from generate_series(1, 800000) n;
  insert into customer_channels_channel select id, 1 from customer;
  analyze;`;

const shop = (server, query) => server.send('POST /shop-api', { query });
const admin = (server, query) => server.send('POST /admin-api', { query });
const LOGIN =
  'mutation SignIn { login(username: "admin", password: "trial-password") { __typename } }';
const FILTERS = ABSENT.map((word) => `{ lastName: { regex: ".*${word}" } }`);
const search = (server) =>
  admin(
    server,
    `query FindCustomer { customers(options: { filter: { _or: [${FILTERS}] } }) { items { id } } }`,
  );

module.exports = {
  title: 'Vendure 3',
  manifest: { dependencies: { '@vendure/core': '3.8.2', pg: '8' } },
  startDatabase: startPostgres,
  async fill(world) {
    fs.copyFileSync(require.resolve('./vendure-shop'), path.join(world.dir, 'shop.js'));
    fs.writeFileSync(path.join(world.dir, 'products.csv'), catalogue());
    execFileSync(process.execPath, ['shop.js', 'fill'], {
      cwd: world.dir,
      env: settings(world, 0),
    });
    await sql(world, CUSTOMERS);
  },
  command: (world, port) => ({ args: ['shop.js'], env: settings(world, port) }),
  health: 'GET /health',
  async signIn(server) {
    server.headers.authorization = `Bearer ${(await admin(server, LOGIN)).headers['vendure-auth-token']}`;
  },
  visit: (server, i) =>
    shop(
      server,
      i % 2
        ? `query Product { product(id: ${1 + (i % PRODUCTS)}) { name variants { price } } }`
        : 'query Countries { availableCountries { name } }',
    ),
  incidents: {
    'a table lock': {
      stage: (_, world) =>
        sql(world, 'begin; lock table product_variant; select pg_sleep(3); commit'),
      route: /query Product/,
      says: /^waited \d+ ms for postgres \S+ \(SELECT product_variant\)/,
    },
    'a missing index': {
      stage: (server) => inTurn(4, () => search(server)),
      route: /query FindCustomer/,
      says: /^waited \d+ ms for postgres \S+ \(SELECT customer\)/,
    },
    'a huge page': {
      stage: (server) =>
        inTurn(3, () =>
          admin(
            server,
            'query AllVariants { productVariants(options: { take: 1000 }) { items { name price stockOnHand options { name } product { description } } } }',
          ),
        ),
      route: /query AllVariants/,
      says: /\d{3} (?:times|calls)|the response was/,
    },
    'deep relations': {
      stage: (server) =>
        inTurn(3, () =>
          shop(
            server,
            'query Deep { products(options: { take: 100 }) { items { variants { product { variants { stockLevel options { group { name } } } } } } } }',
          ),
        ),
      route: /query Deep/,
      says: /\d{3} (?:times|calls)|the response was/,
    },
    'a storm of logins': {
      stage: (server) => atOnce(20, () => shop(server, LOGIN)),
      route: /mutation SignIn/,
      says: /thread pool|bcrypt/,
    },
    'a slow webhook': {
      stage: (server) =>
        inTurn(4, (i) =>
          admin(
            server,
            `mutation AddCustomer { createCustomer(input: { firstName: "a", lastName: "b", emailAddress: "new${i}@example.com" }) { __typename } }`,
          ),
        ),
      route: /mutation AddCustomer/,
      says: /^waited \d+ ms for http:\/\/127\S+ in notifyCrm/,
    },
    'a drained pool': {
      stage: (server) => atOnce(12, () => search(server)),
      route: /query FindCustomer/,
      says: /\(SELECT customer\)/,
    },
  },
};
