// Whatever a client or a server sends, reading it is quick, never throws, and reveals no value.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Labels } = require('../../lib/recorder/requests/labels');
const { describeSql } = require('../../lib/recorder/requests/waits/sql');
const { describeExchange, noteSent } = require('../../lib/recorder/requests/waits/wire');
const { launch, scenario } = require('../support/scenario');

let seed = 1;
function below(limit) {
  seed = (seed * 48271) % 0x7fffffff;
  return seed % limit;
}

/** A few pieces, and then a few others again and again, which is what makes a reader start over and over. */
function textOf(pieces, length) {
  const some = (most) =>
    Array.from({ length: 1 + below(most) }, () => pieces[below(pieces.length)]).join('');
  return some(3).padEnd(length, some(3)) + some(2);
}

const labels = new Labels({ declare() {}, onError: assert.ifError });
const socket = { remoteAddress: '127.0.0.1', remotePort: 1 };
const SQL = [
  'SELECT ',
  ' FROM ',
  'WITH ',
  '(',
  ')',
  "'",
  '"',
  '`',
  '\\',
  '/*',
  '*/',
  '--',
  '$a$',
  '$',
  'a',
  ' ',
  '.',
  '\n',
];
const GRAPHQL = [
  'query',
  ' ',
  'a',
  '"',
  '"""',
  '\\',
  '\\"',
  '{',
  '}',
  '#',
  '\n',
  '"query":',
  '\\u',
];

const READERS = {
  graphql: [
    GRAPHQL,
    (text) => {
      for (const body of [`{"query":"${text}`, `{${text}`])
        labels.of({}, {}, 'POST', '/', Buffer.from(body));
      labels.of({ body: { query: text } }, {}, 'POST', '/', '{');
      labels.of({}, {}, 'GET', `/graphql?query=${text}`);
    },
  ],
  path: [
    ['/', '//', 'a', '1', '%', '?', ';', ',', '%2C', '/trpc/', 'http://', '@'],
    (text) => labels.of({}, {}, 'GET', text),
  ],
  sql: [SQL, (text) => ['postgres', 'mysql'].map((dialect) => describeSql(text, dialect))],
  wire: [
    [
      ...SQL,
      'Q\0\0\0\x09',
      'P\0\0\0\x09',
      'B\0\0\0\x09',
      '\0',
      '*1\r\n$',
      '1',
      '\xdd\x07\0\0',
      '\x02',
    ],
    (text) => {
      const bytes = Buffer.from(text, 'latin1');
      noteSent(undefined, socket, bytes);
      describeExchange(socket, bytes);
    },
  ],
};

/** The least CPU time of three tries, in microseconds. */
function cost(read, text) {
  const tries = [1, 2, 3].map(() => {
    const before = process.cpuUsage();
    read(text);
    const { user, system } = process.cpuUsage(before);
    return user + system;
  });
  return Math.min(...tries);
}

for (const [name, [pieces, read]] of Object.entries(READERS)) {
  test(`the ${name} reader is linear`, () => {
    for (let i = 0; i < 2000; i++) read(textOf(pieces, below(60)));
    for (let i = 0; i < 120; i++) {
      const text = textOf(pieces, 16_000);
      // Sixteen times the text takes 256 times as long where a reader is quadratic.
      const [short, long] = [text.slice(0, 1000), text].map((one) => cost(read, one));
      assert.ok(
        long < 64 * short + 10_000,
        `${long} µs, and ${short} for less, of ${JSON.stringify(text.slice(0, 60))}`,
      );
    }
  });
}

test("only a collection's name is taken from a command to MongoDB", () => {
  const wordsOf = (command, value) => {
    const head = Buffer.alloc(26);
    head.writeUInt32LE(2013, 12);
    head[25] = 2;
    return describeExchange(
      socket,
      Buffer.concat([head, Buffer.from(`${command}\0....${value}\0`)]),
    );
  };
  assert.deepEqual(
    [
      wordsOf('find', 'orders'),
      wordsOf('createUser', 'alice.smith'),
      wordsOf('newCommand', 'alice'),
    ],
    ['find orders', 'createUser', 'newCommand'].map((words) => `mongodb 127.0.0.1:1 ${words}`),
  );
});

test('a regular expression that was made from a value is logged as its shape', async () => {
  const { records } = await scenario(async ({ wp }) => {
    wp.start({ stallMs: false });
    const [text, secret] = [
      'sk_ '.repeat(1e5),
      new RegExp(['sk_live', 'TOPSECRET|(\\w+\\s?)hunter2'].join('_')),
    ];
    for (const until = performance.now() + 300; performance.now() < until; ) secret.test(text);
    await wp.dump();
  });
  const frames = records[0].stacks.flatMap((stack) => stack.frames).join();
  assert.match(frames, /RegExp: …\|\(\\w\+\\s\?\)…/);
  assert.doesNotMatch(frames, /TOPSECRET|hunter/);
});

test('where the routes are known, no other segment is written, and each pipelined request is found', async () => {
  const { records } = await scenario(async ({ wp, serve, connect, once }) => {
    wp.start({ slowMs: 0, stallMs: false });
    const app = require('express')().get('/users/:name', (req, res) => {
      setTimeout(() => wp.annotate(req, { label: req.params.name }) ?? res.end(), 20);
    });
    const port = await serve(app.use((_, res) => res.end()));
    const asked = ['/@carol', '/secretTokenAbc', '/users/a', '/users/b'].map(
      (path) => `GET ${path} HTTP/1.1\r\nHost: a\r\n`,
    );
    await once(connect(port, `${asked.join('\r\n')}Connection: close\r\n\r\n`).resume(), 'close');
  });
  const all = records.flatMap((record) => [record, ...record.folded].map(({ label }) => label));
  assert.deepEqual([...new Set(all)].sort(), ['GET /:id', 'a', 'b']);
});

test('what a timer of ours throws is a warning, a RangeError too', async () => {
  const { result } = await scenario(async ({ wp, once }) => {
    const events = new (require('node:events'))();
    wp.on('warning', ({ message }) => events.emit('heard', message));
    wp.start({ file: false });
    require('../../lib/recorder/clock').setTimeout(() => new Array(-1), 1);
    return once(events, 'heard');
  });
  assert.match(result[0], /Invalid array length/);
});

test("where contexts cannot be read, 'auto' turns attribution off and says so", {
  skip: Number.parseInt(process.versions.node, 10) < 24,
}, async () => {
  const { stderr, records } = await launch(async ({ wp, sleep }) => {
    require('../../lib/recorder/engine/binary').addon.readsContexts = () => false;
    wp.start({ slowMs: 10, stallMs: false });
    await wp.track('job', () => sleep(50));
    console.error(Object.getOwnPropertySymbols(Promise.resolve()).length, 'hooks');
  }).ended;
  assert.match(stderr, /WINDOWPROF_NO_ATTRIBUTION.*\n0 hooks/s);
  assert.equal(records[0].blame, undefined);
});
