// Parse Server, a back end for mobile applications: Express, and MongoDB's own driver.

const { setTimeout: sleep } = require('node:timers/promises');
const { startMongodb } = require('../../test/system/databases');
const { ABSENT, atOnce, inTurn } = require('../world');

const USER = { username: 'visitor', password: 'trial-password' };

async function withDatabase(world, fn) {
  const client = await world.need('mongodb').MongoClient.connect(world.url);
  await fn(client.db(), client.db('admin')).finally(() => client.close());
}

/** Each class with its number of objects, their fields, and one of them. */
const CLASSES = {
  Author: [2000, { name: 'string' }, (n) => ({ name: `author ${n}` })],
  Article: [
    80_000,
    { body: 'string', author: '*Author' },
    (n) => ({ body: 'text '.repeat(40), _p_author: `Author$id${n % 2000}` }),
  ],
  Comment: [60_000, { article: '*Article' }, (n) => ({ _p_article: `Article$id${n}` })],
  Event: [900_000, { visitor: 'string' }, (n) => ({ visitor: `visitor number ${n}` })],
  Order: [1, { note: 'string' }, () => ({ note: '' })],
};

const NOBODY = encodeURIComponent(
  JSON.stringify({
    $or: ABSENT.map((word) => ({ visitor: { $regex: `.*${word}`, $options: 'i' } })),
  }),
);
const search = (server) => server.send(`GET /parse/classes/Event?where=${NOBODY}`);
const order = (server) => server.send('POST /parse/classes/Order', { note: 'new' });

module.exports = {
  title: 'Parse Server 9',
  manifest: { dependencies: { 'parse-server': '9.12.0' } },
  startDatabase: startMongodb,
  fill: (world) =>
    withDatabase(world, async (db) => {
      const dates = { _created_at: new Date(), _updated_at: new Date() };
      for (const [name, [count, fields, make]] of Object.entries(CLASSES)) {
        const standard = { objectId: 'string', createdAt: 'date', updatedAt: 'date' };
        await db.collection('_SCHEMA').insertOne({ _id: name, ...standard, ...fields });
        await db
          .collection(name)
          .insertMany(
            Array.from({ length: count }, (_, n) => ({ _id: `id${n}`, ...dates, ...make(n) })),
          );
      }
    }),
  command: (world, port) => ({
    args: [
      'node_modules/parse-server/bin/parse-server',
      ...`--host 127.0.0.1 --port ${port} --appId trial --masterKey trial-master --logLevel error`.split(
        ' ',
      ),
      ...['--databaseURI', `${world.url}?maxPoolSize=6`],
    ],
  }),
  health: 'GET /parse/health',
  async signIn(server) {
    server.headers['x-parse-application-id'] = 'trial';
    await server.send('POST /parse/users', USER).catch(() => {}); // An earlier server may have made it.
  },
  visit: (server, i) =>
    server.send(
      i % 2
        ? 'GET /parse/classes/Article?limit=10&include=author'
        : `GET /parse/classes/Author/id${i % 2000}`,
    ),
  incidents: {
    'a lock on writes': {
      stage: (server, world) =>
        withDatabase(world, async (_, admin) => {
          await admin.command({ fsync: 1, lock: true });
          await Promise.all([
            atOnce(3, () => order(server)),
            sleep(2500).then(() => admin.command({ fsyncUnlock: 1 })),
          ]);
        }),
      route: /POST \/parse\/classes/,
      says: /^waited \d+ ms for mongodb \S+ \(insert Order\)/,
    },
    'a missing index': {
      stage: (server) => inTurn(4, () => search(server)),
      route: /GET \/parse\/classes/,
      says: /^waited \d+ ms for mongodb \S+ \(find Event\)/,
    },
    'a huge page': {
      stage: (server) => inTurn(3, () => server.send('GET /parse/classes/Article?limit=80000')),
      route: /GET \/parse\/classes/,
      says: /the response was \d+ MB/,
    },
    'deep relations': {
      stage: (server) =>
        inTurn(3, () =>
          server.send('GET /parse/classes/Comment?limit=60000&include=article.author'),
        ),
      route: /GET \/parse\/classes/,
      says: /include|pointer|the response was \d+ MB/i,
    },
    'a storm of logins': {
      stage: (server) => atOnce(60, () => server.send('POST /parse/login', USER)),
      route: /POST \/parse\/login/,
      says: /thread pool|bcrypt/,
    },
    'a drained pool': {
      stage: (server) => atOnce(8, () => search(server)),
      route: /GET \/parse\/classes/,
      says: /\(find Event\)/,
    },
    'a slow webhook': {
      async stage(server, world) {
        server.headers['x-parse-master-key'] = 'trial-master';
        await server.send('POST /parse/hooks/functions', {
          functionName: 'quote',
          url: world.webhook,
        });
        delete server.headers['x-parse-master-key'];
        await inTurn(4, () => server.send('POST /parse/functions/quote', {}));
      },
      route: /POST \/parse\/functions/,
      says: /^waited \d+ ms for http:\/\/127/,
    },
  },
};
