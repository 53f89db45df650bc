const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { EXAMPLES } = require('./example');

const RECIPES = path.join(__dirname, '../../docs/recipes');
const LISTING = /\(\.\.\/\.\.\/examples\/([^)]+)\):\n\n```\w+\n(.*?)```/gs;

const pages = fs
  .readdirSync(RECIPES)
  .filter((name) => !['README.md', 'alerts.md'].includes(name))
  .map((name) => {
    const text = fs.readFileSync(path.join(RECIPES, name), 'utf8');
    const listings = [...text.matchAll(LISTING)].map(([, file, code]) => ({ file, code }));
    return { name, listings, prose: text.replace(LISTING, '') };
  });

for (const { name, listings, prose } of pages) {
  test(`${name} shows the code of its examples, and no other`, () => {
    assert.notDeepEqual(listings, []);
    for (const { file, code } of listings) {
      assert.equal(code, fs.readFileSync(path.join(EXAMPLES, file), 'utf8'));
    }
    assert.doesNotMatch(prose, /```js/);
  });
}

test('every example has a page', () => {
  const shown = pages.flatMap(({ listings }) => listings.map(({ file }) => file));
  const files = fs.readdirSync(EXAMPLES).filter((name) => /\.(js|env)$/.test(name));
  assert.deepEqual(shown.sort(), files.sort());
});

test('the worked incident shows its shop', () => {
  const page = fs.readFileSync(path.join(RECIPES, '../incident.md'), 'utf8');
  assert.ok(page.includes(fs.readFileSync(path.join(EXAMPLES, 'incident/shop.js'), 'utf8')));
});
