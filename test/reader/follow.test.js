const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { Follower, withoutRotated } = require('../../lib/tools/reader/follow');
const { collapsed, jsonLines, record, scratch, startCli, write } = require('./helpers');

const log = (ids) => collapsed(...[...ids].map((id) => record({ id })));

function follow(t, file, start = []) {
  const follower = new Follower(file, { onWarning: assert.fail }, start);
  t.after(() => follower.close());
  const poll = () => {
    let ids = '';
    for (const { record, done } of follower.poll(false)) {
      ids += record.header.id;
      done();
    }
    return ids;
  };
  return { follower, poll };
}

function rotate(file) {
  for (const age of [2, 1])
    if (fs.existsSync(`${file}.${age}`)) fs.renameSync(`${file}.${age}`, `${file}.${age + 1}`);
  fs.renameSync(file, `${file}.1`);
}

test('a record comes once it is whole', (t) => {
  const file = write(log('a') + log('b').slice(0, -9));
  const { poll } = follow(t, file);
  assert.equal(poll(), 'a');
  fs.appendFileSync(file, log('b').slice(-9));
  assert.deepEqual([poll(), poll()], ['b', '']);
});

test('two rotations between polls lose nothing, nor does a late writer', (t) => {
  const file = write(log('a'));
  const { poll } = follow(t, file);
  assert.equal(poll(), 'a');
  for (const ids of ['b', 'cd']) {
    fs.appendFileSync(file, log(ids));
    rotate(file);
  }
  assert.equal(poll(), 'bcd');
  fs.writeFileSync(file, log('f'));
  fs.appendFileSync(`${file}.1`, log('e'));
  assert.equal(poll(), 'ef');
});

test('truncation is noticed even if the file has grown past its old size', (t) => {
  const file = write(log('a'));
  const { poll } = follow(t, file);
  assert.equal(poll(), 'a');
  fs.writeFileSync(file, log('bc'));
  assert.equal(poll(), 'bc');
});

test('after a copy and a truncation, the copy is read from where the log was left', (t) => {
  const file = write(log('a'));
  const { poll } = follow(t, file);
  assert.equal(poll(), 'a');
  fs.appendFileSync(file, log('b'));
  fs.copyFileSync(file, `${file}.1`);
  fs.writeFileSync(file, log('c'));
  assert.equal(poll(), 'bc');
});

test('positions carry over to another run, through rotation', (t) => {
  const file = write(log('ab'));
  const first = follow(t, file);
  assert.equal(first.poll(), 'ab');
  fs.appendFileSync(file, log('c'));
  rotate(file);
  fs.writeFileSync(file, log('d'));
  assert.equal(follow(t, file, first.follower.positions()).poll(), 'cd');
  assert.equal(follow(t, file, 'live').poll(), 'd');
});

test('a symbolic link leads to the files that its target was rotated to', (t) => {
  const file = write(log('a'));
  const link = scratch('current.log');
  fs.symlinkSync(file, link);
  rotate(file);
  const { poll } = follow(t, link);
  assert.equal(poll(), 'a');
  for (const ids of ['b', 'c']) {
    fs.writeFileSync(file, log(ids));
    rotate(file);
  }
  fs.writeFileSync(file, log('d'));
  assert.equal(poll(), 'bcd');
  assert.deepEqual(withoutRotated([link, file, `${file}.1`]), [link]);
});

test('a record in two rotated files comes once, in this run and the next', (t) => {
  const file = write(log('bcb'));
  fs.writeFileSync(`${file}.1`, log('ab'));
  const { follower } = follow(t, file);
  const offered = [...follower.poll(false)];
  assert.equal(offered.map(({ record }) => record.header.id).join(''), 'abc');
  offered[0].done();
  offered[1].done();
  assert.equal(follow(t, file, follower.positions()).poll()[0], 'c');
  offered[2].done();
  assert.equal(follow(t, file, follower.positions()).poll(), '');
});

test('a wrapped record is followed too, after a hole', (t) => {
  const wrapped = log('ab').replace(/^(?=.)/gm, 'web-1  | ');
  const file = write(Buffer.concat([Buffer.alloc(1 << 20), Buffer.from(wrapped.slice(0, -60))]));
  const { follower, poll } = follow(t, file);
  assert.equal(poll(), 'a');
  fs.appendFileSync(file, wrapped.slice(-60));
  assert.equal(poll(), 'b');
  assert.equal(follower.positions()[0].offset, fs.statSync(file).size);
});

test('a long follow lets go of old stacks', (t) => {
  const file = write('');
  const { follower } = follow(t, file);
  const sizes = [];
  for (let round = 0; round < 4; round++) {
    const stacks = Object.fromEntries(
      Array.from({ length: 100 }, (_, i) => [`${round}-${i}${';f'.repeat(150)}`, 1]),
    );
    fs.appendFileSync(file, collapsed(record({ stacks })));
    for (const { record } of follower.poll(false)) sizes.push(record.tree.size);
  }
  assert.deepEqual(sizes, [15_102, 30_202, 15_102, 30_202]);
});

test('tail waits for a log, and follows it', async (t) => {
  const file = scratch();
  const run = startCli(t, ['tail', file]);
  await run.until(/waiting for .*slow\.log to appear/);
  fs.writeFileSync(file, collapsed(record({ id: 'first' })));
  await run.until(/first/);
  rotate(file);
  fs.writeFileSync(file, collapsed(record({ id: 'second' })));
  await run.until(/second/);
  assert.deepEqual(run.stdout.match(/first|second/g), ['first', 'second']);
});

test('tail shows a record from a pipe before the pipe ends', async (t) => {
  const run = startCli(t, ['tail', '-']);
  run.child.stdin.write(jsonLines(record({ id: 'piped' })));
  await run.until(/piped/);
  run.child.stdin.end();
  assert.equal((await run.exited).status, 0);
});
