const CONTROLS = /[\p{Cc}\u2028\u2029]/gu;

/** Text with nothing in it that a terminal would act on. @param {string} text */
function printable(text) {
  return text.replace(CONTROLS, (control) => (control === '\t' ? ' ' : '\ufffd'));
}

module.exports = { printable };
