// The file that a Vendure shop starts from. It is copied to where Vendure is installed.

const core = require('@vendure/core');

const { DATABASE_URL: url, PORT, WEBHOOK } = process.env;
const isFilling = process.argv[2] === 'fill';

const config = {
  apiOptions: { hostname: '127.0.0.1', port: Number(PORT) },
  authOptions: {
    tokenMethod: 'bearer',
    requireVerification: false,
    superadminCredentials: { identifier: 'admin', password: 'trial-password' },
  },
  dbConnectionOptions: { type: 'postgres', url, synchronize: isFilling },
  paymentOptions: { paymentMethodHandlers: [] },
  logger: new core.DefaultLogger({ level: core.LogLevel.Error }),
};

async function fill() {
  const countries = [{ name: 'Austria', code: 'AT', zone: 'Europe' }];
  const taxRates = [{ name: 'Standard', percentage: 20 }];
  const data = {
    defaultLanguage: 'en',
    defaultZone: 'Europe',
    countries,
    taxRates,
    shippingMethods: [],
    paymentMethods: [],
    collections: [],
  };
  const app = await require('@vendure/core/cli').populate(
    () => core.bootstrap(config),
    data,
    'products.csv',
  );
  await app.close();
  process.exit();
}

async function serve() {
  const app = await core.bootstrap(config);
  app.get(core.EventBus).registerBlockingEventHandler({
    id: 'notify',
    event: core.CustomerEvent,
    handler: async function notifyCrm() {
      await (await fetch(WEBHOOK, { method: 'POST' })).text();
    },
  });
}

if (isFilling) fill();
else serve();
