// Takes text through the reader, the packer and the page's model, with no browser.

const path = require('node:path');
const { readEntries } = require('../../lib/tools/reader');
const { pack } = require('../../lib/page/pack');
const { unpack } = require('../../lib/page/browser/model/report');
const { sceneMaker } = require('../../lib/page/browser/model/scene');
const { defaultState } = require('../../lib/page/browser/model/state');
const { folder, write } = require('./logs');

async function read(name, text, filters) {
  const entries = [];
  await readEntries([path.join(folder, write(name, text))], filters, (entry) =>
    entries.push(entry),
  );
  return entries;
}

async function load(text, { baseline, filters = {}, ...options } = {}) {
  const entries = await read('input', text, filters);
  if (baseline) options.baseline = await read('before', baseline, {});
  const report = unpack(JSON.parse(JSON.stringify(pack(entries, options))));
  const makeScene = sceneMaker(report);
  const nameOf = ({ frame }) => report.frames[frame].name;

  /** Every branch beneath `branch`, as `a;b` and what `pick` makes of it. */
  function outline(branch, pick = ({ total }) => total, prefix = '') {
    const entriesOf = (child) => [
      [prefix + nameOf(child), pick(child)],
      ...Object.entries(outline(child, pick, `${prefix}${nameOf(child)};`)),
    ];
    return Object.fromEntries(branch.children().flatMap(entriesOf));
  }

  const scene = (state) => makeScene({ ...defaultState(report), view: 'flame', ...state }, false);
  return { report, scene, outline, nameOf };
}

module.exports = { load };
