/**
 * Sizes a canvas's pixels to its box and the screen's density, and clears it.
 * @param {HTMLCanvasElement} canvas
 */
function prepareCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `${style.fontSize} ${style.fontFamily}`;
  context.textBaseline = 'middle';
  return { context, width, height, ink: style.color };
}

/**
 * As much of a text as fits in so many pixels.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room
 */
function shorten(context, text, room) {
  let { width } = context.measureText(text);
  let shown = text;
  for (let length = text.length; width > room && length > 0; ) {
    length = Math.floor((length * room) / width);
    shown = `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
    width = context.measureText(shown).width;
  }
  return shown;
}

module.exports = { prepareCanvas, shorten };
