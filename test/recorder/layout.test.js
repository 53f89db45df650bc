// The folders' rules: what may import what, and how little start() loads.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { scenario } = require('../support/scenario');

const LIB = path.join(__dirname, '../../lib');

/** What the files under a folder require, as paths from lib/ or as names of packages. */
function importsOf(folder) {
  const files = fs.readdirSync(path.join(LIB, folder), { recursive: true });
  return files
    .filter((file) => file.endsWith('.js'))
    .flatMap((file) => {
      const text = fs.readFileSync(path.join(LIB, folder, file), 'utf8');
      return Array.from(text.matchAll(/require\('([^']*)'\)/g), ([, target]) =>
        target.startsWith('.')
          ? path.join(folder, path.dirname(file), target).replaceAll(path.sep, '/')
          : target,
      );
    });
}

for (const [folder, allowed] of Object.entries({
  format: /^format\//,
  analysis: /^(?:(?:analysis|format)\/|errors$)/,
  recorder:
    /^(?:recorder\/|format\/packages$|analysis\/(?:explain|verdict-lines)$|node:|errors$|addon$)/,
  'recorder/engine':
    /^(?:recorder\/(?:engine\/|\w+$)|format\/packages$|analysis\/(?:explain|verdict-lines)$|node:|errors$|addon$)/,
  'recorder/requests/waits': /^(?:recorder\/(?!host)|format\/packages$|node:path$)/,
  'page/browser': /^(?:page\/browser|analysis|format)\//,
})) {
  test(`lib/${folder} imports only what lies below it`, () => {
    const imports = importsOf(folder);
    assert.ok(folder === 'format' || imports.length > 0);
    assert.deepEqual(
      imports.filter((target) => !allowed.test(target)),
      [],
    );
  });
}

test('start() loads no package, and nothing that follows requests', async () => {
  const { result } = await scenario(({ wp }) => {
    wp.start();
    return Object.keys(require.cache);
  });
  const loaded = result.filter((file) => file.startsWith(LIB) || file.includes('node_modules'));
  assert.ok(loaded.length > 10 && loaded.length <= 36, `${loaded.length} files`);
  assert.deepEqual(
    loaded.filter((file) => /node_modules|requests|analysis|tools/.test(path.relative(LIB, file))),
    [],
  );
});
