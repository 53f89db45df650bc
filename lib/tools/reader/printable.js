// A bidirectional override would make the rest of a line read backwards.
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text with nothing in it that a terminal would act on. @param {string} text */
function printable(text) {
  return text.replace(CONTROLS, (control) => (control === '\t' ? ' ' : '\ufffd'));
}

module.exports = { printable };
