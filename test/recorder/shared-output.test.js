// `file: '-'` beside the application's own output. test/system/ has every combination.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { scenario } = require('../support/scenario');
const { assertAllWhole, shareOutput } = require('../support/shared-output');

describe('on standard output', { skip: process.platform !== 'linux', concurrency: 4 }, () => {
  test('short lines and records stay whole behind a reader that lags', () =>
    assertAllWhole({ through: 'pipe', pauseMs: 4, from: 'main', count: 2000, size: 300 }));

  test("long lines stay whole beside a cluster worker's records", () =>
    assertAllWhole({ through: 'socket', pauseMs: 4, from: 'cluster', count: 3, size: 700_000 }));

  test('a hang gets out while JavaScript is stuck with a backlog', async () => {
    const run = await shareOutput(
      async ({ wp, fs, sleep }) => {
        wp.start({ file: '-', format: 'json', stallMs: false, hangMs: 200 });
        for (let line = 0; line < 2000; line++)
          console.log(JSON.stringify({ line, text: 'x'.repeat(300) }));
        await sleep(100);
        const backlog = process.stdout.writableLength;
        while (!fs.existsSync('out') || !fs.readFileSync('out', 'utf8').includes('"hang"'));
        return backlog;
      },
      { through: 'pipe', pauseMs: 5 },
    );
    assert.deepEqual([run.code, run.stderr, run.broken, run.lines.length], [0, '', [], 2000]);
    assert.ok(run.result > 0);
  });

  test('records get through while the application writes faster than the reader reads', async () => {
    const run = await shareOutput(
      async ({ wp, sleep }) => {
        wp.start({ file: '-', format: 'json', stallMs: false });
        let line = 0;
        const flood = setInterval(() => {
          while (process.stdout.writableLength < 200_000)
            console.log(JSON.stringify({ line: line++, text: 'x'.repeat(300) }));
        }, 1);
        await sleep(100);
        const { written } = await wp.dump();
        clearInterval(flood);
        return [written, line];
      },
      { through: 'pipe', pauseMs: 10 },
    );
    assert.deepEqual(
      [run.broken, run.records.length, run.result],
      [[], 1, [true, run.lines.length]],
    );
  });

  test('a prompt holds records back only for a while', async () => {
    const { result, stdout } = await scenario(async ({ wp, until }) => {
      wp.start({ file: '-', stallMs: false });
      wp.on('warning', () => {});
      process.stdout.write('Name? ');
      wp.dump();
      await until(() => wp.stats().records > 0);
      return wp.stats().dropped;
    });
    assert.equal(result, 0);
    assert.match(stdout, /^Name\? \n#\{"windowprof"/);
  });

  test('records that never had their turn are counted', async () => {
    const run = await shareOutput(
      async ({ wp }) => {
        wp.start({ file: '-', format: 'json', stallMs: false });
        process.stdout.write('{"line":0');
        const spaces = setInterval(() => process.stdout.write(' '), 20);
        for (let i = 0; i < 3; i++) wp.dump();
        await wp.stop();
        clearInterval(spaces);
        process.stdout.write('}\n');
        return wp.stats();
      },
      { through: 'file' },
    );
    assert.deepEqual([run.lines, run.records, run.broken], [[0], [], []]);
    assert.deepEqual([run.result.records, run.result.dropped], [0, 3]);
  });

  test('the pipe stays blocking until the application uses it, and stop() leaves no trace', async () => {
    const { result } = await shareOutput(
      async ({ wp, fs }) => {
        const flags = () =>
          /flags:\s*(\d+)/.exec(fs.readFileSync('/proc/self/fdinfo/1', 'utf8'))[1];
        const getter = () => Object.getOwnPropertyDescriptor(process, 'stdout').get;
        const before = { flags: flags(), getter: getter(), write: fs.write };
        wp.start({ file: '-', format: 'json' });
        await wp.dump();
        const blocking = flags() === before.flags;
        console.log('{"line":0}');
        await wp.stop();
        return [
          blocking,
          getter() === before.getter && fs.write === before.write,
          Object.hasOwn(process.stdout, '_write'),
        ];
      },
      { through: 'pipe' },
    );
    assert.deepEqual(result, [true, true, false]);
  });
});
