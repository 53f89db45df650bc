const { h, button } = require('../dom');

const SHORTCUTS = [
  ['j k', 'Next or previous record'],
  ['p', 'Problems'],
  ['1 2 3 4 5', 'Choose a view'],
  ['/', 'Search'],
  ['n N', 'Next or previous match'],
  ['← ↑ → ↓', 'Move among frames or rows'],
  ['Enter', 'Zoom to the frame, or open the row'],
  ['h', 'Hide the frame (or Alt-click it)'],
  ['c', 'Callers and callees of the frame'],
  ['0', 'Reset the zoom'],
  ['Esc', 'Undo the zoom, then the search, then the selection'],
  ['f', 'Flip the graph'],
  ['o', 'Colour by tier'],
  ['r', 'Reverse the stacks'],
  ['m', 'Only my code'],
  ['i', 'Show idle time'],
  ['l', 'Split by label'],
  ['d', 'Compare with the rest'],
  ['b', 'Compare with the baseline'],
  ['t', 'Light or dark'],
];

function helpDialog() {
  const rows = SHORTCUTS.flatMap(([keys, action]) => [
    h('dt', {}, ...keys.split(' ').map((key) => h('kbd', {}, key))),
    h('dd', {}, action),
  ]);
  const dialog = h(
    'dialog',
    { ariaLabel: 'Keyboard and mouse' },
    h('h2', {}, 'Keyboard and mouse'),
    h('dl', { className: 'pairs' }, ...rows),
    h(
      'p',
      { className: 'muted' },
      'Drag across the chart to choose a time range. The address holds the view, so Back undoes a step and a link shows what you see.',
    ),
    button('Close', 'Close (Esc)', () => dialog.close()),
  );
  return dialog;
}

module.exports = { helpDialog };
