/** With fewer characters, neither end of a text would say anything. */
const FEWEST_TO_SPLIT = 12;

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
 * @param {boolean} [keepEnd] Cut the middle, as for routes, which tend to begin alike.
 */
function shorten(context, text, room, keepEnd) {
  let { width } = context.measureText(text);
  let shown = text;
  for (let length = text.length; width > room && length > 0; ) {
    length = Math.floor((length * room) / width);
    const end = keepEnd && length > FEWEST_TO_SPLIT ? length >> 1 : 0;
    const cut = `${text.slice(0, length - end)}…${text.slice(text.length - end)}`;
    shown = cut.replace(/\p{Surrogate}/gu, '');
    width = context.measureText(shown).width;
  }
  return shown;
}

module.exports = { prepareCanvas, shorten };
