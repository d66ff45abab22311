// Shows the characters that could hide or reorder what a person reads.

import { h } from './dom.js';
/** @import { Child } from './dom.js' */

const steering = /([\u202a-\u202e\u2066-\u2069])/u;
const unseen = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;

/** For words, which may need joiners and marks but no override. @param {string} text */
export const prose = (text) => reveal(text, steering);

/** For commands, paths and code, where every character counts. @param {string} text */
export const exact = (text) => reveal(text, unseen);

/** @param {string} text @param {RegExp} pattern @returns {Child} */
function reveal(text, pattern) {
  return text.split(pattern).map((piece, i) => {
    if (i % 2 === 0) return piece;
    return h('span', { class: 'unseen' }, `U+${piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`);
  });
}
