/** @import { App, Branch, StackView } from '../types' */
/** @import { Box } from '../model/layout' */
const { prepareCanvas } = require('../canvas');
const { paintOf } = require('../colors');
const { h, fill, onKeys } = require('../dom');
const { formatWeight } = require('../format');
const { zoomTo } = require('../model/branches');
const { layOut, layOutInTime } = require('../model/layout');
const { remembering } = require('../model/scene');
const { cycle, findHits } = require('../model/search');
const { watchPointer } = require('./drag');
const { ROW_HEIGHT, paintRow } = require('./flame-paint');
const { describeTiers, describeWeight, frameActions } = require('./frame');
const { rulerView } = require('./ruler');
const { hideTooltip, showTooltip } = require('./tooltip');

/** How many rows stay in sight around a frame that had to be scrolled to. */
const CONTEXT_ROWS = 3;

/**
 * The flame graph, merged or in time order. The canvas is only as large as the pane, and repaints
 * as a tall empty element scrolls behind it, so depth is not bound by the limits of a canvas.
 * @param {App} app
 * @returns {StackView}
 */
function flameView(app) {
  const canvas = h('canvas', { role: 'img', ariaLabel: 'Flame graph' });
  const sheet = h('div', { className: 'sheet' }, canvas);
  const scroller = h(
    'div',
    { className: 'scroller', role: 'group', ariaLabel: 'Graph', tabIndex: 0 },
    sheet,
  );
  const ruler = rulerView(app);
  const inspector = h('div', { className: 'bar inspector', ariaLive: 'polite' });
  const element = h('div', { id: 'flame', className: 'pane' }, ruler.element, scroller, inspector);

  /** @type {Box[][]} */
  let rows = [];
  /** Where the keyboard is, and what the inspector describes. */
  let cursor = app.scene.zoomed;
  /** @type {Branch | undefined} */
  let hovered;
  const actions = frameActions(app, () => hovered ?? cursor);
  const [whenZoomed, hitLists] = [remembering(), remembering()];

  /** The top of a row, in the sheet. */
  function topOf(/** @type {number} */ depth) {
    const { flip } = app.scene.state;
    return flip ? sheet.offsetHeight - (depth + 1) * ROW_HEIGHT : depth * ROW_HEIGHT;
  }

  /** The row at a height in the canvas. */
  function depthAt(/** @type {number} */ y) {
    const top = y + scroller.scrollTop;
    return Math.floor((app.scene.state.flip ? sheet.offsetHeight - top : top) / ROW_HEIGHT);
  }

  function paint() {
    const surface = prepareCanvas(canvas);
    const edges = [depthAt(0), depthAt(surface.height)];
    const outlined = hovered ?? (cursor === app.scene.root ? undefined : cursor);
    for (let depth = Math.min(...edges); depth <= Math.max(...edges); depth++) {
      paintRow(app, surface, rows[depth] ?? [], topOf(depth) - scroller.scrollTop, outlined);
    }
  }

  /** Scrolls a row into sight, with `following` more of those that grow from it. */
  function reveal(/** @type {number} */ depth, following = 0) {
    for (const each of [depth + following, Math.max(0, depth - CONTEXT_ROWS)]) {
      const top = topOf(each);
      const least = top + ROW_HEIGHT - scroller.clientHeight;
      scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, least));
    }
  }

  /** The widest box of the function that the verdict names, if one record is on show. */
  function findCulprit() {
    const { selection, profile } = app.scene;
    const frame = app.report.frameByText.get(selection.single?.blamed ?? '');
    if (frame === undefined) return undefined;
    const boxes = rows
      .flat()
      .filter(({ branch, merged }) => !merged && branch.frame === profile.shownAs[frame]);
    // A function can both run and wait, and the verdict is about one of those.
    const waits = Boolean(selection.single?.place);
    const rank = (/** @type {Box} */ { branch }) => Number(Boolean(branch.waiting) === waits);
    return boxes.sort((a, b) => rank(b) - rank(a) || b.width - a.width)[0]?.branch;
  }

  function render() {
    const { profile, root, zoomed, span, view, state } = app.scene;
    ruler.render();
    const width = scroller.clientWidth;
    rows = view === 'time' ? layOutInTime(root, span, width) : layOut(profile, zoomed, width);
    sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
    canvas.style.height = `${scroller.clientHeight}px`;
    whenZoomed([zoomed, state.flip, width > 0], () => {
      cursor = (zoomed === root && findCulprit()) || zoomed;
      hovered = undefined;
      hideTooltip();
      reveal(zoomed.depth, rows.length - 1 - zoomed.depth);
      reveal(cursor.depth, CONTEXT_ROWS);
    });
    fill(inspector, actions.inspect(cursor));
    paint();
  }

  /** @param {MouseEvent} event */
  function boxAt({ offsetX, offsetY }) {
    return rows[depthAt(offsetY)]?.find(({ x, width }) => offsetX >= x && offsetX < x + width);
  }

  /** @param {Branch | undefined} branch */
  function hover(branch) {
    if (!branch) hideTooltip();
    if (branch === hovered) return;
    hovered = branch;
    canvas.style.cursor = branch ? 'pointer' : '';
    paint();
  }

  /** @param {Branch | undefined} branch */
  function moveCursor(branch) {
    if (!branch) return;
    cursor = branch;
    hover(undefined);
    fill(inspector, actions.inspect(cursor));
    reveal(cursor.depth);
    paint();
  }

  /** @param {Branch} branch */
  function zoom(branch) {
    app.set(zoomTo(branch));
    moveCursor(branch);
  }

  /** @param {number} direction */
  function moveSideways(direction) {
    const row = rows[cursor.depth] ?? [];
    moveCursor(row[row.findIndex(({ branch }) => branch === cursor) + direction]?.branch);
  }

  /** @param {boolean} deeper */
  function moveVertically(deeper) {
    const child = rows[cursor.depth + 1]?.find(({ branch }) => branch.parent === cursor);
    moveCursor(deeper ? child?.branch : cursor.parent);
  }

  /** The time at a place across the canvas, to a tenth of a millisecond. */
  function timeAt(/** @type {number} */ x) {
    const [from, to] = app.scene.span;
    return Math.round(10 * (from + (x / canvas.clientWidth) * (to - from))) / 10;
  }

  const brush = watchPointer(canvas, {
    onHover(event) {
      const box = boxAt(event);
      hover(box?.branch);
      if (box) showTooltip(event, describeBox(app, box));
    },
    onClick(event) {
      const branch = boxAt(event)?.branch;
      if (event.altKey) actions.hide(branch?.frame);
      else if (branch) zoom(branch);
    },
    canDrag: () => app.scene.view === 'time',
    onDrag: (...edges) => app.set({ span: edges.map(timeAt) }),
    describe: (...edges) => edges.map((x) => formatWeight(timeAt(x))).join(' to '),
  });
  sheet.append(brush);
  canvas.onpointerleave = () => hover(undefined);
  scroller.onscroll = paint;
  scroller.onkeydown = onKeys({
    ArrowLeft: () => moveSideways(-1),
    ArrowRight: () => moveSideways(1),
    ArrowUp: () => moveVertically(app.scene.state.flip),
    ArrowDown: () => moveVertically(!app.scene.state.flip),
    Enter: () => zoom(cursor),
  });
  new ResizeObserver(() => element.hidden || render()).observe(scroller);

  return {
    element,
    render,
    keys: actions.keys,
    focus: (options) => scroller.focus(options),
    step(direction) {
      const { profile, root, matches } = app.scene;
      const hits = hitLists([root, matches], () =>
        matches ? findHits(profile, root, matches) : [],
      );
      const index = cycle(hits.indexOf(cursor), direction, hits.length);
      if (index >= 0) zoom(hits[index]);
      return { index, count: hits.length };
    },
  };
}

