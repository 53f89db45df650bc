// A strict parser of the log, written from the format's description and not from the product.
// Every record that a test reads is checked against all of the format's rules.

const assert = require('node:assert/strict');

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function checkRecord(record) {
  const { stacks, timeline, ms } = record;
  assert.equal(record.windowprof, 1);
  for (const key of [
    'id',
    'start',
    'since',
    'trigger',
    'pid',
    'thread',
    'host',
    'cwd',
    'intervalMs',
  ]) {
    assert.ok(key in record, `no ${key}`);
  }
  assert.equal(sum(stacks.map((stack) => stack.ms)), ms);
  assert.equal(sum(Object.values(record.spent)), ms);
  assert.equal(sum(timeline.filter((_, i) => i % 2 === 1)), ms);
  assert.ok(timeline.every((index, i) => i % 2 === 1 || index < stacks.length));
  stacks.forEach(({ frames, ms: weight }, i) => {
    assert.ok(Number.isInteger(weight) && weight > 0 && weight <= (stacks[i - 1]?.ms ?? ms));
    assert.match(frames[0], /^\[.*\]$/);
    for (const frame of frames) assert.match(frame, /^[^;\p{Cc}\p{Cs}\u2028\u2029]+$/u);
    assert.doesNotMatch(frames.at(-1), / [\d.]*$/);
  });
  for (const list of [record.also, record.inFlight, record.waits, record.blame?.others]) {
    assert.ok(
      (list ?? []).every((entry, i) => i < 20 && entry.ms <= (list[i - 1]?.ms ?? Infinity)),
    );
  }
  return record;
}

/** Returns the records, and in `torn` how many were cut short. @param {Buffer | string} bytes */
function parseLog(bytes) {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.from(bytes));
  const records = Object.assign([], { torn: 0 });
  let open = null;
  for (const line of text.split('\n')) {
    if (line.startsWith('{"windowprof"')) {
      records.push(checkRecord(JSON.parse(line)));
      continue;
    }
    assert.ok(Buffer.byteLength(line) < 65_535, 'a line reaches 64 KiB');
    if (line.startsWith('#')) assert.doesNotMatch(line, /[ ;\p{Cc}\u2028\u2029]/u);
    if (line.startsWith('#{"windowprof"')) {
      records.torn += open !== null;
      open = { header: line, lines: [] };
    } else if (open && line.startsWith('#{"end"') && line.endsWith(']}')) {
      const [header, closing] = [open.header, line].map((json) => JSON.parse(json.slice(1)));
      assert.equal(closing.end, header.id);
      const stacks = open.lines.map((stack) => {
        const [, frames, ms] = /^(.*) (\d+)$/.exec(stack);
        return { frames: frames.split(';'), ms: Number(ms) };
      });
      const { end: _, ...details } = closing;
      records.push(checkRecord({ ...header, stacks, ...details }));
      open = null;
    } else {
      open?.lines.push(line);
    }
  }
  return Object.defineProperty(records, 'torn', {
    value: records.torn + (open !== null),
    enumerable: false,
  });
}

/** The weight of the stacks that have all of these frames. A function's name stands for its frame. */
function weight(record, ...names) {
  const has = (frames, name) =>
    frames.some((frame) => frame === name || frame.startsWith(`${name} (`));
  const stacks = record.stacks.filter(({ frames }) => names.every((name) => has(frames, name)));
  return sum(stacks.map(({ ms }) => ms));
}

module.exports = { checkRecord, parseLog, sum, weight };
