/** @import { App, Branch, Matches } from '../types' */
/** @import { Box } from '../model/layout' */
const { shorten } = require('../canvas');
const { changeColor, colorOf, frameColor, KINDS, TIERS, matchColor } = require('../colors');

const ROW_HEIGHT = 20;
const PADDING = 5;
const NARROWEST_LABEL = 30;

/**
 * A box of narrow frames stands for all that is beneath it too.
 * @param {Box} box
 * @param {Matches} [matches]
 */
function isMatch({ branch, merged }, matches) {
  if (!matches) return false;
  return merged?.some((each) => each.reaches(matches)) ?? matches.frames[branch.frame] === 1;
}

/**
 * @param {App} app
 * @param {Box} box
 */
function fillOf({ report, scene }, { branch, merged }) {
  const { against, profile, dark } = scene;
  if (merged && merged.length > 1) return colorOf(KINDS.unknown, dark);
  if (scene.state.tiers && !against) {
    const tiers = branch.waiting ? undefined : scene.leaves().tiers.get(report.texts[branch.frame]);
    const [most] = [...(tiers ?? [])].sort((a, b) => b[1] - a[1]);
    return colorOf(most ? TIERS[most[0]] : KINDS.label, dark);
  }
  if (!against) return frameColor(report.frames[branch.frame], dark, branch.waiting);
  return changeColor(profile.change(branch.total, branch.baseTotal) / profile.width(branch), dark);
}

/**
 * Draws one row of the graph.
 * @param {App} app
 * @param {{ context: CanvasRenderingContext2D, ink: string }} surface
 * @param {Box[]} boxes
 * @param {number} y
 * @param {Branch | undefined} outlined
 */
function paintRow(app, { context, ink }, boxes, y, outlined) {
  const { matches, zoomed, dark } = app.scene;
  for (const box of boxes) {
    const { x, width, branch } = box;
    const matched = isMatch(box, matches);
    context.globalAlpha = branch.depth < zoomed.depth || (matches && !matched) ? 0.55 : 1;
    context.fillStyle = matched ? matchColor(dark) : fillOf(app, box);
    context.fillRect(x, y, width > 3 ? width - 1 : Math.max(width, 0.75), ROW_HEIGHT - 1);
    context.fillStyle = context.strokeStyle = ink;
    if (branch === outlined)
      context.strokeRect(x + 0.5, y + 0.5, Math.max(0, width - 2), ROW_HEIGHT - 2);
    context.globalAlpha = Math.sqrt(context.globalAlpha);
    if (width >= NARROWEST_LABEL) paintLabel(app, context, box, y + ROW_HEIGHT / 2);
  }
}

/**
 * The name, then the place if there is room for it, with or without its folders.
 * @param {App} app
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} y
 */
function paintLabel({ report }, context, { x, width, branch, merged }, y) {
  const frame = report.frames[branch.frame];
  const room = width - 2 * PADDING;
  const text = merged ? `${merged.length} narrow frames` : frame.name;
  const name = shorten(context, text, room, !merged && frame.role !== undefined);
  context.fillText(name, x + PADDING, y);
  if (merged || name !== frame.name) return;
  const used = context.measureText(name).width + 8;
  const fileOnly = frame.place.slice(frame.place.lastIndexOf('/') + 1);
  const place = [frame.place, fileOnly].find(
    (text) => context.measureText(text).width <= room - used,
  );
  context.globalAlpha *= 0.68;
  if (place) context.fillText(place, x + PADDING + used, y);
}

module.exports = { ROW_HEIGHT, paintRow };