/**
 * @param {App} app
 * @param {Box} box
 */
function describeBox(app, { branch, merged = [branch] }) {
  const sum = (/** @type {'total' | 'baseTotal'} */ key) =>
    merged.reduce((all, each) => all + each[key], 0);
  const pairs = [['Total', describeWeight(app, sum('total'), sum('baseTotal'))]];
  const frame = app.report.frames[branch.frame];
  let { name, place } = frame;
  if (merged.length > 1) {
    name = `${merged.length} frames too narrow to draw`;
    place = 'Zoom in on their caller, or use a tree, to see them';
  } else {
    pairs.push(['Self', describeWeight(app, branch.self, branch.baseSelf)]);
    if (describeTiers(app, branch)) pairs.push(['Ran', describeTiers(app, branch)]);
    if (branch.at !== undefined) pairs.push(['From', formatWeight(branch.at)]);
    const described = frame.role ? frame.role !== 'label' : frame.kind !== 'label';
    if (described) pairs.push(['Kind', paintOf(frame, branch.waiting).name]);
  }
  return [
    h('b', {}, name),
    h('p', { className: 'muted' }, place),
    h(
      'dl',
      { className: 'pairs' },
      ...pairs.flatMap(([key, value]) => [h('dt', {}, key), h('dd', {}, value)]),
    ),
  ];
}

module.exports = { flameView };
