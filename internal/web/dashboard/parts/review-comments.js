// Comments on lines. They are kept as a draft until they go to the agent together, as one message.

import { readDraft, useDraft } from '../data/drafts.js';
import { send } from '../data/send.js';
import { exact, prose } from '../lib/text.js';
import { h, useLayoutEffect, useRef } from '../lib/ui.js';
import { actButton, useBusy } from './act.js';
import { exactly } from './diff.js';
import { toast } from './toast.js';
/** @import { Review } from '../data/review.js' */

/** A removed line has the number that it had before. @typedef {{ path: string, line: number, removed: boolean, quote: string }} Place */
/** @typedef {Place & { text: string }} Comment */
/** @typedef {ReturnType<typeof useComments>} Comments */

const longestQuote = 200;

/** The line whose box is to get the focus. @type {Place | undefined} */
let begun;

/** A comment is not shown under another line that has come to its number. @param {Place} a @param {Place} b */
export const isSameLine = (a, b) => a.path === b.path && a.line === b.line && a.removed === b.removed && a.quote === b.quote;

/** @param {Place} place */
const lineOf = ({ line, removed }) => `${removed ? 'removed line' : 'line'} ${line}`;

/** The path and the line are the agent's text, so neither may pass for the person's words. @param {Comment} comment */
function worded(comment) {
  const characters = [...comment.quote.replace(/(?!\t)[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')];
  const quote = characters.slice(0, longestQuote).join('') + (characters.length > longestQuote ? '…' : '');
  return `${JSON.stringify(comment.path)}, ${lineOf(comment)}:\n> ${quote}\n${comment.text.trim()}`;
}

/** @param {string} address of the review @param {string} subject what the message calls it @param {Review} review */
export function useComments(address, subject, { agent, conversation }) {
  const draft = `comments ${address}`;
  const [list, set] = useDraft(draft, /** @type {Comment[]} */ ([]));
  const current = () => readDraft(draft, /** @type {Comment[]} */ ([]));
  const written = list.filter((comment) => comment.text.trim());

  async function sendAll() {
    const text = [`Comments on ${subject}:`, ...written.map(worded)].join('\n\n');
    await send(agent, { conversation, text });
    set(current().filter((comment) => comment.text.trim() && !written.some((sent) => isSameLine(sent, comment) && sent.text === comment.text)));
    toast(`Sent ${exactly(written.length, 'comment')} to ${agent}.`, 'good');
  }

  return {
    list, written, isSending: useBusy(draft),
    /** @param {Place} place */
    begin(place) {
      begun = place;
      const others = current().filter((comment) => comment.text.trim());
      set(others.some((comment) => isSameLine(comment, place)) ? others : [...others, { ...place, text: '' }]);
    },
    /** @param {Place} place @param {string} text */
    write: (place, text) => set(current().map((comment) => (isSameLine(comment, place) ? { ...comment, text } : comment))),
    /** @param {Place} place */
    remove: (place) => set(current().filter((comment) => !isSameLine(comment, place))),
    sendButton: () => actButton(draft, 'primary', sendAll, 'Send'),
  };
}

/** @param {Comment} comment @param {Comments} comments */
const removeButton = (comment, comments) => h('button', {
  type: 'button', class: 'button quiet', 'aria-label': `Remove the comment on ${lineOf(comment)}`, onClick: () => comments.remove(comment),
}, 'Remove');

/** @param {{ comment: Comment, comments: Comments }} props */
export function CommentBox({ comment, comments }) {
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    if (!begun || !isSameLine(begun, comment)) return;
    begun = undefined;
    field.current?.focus();
  });
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== 'Escape') return;
    field.current?.parentElement?.previousElementSibling?.querySelector('button')?.focus();
    if (!comment.text.trim()) comments.remove(comment);
  }
  return h('div', { class: 'comment-box' },
    h('textarea', {
      ref: field, rows: 2, dir: 'auto', value: comment.text, readOnly: comments.isSending, placeholder: 'Comment for the agent',
      'aria-label': `Your comment on ${lineOf(comment)}`, onKeyDown, onInput: () => comments.write(comment, field.current?.value ?? ''),
    }),
    h('div', { class: 'buttons' }, removeButton(comment, comments)));
}

/** Lists every unsent comment, also those whose line is gone. @param {Comments} comments */
export function commentTray(comments) {
  return comments.written.length > 0 && h('aside', { class: 'card comment-tray', 'aria-label': 'Unsent comments' },
    h('details', { class: 'grow' },
      h('summary', {}, exactly(comments.written.length, 'unsent comment')),
      h('ul', {}, comments.written.map((comment) => h('li', {},
        h('div', { class: 'grow' }, h('p', { class: 'small' }, exact(comment.path), `, ${lineOf(comment)}`), h('p', { dir: 'auto' }, prose(comment.text))),
        removeButton(comment, comments))))),
    comments.sendButton());
}
