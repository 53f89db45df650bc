/** @import { App, Branch, StackView } from '../types' */
/** @import { Column } from './table' */
const { h, fill, onKeys } = require('../dom');
const { lineage } = require('../model/branches');
const { remembering } = require('../model/scene');
const { cycle, findHits } = require('../model/search');
const { frameActions, frameTitle, weightColumns } = require('./frame');
const { Table } = require('./table');

const INDENT = 12;
/** Deeper rows start from the left again, with their depth as a number. */
const LEVELS_ACROSS = 32;

/**
 * The call tree, or the backtrace tree, as rows that open and close.
 * @param {App} app
 * @returns {StackView}
 */
function treeView(app) {
  /** @type {Set<Branch>} */
  const opened = new Set();
  /** @type {Table<Branch>} */
  const table = new Table({
    name: 'Tree',
    rowHeight: 24,
    onClick: (branch) => (opened.has(branch) ? close(branch) : open(branch)),
    onMove: inspect,
    decorate: (branch) => ({
      ariaLevel: String(branch.depth),
      ariaExpanded: branch.children().length > 0 ? String(opened.has(branch)) : null,
    }),
  });
  table.element.role = 'treegrid';
  const inspector = h('div', { className: 'bar inspector', ariaLive: 'polite' });
  const actions = frameActions(app, () => table.hoveredRow ?? table.currentRow);
  const [whenReplaced, hitLists] = [remembering(), remembering()];

  /** @type {Column<Branch>} */
  const nameColumn = {
    key: 'name',
    title: 'Function',
    cell: ({ depth, frame, waiting }) => [
      h(
        'span',
        {
          className: 'twist',
          style: { marginLeft: `${((depth - 1) % LEVELS_ACROSS) * INDENT}px` },
        },
        depth > LEVELS_ACROSS && h('span', { className: 'badge', title: 'Depth' }, String(depth)),
      ),
      frameTitle(app, { frame, waiting }),
    ],
  };

  function inspect() {
    fill(inspector, actions.inspect(table.currentRow ?? app.scene.root));
  }

  /** @param {Branch} [current] */
  function show(current) {
    const rows = [];
    const pending = app.scene.root.children().toReversed();
    for (let branch = pending.pop(); branch; branch = pending.pop()) {
      rows.push(branch);
      if (opened.has(branch))
        for (const child of branch.children().toReversed()) pending.push(child);
    }
    table.load([...weightColumns(app, 'total'), ...weightColumns(app, 'self'), nameColumn], rows);
    table.highlight(current ? rows.indexOf(current) : -1);
    inspect();
  }

  /**
   * Opens a branch, and on down for as long as one child has most of the time.
   * @param {Branch} top
   */
  function openHotPath(top) {
    const { profile } = app.scene;
    for (let branch = top; ; ) {
      opened.add(branch);
      const [widest] = branch.children();
      if (!widest || profile.width(widest) <= profile.width(branch) / 2) return;
      branch = widest;
    }
  }

  /** @param {Branch} branch */
  function open(branch) {
    openHotPath(branch);
    show(branch);
  }

  /** @param {Branch} branch */
  function close(branch) {
    opened.delete(branch);
    show(branch);
  }

  table.element.addEventListener(
    'keydown',
    onKeys({
      ArrowRight: () => table.currentRow && open(table.currentRow),
      ArrowLeft() {
        const branch = table.currentRow;
        if (branch && opened.has(branch) && branch.children().length > 0) close(branch);
        else if (branch && branch.depth > 1) show(branch.parent);
      },
    }),
  );

  return {
    element: h('div', { id: 'tree', className: 'pane' }, table.element, inspector),
    keys: actions.keys,
    focus: (options) => table.element.focus(options),
    render() {
      const { root, zoomed, view } = app.scene;
      let current = table.currentRow;
      whenReplaced([root, zoomed], () => {
        opened.clear();
        table.element.scrollTop = 0;
        // The tree opens at the frame that the graph is zoomed to.
        current = zoomed === root ? undefined : zoomed;
        for (const ancestor of lineage(zoomed)) opened.add(ancestor);
        if (view === 'tree') openHotPath(current ?? root.children()[0] ?? root);
      });
      show(current);
    },
    step(direction) {
      const { profile, root, matches } = app.scene;
      const hits = hitLists([root, matches], () =>
        matches ? findHits(profile, root, matches) : [],
      );
      const index = cycle(hits.indexOf(table.currentRow ?? root), direction, hits.length);
      if (index >= 0) {
        for (const ancestor of lineage(hits[index]).slice(0, -1)) opened.add(ancestor);
        show(hits[index]);
      }
      return { index, count: hits.length };
    },
  };
}

module.exports = { treeView };
