// Attribution, on the thread's own window, which `awaits: false` keeps. From Node 24 there are two ways of doing it, and both are tested.

const assert = require('node:assert/strict');
const { describe } = require('node:test');
const { weight } = require('../support/log');
const { assertWeighs, recordFor, scenario } = require('../support/scenario');
const { onWeight, test } = require('../support/test');

const hasFrames = Number.parseInt(process.versions.node, 10) >= 24;
const ways = hasFrames ? { frames: [], hooks: ['--no-async-context-frame'] } : { hooks: [] };

for (const [way, flags] of Object.entries(ways)) {
  describe(`by ${way}`, () => {
    test('a victim is told from a neighbour that blocks in the same function', async () => {
      const { result, records } = await scenario(
        async ({ wp, spin, sleep, serve, request }) => {
          const measured = {};
          const work = (ms) => spin(ms);
          wp.start({ attribute: true, awaits: false, slowMs: 350, stallMs: false });
          const port = await serve(async (req, res) => {
            if (req.method === 'POST') {
              measured.neighbour = work(300);
            } else {
              await request(port, 'POST /report/7');
              await sleep(50);
              measured.own = work(60);
            }
            res.end();
          });
          await request(port, 'GET /victim');
          return measured;
        },
        { flags },
      );
      const record = recordFor(records, 'GET /victim');
      assertWeighs(record, ['[own]', 'work'], result.own, 20);
      assertWeighs(record, ['[other POST /report/:id]', 'work'], result.neighbour);
      assert.deepEqual(record.blame, {
        own: weight(record, '[own]'),
        others: [{ label: 'POST /report/:id', ms: weight(record, '[other POST /report/:id]') }],
      });
      assert.deepEqual(record.stacks.find(({ frames }) => frames.includes('(idle)')).frames, [
        '[GET /victim]',
        '(idle)',
      ]);
    });

    test('among 50 interleaved requests, what is called own is own', async () => {
      const { records } = await scenario(
        async ({ wp, spin, sleep, serve, request, fs }) => {
          const { AsyncLocalStorage } = require('node:async_hooks');
          const storage = new AsyncLocalStorage();
          const yields = [
            () => new Promise(setImmediate),
            () => sleep(1),
            () => fs.promises.stat('.'),
          ];
          const mine = () => spin(1);
          const theirs = () => spin(1);
          wp.start({
            attribute: true,
            awaits: false,
            slowMs: false,
            stallMs: false,
            intervalMs: 2,
          });
          const port = await serve((req, res) =>
            storage.run(req.url, async () => {
              const watched = req.url === '/watched';
              if (watched) wp.annotate(req, { slowMs: 0 });
              for (let i = 0; i < 36; i++) {
                await yields[i % 3]();
                if (watched) mine();
                else theirs();
                if (storage.getStore() !== req.url) throw new Error('lost the context');
                global.garbage = Array.from({ length: 2000 }, () => ({}));
              }
              res.end();
            }),
          );
          await Promise.all(
            Array.from({ length: 50 }, (_, i) =>
              request(port, i === 25 ? 'GET /watched' : `GET /${i}`),
            ),
          );
        },
        { flags },
      );
      const [record] = records;
      const own = weight(record, '[own]', 'mine');
      onWeight(() => assert.ok(own > 0 && own >= 0.9 * weight(record, 'mine')));
      onWeight(() => assert.ok(weight(record, '[own]', 'theirs') <= 0.1 * record.blame.own));
      onWeight(() =>
        assert.ok(weight(record, '[other GET /:id]', 'theirs') >= 0.9 * weight(record, 'theirs')),
      );
    });

    test('a neighbour that ends while the record is held keeps its label', async () => {
      const { records } = await scenario(
        async ({ wp, spin, sleep }) => {
          wp.start({ attribute: true, slowMs: false, stallMs: false });
          const job = wp.track('job', () => sleep(50), { slowMs: 0 });
          await wp.track('neighbour', async () => {
            spin(100);
            await job;
            await wp.capture();
          });
          await sleep(150);
        },
        { flags },
      );
      assert.deepEqual(
        records[0].blame.others.map(({ label }) => label),
        ['neighbour'],
      );
    });

    test("a keep-alive request's late body, and what it tracks, are its own", async () => {
      const { result, records } = await scenario(
        async ({ wp, spin, sleep, serve, connect, once }) => {
          const measured = {};
          const onBody = () => spin(80);
          const nested = () => spin(80);
          const unrelated = () => spin(80);
          wp.start({ attribute: true, awaits: false, slowMs: 200, stallMs: false });
          const port = await serve((req, res) => {
            if (req.method === 'GET') return res.end();
            req.resume().on('end', () => {
              measured.onBody = onBody();
              for (let i = 0; i < 200; i++) wp.track('step', () => {});
              measured.nested = wp.track('inner', nested, { slowMs: false });
              res.end();
            });
          });
          const socket = connect(port, 'GET /first HTTP/1.1\r\nHost: test\r\n\r\n');
          await once(socket, 'data');
          socket.write(
            'POST /second HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: 2\r\n\r\n',
          );
          await sleep(50);
          measured.unrelated = unrelated();
          socket.write('hi');
          await once(socket, 'close');
          return measured;
        },
        { flags },
      );
      const record = recordFor(records, 'POST /second');
      assertWeighs(record, ['[own]', 'onBody'], result.onBody);
      assertWeighs(record, ['[own]', 'nested'], result.nested);
      assertWeighs(record, ['[no request]', 'unrelated'], result.unrelated);
    });

    test('a hang and a stall name who held the loop, even after its response', async () => {
      const { records } = await scenario(
        async ({ wp, spin, sleep, serve, request }) => {
          wp.start({ attribute: true, slowMs: false, hangMs: 400 });
          const port = await serve((req, res) => {
            if (req.url === '/after') setTimeout(spin, 50, 250);
            else spin(600);
            res.end();
          });
          await request(port, 'GET /during');
          await sleep(20);
          await request(port, 'GET /after');
        },
        { flags },
      );
      const culprit = (record) => [record.trigger, record.blame.others[0].label];
      assert.deepEqual(culprit(records.find(({ blocked }) => !blocked)), ['hang', 'GET /during']);
      assert.deepEqual(culprit(records.at(-1)), ['stall', 'GET /after']);
    });

    test("OpenTelemetry's context and the profiler's both survive, in little memory", async () => {
      const { result, records } = await scenario(
        async ({ wp, spin, sleep }) => {
          const { context, createContextKey } = require('@opentelemetry/api');
          const { AsyncLocalStorageContextManager } = require('@opentelemetry/context-async-hooks');
          const { prototype } = require('node:async_hooks').AsyncLocalStorage;
          const { enterWith } = prototype;
          context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
          const key = createContextKey('span');
          const inSpan = (name, fn) => context.with(context.active().setValue(key, name), fn);
          const traced = () => spin(100);
          wp.start({ attribute: true, slowMs: 50, stallMs: false, maxMemoryMb: 1 });
          const job = inSpan('outer', () =>
            wp.track('job', async () => {
              await sleep(300);
              const before = context.active().getValue(key);
              return inSpan('inner', () =>
                sleep(1).then(() => ({
                  ...traced(),
                  spans: [before, context.active().getValue(key)],
                })),
              );
            }),
          );
          // Each timer keeps its context alive, so that these overflow any table.
          for (let i = 0; i < 3000; i++)
            wp.track('crowd', () => setTimeout(() => {}, 400), { slowMs: false });
          const measured = await job;
          const { memoryBytes } = wp.stats();
          await wp.stop();
          return { measured, memoryBytes, restored: prototype.enterWith === enterWith };
        },
        { flags },
      );
      assert.deepEqual(result.measured.spans, ['outer', 'inner']);
      assert.ok(result.restored && result.memoryBytes <= 2 ** 20);
      assertWeighs(recordFor(records, 'job'), ['[own]', 'traced'], result.measured);
    });
  });
}

test('no async hook is used when it is off, nor from Node 24 when it is on', async () => {
  const { result } = await scenario(async ({ wp }) => {
    const { executionAsyncId } = require('node:async_hooks');
    // Promises get ids only while some hook is enabled.
    const idInPromise = () => Promise.resolve().then(executionAsyncId);
    const seen = [];
    for (const attribute of [false, true]) {
      wp.start({ file: false, attribute });
      wp.track('the first request', () => {});
      const first = await idInPromise();
      seen.push(first !== (await idInPromise()));
      await wp.stop();
    }
    return seen;
  });
  assert.deepEqual(result, [false, !hasFrames]);
});
