/**
 * Frames that no log holds. They come first in every report's table of frames.
 * @type {Omit<import('../types').Frame, 'comparedAs'>[]}
 */
const RESERVED_FRAMES = [
  { text: '(all stacks)', name: 'all', place: '', kind: 'label' },
  { text: '(too small)', name: '(too small)', place: '', kind: 'unknown' },
  { text: '(hidden frames)', name: '(hidden frames)', place: '', kind: 'unknown' },
  { text: '(no caller)', name: '(no caller)', place: '', kind: 'unknown' },
];
const ALL = 0;
const TOO_SMALL = 1;
const HIDDEN = 2;
const NO_CALLER = 3;

module.exports = { RESERVED_FRAMES, ALL, TOO_SMALL, HIDDEN, NO_CALLER };
