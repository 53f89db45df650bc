// The server that database-waits.test.js profiles. `/ROUTE?driver=NAME` does one thing through one
// driver, and answers with the times that it measured itself.

const { EventEmitter, once } = require('node:events');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { annotate } = require('../..');
const { spin } = require('../support/kit');
const { CLIENTS, QUESTIONS } = require('./database-clients');

const URLS = JSON.parse(process.env.DATABASES);
const now = () => performance.now();
const events = new EventEmitter();
const opened = new Map();

/** `main` and `side` are shared with the bystanders or not, and `single` has one connection. */
async function open(driver) {
  const { service, open } = CLIENTS[driver];
  const [main, side, single] = await Promise.all(
    [4, 2, 1].map((size) => open(URLS[service], size)),
  );
  const questions = QUESTIONS[service];
  const warm = (db) => db.ask(questions.other(5));
  await Promise.all([main, main, main, main, side, single].map(warm));
  // A blocking command would hold up all that share its connection.
  return { main, side, single, blocking: service === 'redis' ? single : main, questions };
}

async function listOrders(db, question) {
  const from = now();
  events.emit('asked');
  await db.ask(question);
  return { from, ms: now() - from };
}

async function listUsers(db, question) {
  await db.ask(question);
  return null;
}

/** `late` is the time in rounds so long that the machine must have held somebody up. */
async function listOneByOne(db, question) {
  const from = now();
  let late = 0;
  for (let i = 0; i < 300; i++) {
    const asked = now();
    await db.ask(question);
    if (now() - asked > 13) late += now() - asked;
  }
  return { from, ms: now() - from, late };
}

function blockLoop(ms) {
  const from = now();
  const end = Date.now() + ms;
  for (let count = 0; count % 1e5 !== 0 || Date.now() < end; ) count++;
  return { from, until: now() };
}

/** These are meant to be slow. */
const VICTIMS = {
  slow: ({ blocking, questions }, ms) => listOrders(blocking, questions.slow(ms)),
  locked: ({ main, questions }) => listOrders(main, questions.locked()),
  loop: ({ main, questions }) => listOneByOne(main, questions.short()),
  starved: ({ single, questions }) => listOrders(single, questions.quick()),
  large: ({ main, questions }) => listOrders(main, questions.large()),
  async all({ blocking, side, questions }, ms) {
    const [orders] = await Promise.all([
      listOrders(blocking, questions.slow(ms)),
      listUsers(side, questions.other(ms / 2)),
    ]);
    return orders;
  },
};

/** These send their headers once they are in place. */
const OTHERS = {
  ready: () => performance.eventLoopUtilization(),
  /** So that a large result's garbage does not hold up a later incident. */
  collect: () => global.gc() ?? null,
  async home({ main, questions }, ms) {
    await main.ask(questions.quick());
    spin(ms);
    return performance.eventLoopUtilization();
  },
  async hog({ single, questions }, ms, res) {
    const asked = listUsers(single, questions.other(ms));
    await sleep(10);
    res.flushHeaders();
    return asked;
  },
  async neighbour(_db, ms, res) {
    res.flushHeaders();
    await once(events, 'asked');
    await sleep(20);
    return blockLoop(ms);
  },
  /** It has used every connection, stays open while another request does, and tells how long that took. */
  async previous({ main, questions }, _ms, res) {
    await Promise.all([1, 2, 3, 4].map(() => main.ask(questions.quick())));
    res.flushHeaders();
    const [ms] = await once(events, 'answered');
    return { ms };
  },
};

const server = http.createServer(async (req, res) => {
  const from = now();
  const { pathname, searchParams } = new URL(req.url, 'http://test');
  const { driver, ms, label } = Object.fromEntries(searchParams);
  const name = pathname.slice(1);
  const victim = VICTIMS[name];
  annotate(req, victim ? { label } : { slowMs: false });
  // Neighbours and collections can run between the query's end and the response's.
  if (victim) res.on('finish', () => events.emit('answered', now() - from));
  if (!opened.has(driver)) opened.set(driver, await open(driver));
  const result = await (victim ?? OTHERS[name])(opened.get(driver), Number(ms), res);
  res.end(JSON.stringify(result));
});
server.listen(0, '127.0.0.1', () => console.log(`port ${server.address().port}.`));
