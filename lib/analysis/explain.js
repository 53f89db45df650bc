// explain(): the verdict on a record object, with no reader.

const { typeError } = require('../errors');
const { verdict } = require('./verdict');

/** Each stack gets nodes of its own: a verdict compares frames, and needs no shared callers. @param {import('../index').ProfileRecord} record */
function stacksOf({ stacks, timeline, lines, tiers, own }) {
  const tree = { parent: [0], frame: [0], frames: [''], own };
  /** @type {Map<string, number>} */
  const ids = new Map();
  const nodes = stacks.map(({ frames }) =>
    frames.reduce((parent, text) => {
      if (!ids.has(text)) ids.set(text, tree.frames.push(text) - 1);
      tree.frame.push(ids.get(text) ?? 0);
      return tree.parent.push(parent) - 1;
    }, 0),
  );
  return { tree, nodes, weights: stacks.map(({ ms }) => ms), timeline, lines, tiers };
}

/** @type {typeof import('../index').explain} */
function explain(record) {
  if (!Array.isArray(record?.stacks) || typeof record.ms !== 'number') {
    throw typeError('the record', "one from capture() or on('record'), with its stacks", record);
  }
  const { cause, culprit, text } = verdict({ header: record, ...stacksOf(record) });
  return { cause, culprit, text };
}

module.exports = { explain };
