const { h } = require('../dom');
const { hideTooltip, showTooltip } = require('./tooltip');

/** How far the pointer may move during a click. */
const SLACK = 5;

/**
 * Tells hovering, clicking and dragging across a canvas apart.
 * @param {HTMLCanvasElement} canvas
 * @param {object} handlers
 * @param {(event: MouseEvent) => void} handlers.onHover
 * @param {(event: MouseEvent) => void} handlers.onClick
 * @param {(left: number, right: number) => void} handlers.onDrag
 * @param {(left: number, right: number) => string} handlers.describe A drag that is under way.
 * @param {() => boolean} [handlers.canDrag]
 * @returns {HTMLElement} The highlight of a drag, to be put over the canvas.
 */
function watchPointer(canvas, { onHover, onClick, onDrag, describe, canDrag = () => true }) {
  const brush = h('div', { className: 'brush', hidden: true });
  /** @type {number | undefined} */
  let start;

  /**
   * @param {MouseEvent} event
   * @returns {[left: number, right: number] | undefined}
   */
  function dragged({ offsetX }) {
    const x = Math.max(0, Math.min(canvas.clientWidth, offsetX));
    if (start === undefined || Math.abs(x - start) <= SLACK || !canDrag()) return undefined;
    return [Math.min(start, x), Math.max(start, x)];
  }

  function end() {
    start = undefined;
    brush.hidden = true;
    hideTooltip();
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    start = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const span = dragged(event);
    brush.hidden = !span;
    if (!span) return onHover(event);
    Object.assign(brush.style, { left: `${span[0]}px`, width: `${span[1] - span[0]}px` });
    showTooltip(event, [describe(...span)]);
  };
  canvas.onpointerup = (event) => {
    if (start === undefined) return;
    const span = dragged(event);
    end();
    if (span) onDrag(...span);
    else onClick(event);
  };
  canvas.onpointercancel = end;
  return brush;
}

module.exports = { watchPointer };
