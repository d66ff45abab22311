// Shows the characters that could hide or reorder what a person reads.

import { h } from './ui.js';
/** @import { Child } from './ui.js' */

const steering = /([\u202a-\u202e\u2066-\u2069])/u;
const unseen = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
/** A text with more gets their codes without an element each, which would stall the page. */
const mostMarks = 10;

/** For words, which may need joiners and marks but no override. @param {string} text */
export const prose = (text) => reveal(text, steering);

/** For commands, paths and code, where every character counts. @param {string} text */
export const exact = (text) => reveal(text, unseen);

/** @param {string} text @param {RegExp} pattern @returns {Child} */
function reveal(text, pattern) {
  const pieces = text.split(pattern);
  /** @param {string} character */
  const codeOf = (character) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
  if (pieces.length > 2 * mostMarks + 1) return pieces.map((piece, i) => (i % 2 ? `⟨${codeOf(piece)}⟩` : piece)).join('');
  return pieces.map((piece, i) => (i % 2 ? h('span', { class: 'unseen' }, codeOf(piece)) : piece));
}
