const assert = require('node:assert/strict');
const { test } = require('node:test');
const { parseFrame } = require('../../lib/format/frames');

test('parentheses in a name or a path do not move the end of the name', () => {
  const names = [
    'f',
    '(anonymous)',
    'retry (twice)',
    'a (b.js:1:2)',
    'cut (sho…',
    'smile :)',
    '[x]',
  ];
  const files = [
    'a.js',
    'app/(shop)/[id]/a.js',
    '(shop)/a.js',
    'copy (2)/a (old).js',
    'a:1:2/b.js',
  ];
  const pairs = names.flatMap((name) => files.map((file) => [name, file]));
  pairs.push(['f', 'sad:(/a.js'], ['f', '1) intro/a.js'], ['f', '(old/a.js']);
  for (const [name, file] of pairs) {
    const frame = parseFrame(`${name} (${file}:3:4)`);
    assert.deepEqual(frame, { name, file, line: 3, column: 4, kind: 'own', package: '' });
  }
});

test('a name with no source stays whole', () => {
  for (const [name, kind] of [
    ['RegExp: a (b.js:1:2)', 'native'],
    ['load (a.js) (inlined)', 'native'],
    [')', 'native'],
    ['[job (a.js:1:2)]', 'label'],
    ['[postgres db:5432 SELECT orders]', 'label'],
  ]) {
    assert.deepEqual(parseFrame(name), { name, file: '', line: 0, column: 0, kind, package: '' });
  }
});
