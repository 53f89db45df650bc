const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  changeState,
  defaultState,
  fromHash,
  toHash,
} = require('../../lib/page/browser/model/state');

const defaults = defaultState({ reverse: true, records: [] });

test('any state survives the hash, and the default one needs none', () => {
  const state = {
    ...defaults,
    label: 'GET /a&b=c#d %zz+日本',
    range: [1, 2],
    zoom: [3, 4.5],
    hide: ['a_b', 'c,d'],
    reverse: false,
    mine: true,
  };
  assert.deepEqual(fromHash(toHash(state, defaults), defaults), state);
  assert.equal(toHash(defaults, defaults), '#');
});

test('a mangled hash keeps what can be read', () => {
  const state = fromHash('#zoom=x_y&unknown=1&%&mine=true', defaults);
  assert.deepEqual(state, { ...defaults, mine: true });
});

test('the zoom lasts through a search, a hidden frame and a tab, and ends with other records', () => {
  const zoomed = { ...defaults, zoom: [3], span: [1, 2] };
  for (const change of [{ search: 'a' }, { hide: ['a'] }, { view: 'tree' }, { mine: true }]) {
    assert.deepEqual(changeState(zoomed, change), { ...zoomed, ...change });
  }
  assert.deepEqual(changeState(zoomed, { record: 'a' }), { ...defaults, record: 'a' });
});
