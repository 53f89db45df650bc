/** @import { Child } from '../dom' */
const { h, fill } = require('../dom');

const MARGIN = 14;
const tooltip = h('div', { id: 'tooltip', role: 'tooltip', hidden: true });

/**
 * Shows the page's one tooltip beside the pointer, and inside the window.
 * @param {MouseEvent} event
 * @param {Child[]} content
 */
function showTooltip({ clientX, clientY }, content) {
  fill(tooltip, content);
  tooltip.hidden = false;
  if (!tooltip.isConnected) document.body.append(tooltip);
  const { offsetWidth, offsetHeight } = tooltip;
  const fitsBelow = clientY + MARGIN + offsetHeight < innerHeight;
  const left = Math.min(clientX + MARGIN, innerWidth - offsetWidth - MARGIN);
  const top = fitsBelow ? clientY + MARGIN : clientY - MARGIN - offsetHeight;
  tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

module.exports = { showTooltip, hideTooltip };
